"""`run`, from its options to its results."""

import gc
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from bench.blocking import wait_for
from bench.cache import choose_cache
from bench.errors import Failure, UserError
from bench.inference.dispatch.dispatcher import Model
from bench.inference.engines.endpoint import Rejected
from bench.inference.engines.vllm_executable import require_vllm, vllm_version
from bench.inference.fleet import Fleet
from bench.inference.models.signatures import Signature
from bench.inference.placement.deployment import Deployment
from bench.runs.defaults import default_folder, default_suite
from bench.runs.dry_run import describe
from bench.runs.folder import Folder
from bench.runs.manifest import Machine, Manifest, this_machine
from bench.runs.options import Options, as_name
from bench.runs.preflight import check_access, plan_deployment
from bench.runs.repeating import repeated, what_differs
from bench.runs.reporting import write_report
from bench.runs.resolving import resolve
from bench.runs.resuming import extended, pinned
from bench.runs.runner import Runner, blamed
from bench.runs.schedule import Schedule
from bench.runs.served_models import behind_games, changes, open_resting, with_signatures
from bench.runs.setup import Setup
from bench.runs.suites import load_suite, refuse_namesakes, shipped_suites
from bench.scoring.results import Results
from bench.terminal import tell


@dataclass(frozen=True)
class Finished:
    folder: Path
    results: Results
    problem: Exception | None  # why games are left unplayed


@dataclass(frozen=True)
class _Prepared:
    setup: Setup
    options: Options  # with the top of the suite
    folder: Folder
    original: Folder | None  # the run that is being repeated


def dry_run(suite: str | Path | None, options: Options) -> str:
    run = _prepare(suite, options)
    schedule, manifest, _ = _schedule(run)
    if run.original:
        _tell_differences(run.original, manifest, this_machine(), [])
    return describe(schedule, plan_deployment(schedule, run.options), run.folder.path)


def run_suite(suite: str | Path | None, options: Options) -> Finished:
    run = _prepare(suite, options)
    folder, cache = run.folder, choose_cache(options.cache, options.no_cache)
    if not folder.is_run:  # an unknown model must leave no folder behind
        run = replace(run, setup=pinned(run.setup, None))
    try:
        with folder.locked():
            schedule, manifest, signatures = _schedule(run)
            deployment = plan_deployment(schedule, run.options)
            check_access(deployment)
            problems = wait_for(_play(run, schedule, deployment, cache, manifest, signatures))
            results = write_report([folder.path])
            left = Schedule(schedule.setup, folder.played()) if problems else None
    except OSError as error:
        raise Failure(
            f"Cannot write to {folder.path}: {error.strerror or error}. Finished games are kept; "
            "make room and run the same command again."
        ) from None
    return Finished(folder.path, results, _problem(schedule, left, problems) if left else None)


def _prepare(suite: str | Path | None, flags: Options) -> _Prepared:
    refuse_namesakes(flags, Path())
    name, original = os.path.expanduser(str(as_name(suite or ""))), None  # noqa: PTH111
    if name and name not in shipped_suites() and (name.endswith(".json") or Path(name).is_dir()):
        original = Folder(Path(name))
        setup = repeated(original, flags)
    else:
        if not name:
            name, reason = default_suite(flags)
            tell(f"Using the {name} suite, since {reason}.")
        loaded = load_suite(name)
        setup, flags = resolve(loaded, flags), Options(**loaded.top.given | flags.given)
    folder = Path(flags.out).expanduser() if flags.out else default_folder(setup)
    return _Prepared(setup, flags, Folder(folder), original)


def _schedule(run: _Prepared) -> tuple[Schedule, Manifest, dict[str, Signature]]:
    """What is left to play, the folder's new manifest, and the served models behind its games."""
    earlier, played = run.folder.manifest() if run.folder.is_run else None, run.folder.played()
    setup, players = pinned(run.setup, earlier), set(played.values())
    if not (earlier and played):
        return Schedule(setup, played), setup.manifest, {}
    manifest = extended(earlier, setup, run.folder, played)
    kept = played.keys() - (() if run.options.same_weights else run.folder.in_doubt())
    return Schedule(setup, kept), manifest, behind_games(earlier, players)


async def _play(
    run: _Prepared,
    schedule: Schedule,
    deployment: Deployment,
    cache: Path | None,
    manifest: Manifest,
    signatures: dict[str, Signature],
) -> dict[str, Exception]:
    setup, folder, options = schedule.setup, run.folder, run.options
    fleet = Fleet(deployment, cache, folder.path)
    # Thousands of waiting games are all alive, and looking them over took a fifth of our time.
    thresholds = gc.get_threshold()
    gc.set_threshold(100_000, *thresholds[1:])
    try:
        runner = Runner(schedule, fleet, folder, options)
        await runner.connect()
        resting = [
            each for each in setup.manifest.models if each in signatures.keys() - runner.models
        ]
        models = runner.models | await open_resting(fleet, setup, resting)
        if options.same_weights:
            probed = {label for label, model in models.items() if model.spec.signature}
            signatures = {label: signatures[label] for label in signatures.keys() - probed}
        if found := await changes(fleet, models, signatures, exactly=True):
            folder.doubt_unchecked()
            raise UserError(
                f"{folder.path} holds games of other models: {'; '.join(found)}. Use another "
                "--out, or for a player another label (LABEL=MODEL). If only a server's version or "
                "hardware has changed, add --same-weights."
            )
        if not options.same_weights and (doubted := folder.in_doubt()):
            tell(f"Other weights may have played {len(doubted):,} games, which are played again.")
            folder.set_aside(doubted)
        folder.end_unchecked()
        machine = _machine(deployment, runner.models, options)
        if run.original:
            original = run.original.manifest()
            served = await changes(fleet, models, behind_games(original, original.models), False)
            _tell_differences(run.original, setup.manifest, machine, served)
        manifest = with_signatures(manifest, models, signatures)
        if schedule.total:
            if manifest.versions and (found := manifest.machines[-1].changes(machine)):
                tell(f"Since the last sitting: {'; '.join(found)}. The manifest records both.")
            manifest = manifest.with_sitting(machine)
            folder.drop_results()
            moves = " and ".join(sorted({table.moves for table in setup.tables}))
            for label, spec in setup.manifest.models.items():
                if spec.card.system and options.system:
                    tell(f"{label} keeps the system prompt of its card.")
            tell(f"Playing {schedule.total:,} games with {moves} moves, into {folder.path}")
        folder.save(manifest, list(setup.decks.values()), fresh=not schedule.played)
        await runner.play()
        if deployment.plan.in_waves:
            tell(f"The models took turns in waves, with {fleet.waves.swaps} swaps.")
        return runner.problems
    finally:
        gc.set_threshold(*thresholds)
        await fleet.close()


def _machine(deployment: Deployment, models: Mapping[str, Model], options: Options) -> Machine:
    machine = this_machine()
    if deployment.engine == "vllm" and deployment.hosts:  # it may lie in an environment of its own
        machine.versions["vllm"] = vllm_version(require_vllm())
    servers = {label: m.engine.identity for label, m in models.items() if m.spec.kind == "server"}
    return machine.model_copy(update={"servers": servers, "same_weights": options.same_weights})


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
