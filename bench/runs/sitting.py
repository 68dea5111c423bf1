"""One stretch of play into a folder, for `run` and for `compare`."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.blocking import many_waiting
from bench.errors import Failure, UserError
from bench.inference.engines.endpoint import Rejected
from bench.inference.engines.vllm_executable import require_vllm, vllm_version
from bench.inference.fleet import Fleet
from bench.inference.placement.deployment import Deployment
from bench.judging.panel import caused_by
from bench.runs.folder import REPORT_FILE, Folder
from bench.runs.job import Job
from bench.runs.manifest import Machine, Manifest, this_machine
from bench.runs.options import Options
from bench.runs.pooling import load_run
from bench.runs.preflight import check_access
from bench.runs.repeating import what_differs
from bench.runs.resuming import extended, pinned
from bench.runs.runner import Runner, blamed
from bench.runs.schedule import Schedule
from bench.runs.served_models import behind_games, changes, recognise_again
from bench.runs.setup import Setup
from bench.scoring.narrowing import narrowed
from bench.scoring.results import Results, score
from bench.terminal import tell


@dataclass(frozen=True)
class Finished:
    folder: Path
    results: Results
    asked: frozenset[str]  # the folder may hold other models too
    problem: Exception | None  # why games are left unplayed

    def of_the_models_asked_for(self) -> Results:
        everyone = {model for table in self.results.tables for model in table.progress}
        if everyone <= self.asked and not self.results.comparison:
            return self.results
        return score(narrowed(load_run([self.folder]), self.asked))

    def end(self) -> None:
        """After the results have been printed."""
        tell(f"Report: {self.folder / REPORT_FILE}")
        if self.problem:
            raise self.problem


@contextmanager
def holding(folder: Folder) -> Iterator[None]:
    try:
        with folder.locked():
            yield
    except OSError as error:
        raise Failure(
            f"Cannot write to {folder.path}: {error.strerror or error}. Finished games are kept; "
            "make room and run the same command again."
        ) from None


def what_is_left(job: Job, setup: Setup) -> tuple[Schedule, Manifest]:
    """What is left to play, and the folder's new manifest with the signatures behind its games."""
    earlier, played = job.folder.manifest() if job.folder.is_run else None, job.folder.played()
    setup = pinned(setup, earlier)
    if not (earlier and played):
        return Schedule(setup, played), setup.manifest
    manifest = extended(earlier, setup, job.folder, played)
    kept = played.keys() - (() if job.options.same_weights else job.folder.in_doubt())
    return Schedule(setup, kept), manifest.with_signatures(behind_games(earlier, played.values()))


@asynccontextmanager
async def sitting(
    job: Job, schedule: Schedule, manifest: Manifest, deployment: Deployment, is_fresh: bool
) -> AsyncIterator[Runner]:
    """Reach the servers, and save the manifest. `is_fresh` says that the folder has no games."""
    setup, folder, options = schedule.setup, job.folder, job.options
    check_access(deployment)
    fleet = Fleet(deployment, job.cache, folder.path)
    try:
        runner = Runner(schedule, fleet, folder, options, [] if is_fresh else folder.audits())
        await runner.connect()
        machine = _machine(fleet, options)
        earlier = {label: m.signature for label, m in manifest.models.items() if m.signature}
        signatures = await recognise_again(fleet, setup, folder, earlier, options.same_weights)
        manifest = manifest.with_signatures(signatures)
        if job.original:
            original = job.original.manifest()
            served = await changes(fleet, behind_games(original, original.models), exactly=False)
            tell_differences(job.original, setup.manifest, machine, served)
        if schedule.total:
            _announce(job, setup, manifest, machine)
            manifest = manifest.with_sitting(machine)
            folder.drop_results()
        folder.save(manifest, list(setup.decks.values()), is_fresh)
        with many_waiting():
            yield runner
        if deployment.plan.in_waves:
            tell(f"The models took turns in waves, with {fleet.waves.swaps} swaps.")
    finally:
        await fleet.close()


def tell_differences(original: Folder, now: Manifest, machine: Machine, more: list[str]) -> None:
    found = [*what_differs(original.manifest(), now, machine), *more]
    tell(f"Repeating {original.path}. Differences: {'; '.join(found) or 'none'}.")


def why_unfinished(before: Schedule, left: Schedule, problems: dict[str, Exception]) -> Exception:
    lines = [blamed(label, error) for label, error in problems.items()]
    unplayed = f"Games left unplayed: {left.total:,}."
    for label, error in problems.items():
        # A server that has rejected every game would do so again.
        played_none = label in before.waiting and left.waiting.get(label) == before.waiting[label]
        is_stuck = played_none or left.total == before.total
        if isinstance(error, UserError) or (is_stuck and caused_by(error, Rejected)):
            return UserError("\n".join([unplayed, *lines]))
    return Failure("\n".join([f"{unplayed} The same command tries them again.", *lines]))


def _announce(job: Job, setup: Setup, manifest: Manifest, machine: Machine) -> None:
    if manifest.versions and (found := manifest.machines[-1].changes(machine)):
        tell(f"Since the last sitting: {'; '.join(found)}. The manifest records both.")
    for label, spec in setup.manifest.models.items():
        if spec.card.system and job.options.system:
            tell(f"{label} keeps the system prompt of its card.")


def _machine(fleet: Fleet, options: Options) -> Machine:
    machine, deployment, models = this_machine(), fleet.deployment, fleet.models
    if deployment.engine == "vllm" and deployment.hosts:  # it may lie in an environment of its own
        machine.versions["vllm"] = vllm_version(require_vllm())
    servers = {label: m.engine.identity for label, m in models.items() if m.spec.kind == "server"}
    return machine.model_copy(update={"servers": servers, "same_weights": options.same_weights})
