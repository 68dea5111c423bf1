"""`run`, from its options to its results."""

import gc
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.blocking import wait_for
from bench.errors import Failure, UserError
from bench.files import validate
from bench.inference.cache import choose_cache
from bench.inference.fleet import Fleet
from bench.inference.lineup import Lineup
from bench.runs.dry_run import describe
from bench.runs.folder import Folder
from bench.runs.manifest import Manifest, this_machine
from bench.runs.preflight import check_access, line_up
from bench.runs.publishing import publish
from bench.runs.resolving import Setup, resolve
from bench.runs.resuming import extended, pinned, repeated, what_differs
from bench.runs.runner import Runner
from bench.runs.schedule import Schedule
from bench.runs.suites import Overall, load_suite, suite_for_this_machine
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

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> "Order":
        """From the parameters of `bench.run` or of the command, which have the same names."""
        given = {_PLURALS.get(name, name): value for name, value in options.items()}
        flags = {
            name: str(value) if name == "knowledge" else value
            for name, value in given.items()
            if name in Overall.model_fields and value not in (None, [], ())
        }
        return cls(
            suite=given["suite"] and str(given["suite"]),
            flags=validate(Overall, flags | {"waves": given["waves"] or None}, "Options"),
            out=given["out"] and Path(given["out"]).expanduser(),
            cache=choose_cache(given["cache"], given["no_cache"]),
            check=not given["skip_judge_check"],
        )


@dataclass(frozen=True)
class Ending:
    folder: Path
    results: Results
    problem: Exception | None  # why games are left unplayed


def rehearse(order: Order) -> str:
    setup, flags, folder = _prepare(order)
    schedule, _ = _schedule(setup, folder)
    return describe(schedule, _line_up(schedule, flags), folder.path)


def carry_out(order: Order) -> Ending:
    setup, flags, folder = _prepare(order)
    if not folder.is_run:
        setup = pinned(setup, None)  # an unknown model must leave no folder behind
    try:
        with folder.locked():
            schedule, manifest = _schedule(setup, folder)
            problems: dict[str, Exception] = {}
            if schedule.total:
                lineup = _line_up(schedule, flags)
                check_access(lineup)
                problems = wait_for(_play(schedule, lineup, manifest, folder, order))
            results = publish([folder.path])
            left = Schedule(schedule.setup, folder.played()) if problems else None
    except OSError as error:
        raise Failure(
            f"Cannot write to {folder.path}: {error.strerror or error}. Finished games are kept; "
            "make room and run the same command again."
        ) from None
    return Ending(folder.path, results, _problem(left, problems) if left else None)


def _prepare(order: Order) -> tuple[Setup, Overall, Folder]:
    name, flags = order.suite, order.flags
    if name and name.endswith(".json"):
        original = Folder(Path(name))
        setup = repeated(original, flags)
        found = what_differs(original.manifest(), setup.manifest)
        tell(f"Repeating {original.path}. Differences: {'; '.join(found) or 'none'}.")
    else:
        if name is None:
            name, reason = suite_for_this_machine()
            tell(f"Using the {name} suite, since {reason}.")
        suite = load_suite(name)
        setup = resolve(suite, flags)
        flags = suite.overall.model_copy(update=flags.model_dump(exclude_none=True))
    stem = Path(setup.manifest.suite.name).name
    return setup, flags, Folder(order.out or Path("runs", f"{stem}-{setup.manifest.short_hash}"))


def _schedule(setup: Setup, folder: Folder) -> tuple[Schedule, Manifest]:
    """What is left to play, and the manifest that the folder will have."""
    earlier, played = folder.manifest() if folder.is_run else None, folder.played()
    setup = pinned(setup, earlier)
    if earlier and played:
        return Schedule(setup, played), extended(earlier, setup, folder, set(played.values()))
    return Schedule(setup, played), setup.manifest.model_copy(update=this_machine())


def _line_up(schedule: Schedule, flags: Overall) -> Lineup:
    return line_up(schedule, bool(flags.waves), flags.timeout)


async def _play(
    schedule: Schedule, lineup: Lineup, manifest: Manifest, folder: Folder, order: Order
) -> dict[str, Exception]:
    fleet = Fleet(lineup, order.cache, folder.path)
    # Thousands of waiting games are all alive, and looking them over took a fifth of our time.
    thresholds = gc.get_threshold()
    gc.set_threshold(100_000, *thresholds[1:])
    try:
        runner = Runner(schedule, fleet, folder, order.check)
        await runner.connect()
        folder.save(manifest, list(schedule.setup.decks.values()), fresh=not schedule.played)
        moves = " and ".join(sorted({table.moves for table in schedule.setup.tables}))
        tell(f"Playing {schedule.total:,} games with {moves} moves, into {folder.path}")
        await runner.play()
        if lineup.plan.in_waves:
            tell(f"The models took turns in waves, with {fleet.waves.swaps} swaps.")
        return runner.problems
    except UserError:
        # A refused judge may be replaced behind the same name, and must then be asked again.
        if not schedule.played:
            fleet.forget_unpinned_replies()
        raise
    finally:
        gc.set_threshold(*thresholds)
        await fleet.close()


def _problem(left: Schedule, problems: dict[str, Exception]) -> Exception:
    lines = [f"{label}: {error}" for label, error in problems.items()]
    unplayed = f"Games left unplayed: {left.total:,}."
    if any(isinstance(error, UserError) for error in problems.values()):
        return UserError("\n".join([unplayed, *lines]))
    return Failure("\n".join([f"{unplayed} The same command plays them.", *lines]))
