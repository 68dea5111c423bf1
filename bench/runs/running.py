"""`run`, from its options to its results."""

import gc
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bench.blocking import wait_for
from bench.errors import Failure, UserError
from bench.files import validate
from bench.inference.cache import choose_cache
from bench.inference.dispatcher import Model
from bench.inference.endpoint import Rejected
from bench.inference.fleet import Fleet
from bench.inference.lineup import Lineup
from bench.inference.signatures import Signature
from bench.inference.vllm_command import require_vllm, vllm_version
from bench.runs.defaults import default_folder, default_suite
from bench.runs.dry_run import describe
from bench.runs.folder import Folder
from bench.runs.manifest import Machine, Manifest, this_machine
from bench.runs.preflight import check_access, line_up
from bench.runs.publishing import publish
from bench.runs.recognising import behind_games, changes, open_resting, signed
from bench.runs.repeating import repeated, what_differs
from bench.runs.resolving import Setup, resolve
from bench.runs.resuming import extended, pinned
from bench.runs.runner import Runner, blamed
from bench.runs.schedule import Schedule
from bench.runs.suites import Overall, as_name, load_suite, refuse_namesakes, shipped_suites
from bench.scoring.results import Results
from bench.terminal import tell

_PLURALS = {name: f"{name}s" for name in ("game", "deck", "model", "judge", "language")}
_PLURALS["strategy"] = "strategies"


@dataclass(frozen=True)
class Order:
    """What the user asked for."""

    suite: str | None
    flags: Overall
    out: Path | None
    cache: Path | None  # None: keep no replies
    check: bool
    same_weights: bool

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> "Order":
        """From the parameters of `bench.run` or of the command, which have the same names."""
        given = {_PLURALS.get(name, name): value for name, value in options.items()}
        flags = {
            name: str(value) if name == "knowledge" else value
            for name, value in given.items()
            if name in Overall.model_fields and value not in (None, [], ())
        }
        overall = validate(Overall, flags | {"waves": given["waves"] or None}, "Options")
        refuse_namesakes(overall, Path())
        return cls(
            suite=given["suite"] and os.path.expanduser(as_name(given["suite"])),  # noqa: PTH111
            flags=overall,
            out=given["out"] and Path(given["out"]).expanduser(),
            cache=choose_cache(given["cache"], given["no_cache"]),
            check=not given["skip_judge_check"],
            same_weights=given["same_weights"],
        )


@dataclass(frozen=True)
class Ending:
    folder: Path
    results: Results
    problem: Exception | None  # why games are left unplayed


@dataclass(frozen=True)
class _Prepared:
    setup: Setup
    flags: Overall  # with the top of the suite
    folder: Folder
    original: Folder | None = None  # the run that is being repeated


def rehearse(order: Order) -> str:
    run = _prepare(order)
    schedule, manifest, _ = _schedule(run)
    if run.original:
        _tell_differences(run.original, manifest, this_machine(), [])
    return describe(schedule, _line_up(schedule, run.flags), run.folder.path)


def carry_out(order: Order) -> Ending:
    run = _prepare(order)
    folder = run.folder
    if not folder.is_run:  # an unknown model must leave no folder behind
        run = replace(run, setup=pinned(run.setup, None))
    try:
        with folder.locked():
            schedule, manifest, signatures = _schedule(run)
            lineup = _line_up(schedule, run.flags)
            check_access(lineup)
            problems = wait_for(_play(run, order, schedule, lineup, manifest, signatures))
            results = publish([folder.path])
            left = Schedule(schedule.setup, folder.played()) if problems else None
    except OSError as error:
        raise Failure(
            f"Cannot write to {folder.path}: {error.strerror or error}. Finished games are kept; "
            "make room and run the same command again."
        ) from None
    return Ending(folder.path, results, _problem(schedule, left, problems) if left else None)


def _prepare(order: Order) -> _Prepared:
    name, flags, original = order.suite, order.flags, None
    if name and name not in shipped_suites() and (name.endswith(".json") or Path(name).is_dir()):
        original = Folder(Path(name))
        setup = repeated(original, flags)
    else:
        if name is None:
            name, reason = default_suite(flags, order.out)
            tell(f"Using the {name} suite, since {reason}.")
        suite = load_suite(name)
        setup = resolve(suite, flags)
        flags = suite.overall.model_copy(update=flags.model_dump(exclude_none=True))
    return _Prepared(setup, flags, Folder(order.out or default_folder(setup)), original)


