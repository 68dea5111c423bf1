"""`run`, from its options to its results."""

import gc
import os
from dataclasses import dataclass
from pathlib import Path

from bench.blocking import wait_for
from bench.cache import choose_cache
from bench.errors import Failure, UserError
from bench.inference.engines.endpoint import Rejected
from bench.inference.engines.vllm_executable import require_vllm, vllm_version
from bench.inference.fleet import Fleet
from bench.inference.placement.deployment import Deployment
from bench.judging.panel import caused_by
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
from bench.runs.served_models import behind_games, changes, recognise_again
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
class _Run:
    options: Options  # with the top of the suite
    folder: Folder
    cache: Path | None
    original: Folder | None  # the run that is being repeated


def dry_run(suite: str | Path | None, options: Options) -> str:
    run, setup = _prepare(suite, options)
    schedule, manifest = _schedule(run, setup)
    if run.original:
        _tell_differences(run.original, manifest, this_machine(), [])
    return describe(schedule, plan_deployment(schedule, run.options), run.folder.path)


def run_suite(suite: str | Path | None, options: Options) -> Finished:
    run, setup = _prepare(suite, options)
    folder = run.folder
    if not folder.is_run:  # an unknown model must leave no folder behind
        setup = pinned(setup, None)
    try:
        with folder.locked():
            schedule, manifest = _schedule(run, setup)
            deployment = plan_deployment(schedule, run.options)
            check_access(deployment)
            problems = wait_for(_play(run, schedule, manifest, deployment))
            results = write_report([folder.path])
            left = Schedule(schedule.setup, folder.played()) if problems else None
    except OSError as error:
        raise Failure(
            f"Cannot write to {folder.path}: {error.strerror or error}. Finished games are kept; "
            "make room and run the same command again."
        ) from None
    return Finished(folder.path, results, _problem(schedule, left, problems) if left else None)


def _prepare(suite: str | Path | None, flags: Options) -> tuple[_Run, Setup]:
    refuse_namesakes(flags, Path())
    cache = choose_cache(flags.cache, flags.no_cache)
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
    return _Run(flags, Folder(folder), cache, original), setup


def _schedule(run: _Run, setup: Setup) -> tuple[Schedule, Manifest]:
    """What is left to play, and the folder's new manifest with the signatures behind its games."""
    earlier, played = run.folder.manifest() if run.folder.is_run else None, run.folder.played()
    setup = pinned(setup, earlier)
    if not (earlier and played):
        return Schedule(setup, played), setup.manifest
    manifest = extended(earlier, setup, run.folder, played)
    kept = played.keys() - (() if run.options.same_weights else run.folder.in_doubt())
    return Schedule(setup, kept), manifest.with_signatures(behind_games(earlier, played.values()))


async def _play(
    run: _Run, schedule: Schedule, manifest: Manifest, deployment: Deployment
) -> dict[str, Exception]:
    setup, folder, options = schedule.setup, run.folder, run.options
    fleet = Fleet(deployment, run.cache, folder.path)
    # Thousands of waiting games are all alive, and looking them over took a fifth of our time.
    thresholds = gc.get_threshold()
    gc.set_threshold(100_000, *thresholds[1:])
    try:
        runner = Runner(schedule, fleet, folder, options)
        await runner.connect()
        machine = _machine(fleet, options)
        earlier = {label: m.signature for label, m in manifest.models.items() if m.signature}
        signatures = await recognise_again(fleet, setup, folder, earlier, options.same_weights)
        manifest = manifest.with_signatures(signatures)
        if run.original:
            original = run.original.manifest()
            served = await changes(fleet, behind_games(original, original.models), exactly=False)
            _tell_differences(run.original, setup.manifest, machine, served)
        if schedule.total:
            _announce(run, schedule, manifest, machine)
            manifest = manifest.with_sitting(machine)
            folder.drop_results()
        folder.save(manifest, list(setup.decks.values()), fresh=not schedule.played)
        await runner.play()
        if deployment.plan.in_waves:
            tell(f"The models took turns in waves, with {fleet.waves.swaps} swaps.")
        return runner.problems
    finally:
        gc.set_threshold(*thresholds)
        await fleet.close()


def _announce(run: _Run, schedule: Schedule, manifest: Manifest, machine: Machine) -> None:
    if manifest.versions and (found := manifest.machines[-1].changes(machine)):
        tell(f"Since the last sitting: {'; '.join(found)}. The manifest records both.")
    for label, spec in schedule.setup.manifest.models.items():
        if spec.card.system and run.options.system:
            tell(f"{label} keeps the system prompt of its card.")
    moves = " and ".join(sorted({table.moves for table in schedule.setup.tables}))
    tell(f"Playing {schedule.total:,} games with {moves} moves, into {run.folder.path}")


def _machine(fleet: Fleet, options: Options) -> Machine:
    machine, deployment, models = this_machine(), fleet.deployment, fleet.models
    if deployment.engine == "vllm" and deployment.hosts:  # it may lie in an environment of its own
        machine.versions["vllm"] = vllm_version(require_vllm())
    servers = {label: m.engine.identity for label, m in models.items() if m.spec.kind == "server"}
    return machine.model_copy(update={"servers": servers, "same_weights": options.same_weights})


def _tell_differences(original: Folder, now: Manifest, machine: Machine, more: list[str]) -> None:
    found = [*what_differs(original.manifest(), now, machine), *more]
    tell(f"Repeating {original.path}. Differences: {'; '.join(found) or 'none'}.")


def _problem(before: Schedule, left: Schedule, problems: dict[str, Exception]) -> Exception:
    lines = [blamed(label, error) for label, error in problems.items()]
    unplayed = f"Games left unplayed: {left.total:,}."
    for label, error in problems.items():
        # A server that has rejected every game would do so again.
        played_none = label in before.waiting and left.waiting.get(label) == before.waiting[label]
        is_stuck = played_none or left.total == before.total
        if isinstance(error, UserError) or (is_stuck and caused_by(error, Rejected)):
            return UserError("\n".join([unplayed, *lines]))
    return Failure("\n".join([f"{unplayed} The same command tries them again.", *lines]))
