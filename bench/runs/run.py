"""`run`, from its options to its results."""

from pathlib import Path

from bench.blocking import wait_for
from bench.inference.placement.deployment import Deployment
from bench.runs.dry_run import describe
from bench.runs.job import Job, prepare
from bench.runs.manifest import Manifest, this_machine
from bench.runs.options import Options
from bench.runs.preflight import plan_deployment
from bench.runs.reporting import write_report
from bench.runs.resuming import pinned
from bench.runs.schedule import Schedule
from bench.runs.sitting import (
    Finished,
    holding,
    sitting,
    tell_differences,
    what_is_left,
    why_unfinished,
)
from bench.terminal import tell


def dry_run(suite: str | Path | None, options: Options) -> str:
    job, setup = prepare(suite, options)
    schedule, manifest = what_is_left(job, setup)
    if job.original:
        tell_differences(job.original, manifest, this_machine(), [])
    return describe(schedule, plan_deployment(schedule, job.options), job.folder.path)


def run_suite(suite: str | Path | None, options: Options) -> Finished:
    job, setup = prepare(suite, options)
    folder, problem = job.folder, None
    if not folder.is_run:  # an unknown model must leave no folder behind
        setup = pinned(setup, None)
    with holding(folder):
        schedule, manifest = what_is_left(job, setup)
        if schedule.total:  # its verdict would hide these games
            manifest = manifest.model_copy(update={"comparison": None})
        deployment = plan_deployment(schedule, job.options)
        problems = wait_for(_play(job, schedule, manifest, deployment))
        results = write_report([folder.path])
        if problems:
            problem = why_unfinished(schedule, Schedule(schedule.setup, folder.played()), problems)
    return Finished(folder.path, results, frozenset(setup.players), problem)


async def _play(
    job: Job, schedule: Schedule, manifest: Manifest, deployment: Deployment
) -> dict[str, Exception]:
    async with sitting(job, schedule, manifest, deployment, not schedule.played) as runner:
        if schedule.total:
            moves = " and ".join(sorted({table.moves for table in schedule.setup.tables}))
            tell(f"Playing {schedule.total:,} games with {moves} moves, into {job.folder.path}")
        await runner.play()
        return runner.problems