def _schedule(run: _Prepared) -> tuple[Schedule, Manifest, dict[str, Signature]]:
    """What is left to play, the folder's new manifest, and the served models behind its games."""
    earlier, played = run.folder.manifest() if run.folder.is_run else None, run.folder.played()
    setup, players = pinned(run.setup, earlier), set(played.values())
    if not (earlier and played):
        return Schedule(setup, played), setup.manifest, {}
    manifest = extended(earlier, setup, run.folder, players)
    return Schedule(setup, played), manifest, behind_games(earlier, players)


def _line_up(schedule: Schedule, flags: Overall) -> Lineup:
    return line_up(schedule, bool(flags.waves), flags.timeout)


async def _play(
    run: _Prepared,
    order: Order,
    schedule: Schedule,
    lineup: Lineup,
    manifest: Manifest,
    signatures: dict[str, Signature],
) -> dict[str, Exception]:
    setup, folder = schedule.setup, run.folder
    fleet = Fleet(lineup, order.cache, folder.path)
    # Thousands of waiting games are all alive, and looking them over took a fifth of our time.
    thresholds = gc.get_threshold()
    gc.set_threshold(100_000, *thresholds[1:])
    try:
        runner = Runner(schedule, fleet, folder, order.check, order.same_weights)
        await runner.connect()
        resting = [
            each for each in setup.manifest.models if each in signatures.keys() - runner.models
        ]
        models = runner.models | await open_resting(fleet, setup, resting)
        if order.same_weights:
            probed = {label for label, model in models.items() if model.spec.signature}
            signatures = {label: signatures[label] for label in signatures.keys() - probed}
        if found := await changes(fleet, models, signatures, exactly=True):
            raise UserError(
                f"{folder.path} holds games of other models: {'; '.join(found)}. Use another "
                "--out, or for a player another label (LABEL=MODEL). If only a server's version or "
                "hardware has changed, add --same-weights."
            )
        machine = _machine(lineup, runner.models, order)
        if run.original:
            original = run.original.manifest()
            served = await changes(fleet, models, behind_games(original, original.models), False)
            _tell_differences(run.original, setup.manifest, machine, served)
        manifest = signed(manifest, models, signatures)
        if schedule.total:
            if manifest.versions and (found := manifest.machines[-1].changes(machine)):
                tell(f"Since the last sitting: {'; '.join(found)}. The manifest records both.")
            manifest = manifest.with_sitting(machine)
            moves = " and ".join(sorted({table.moves for table in setup.tables}))
            tell(f"Playing {schedule.total:,} games with {moves} moves, into {folder.path}")
        folder.save(manifest, list(setup.decks.values()), fresh=not schedule.played)
        await runner.play()
        if lineup.plan.in_waves:
            tell(f"The models took turns in waves, with {fleet.waves.swaps} swaps.")
        return runner.problems
    finally:
        gc.set_threshold(*thresholds)
        await fleet.close()


def _machine(lineup: Lineup, models: Mapping[str, Model], order: Order) -> Machine:
    machine = this_machine()
    if lineup.engine == "vllm" and lineup.hosts:  # it may lie in an environment of its own
        machine.versions["vllm"] = vllm_version(require_vllm())
    servers = {label: m.engine.identity for label, m in models.items() if m.spec.kind == "server"}
    return machine.model_copy(update={"servers": servers, "same_weights": order.same_weights})


def _tell_differences(original: Folder, now: Manifest, machine: Machine, more: list[str]) -> None:
    found = [*what_differs(original.manifest(), now, machine), *more]
    tell(f"Repeating {original.path}. Differences: {'; '.join(found) or 'none'}.")


def _problem(before: Schedule, left: Schedule, problems: dict[str, Exception]) -> Exception:
    def will_recur(label: str, error: Exception) -> bool:
        """A server that has rejected every game would do so again."""
        is_rejected = isinstance(error, Rejected) or isinstance(error.__cause__, Rejected)
        is_player = label in before.waiting
        none_played = left.waiting.get(label) == before.waiting[label] if is_player else False
        return isinstance(error, UserError) or (
            is_rejected and (none_played or left.total == before.total)
        )

    lines = [blamed(label, error) for label, error in problems.items()]
    unplayed = f"Games left unplayed: {left.total:,}."
    if any(will_recur(label, error) for label, error in problems.items()):
        return UserError("\n".join([unplayed, *lines]))
    return Failure("\n".join([f"{unplayed} The same command tries them again.", *lines]))
