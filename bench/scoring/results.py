"""All the numbers of a run, from one pass over its records."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from bench.records import Run
from bench.scoring.across import Average, Gain, averages, gains
from bench.scoring.audit import AuditFigures, figures
from bench.scoring.breakdowns import Breakdown, break_down, usual_breakdowns
from bench.scoring.comparison import Comparison, comparison
from bench.scoring.leaderboard import Leaderboard, leaderboard
from bench.scoring.overall import Overall, overall
from bench.scoring.table_games import TableGames
from bench.scoring.tally import Tally


@dataclass(frozen=True, slots=True)
class Results:
    name: str
    games: int  # all that are on record, compared or not
    unplayed: int  # that were planned
    finished: bool
    comparison: Comparison | None
    overall: Overall
    tables: tuple[Leaderboard, ...]
    averages: tuple[Average, ...]
    gains: tuple[Gain, ...]
    breakdowns: tuple[Breakdown, ...]
    judge_checks: tuple[AuditFigures, ...]
    selected: tuple[TableGames, ...] = field(repr=False)  # each game's summary, for breakdowns

    def broken_down(self, by: Sequence[str]) -> "Results":
        more = [each for each in break_down(self.selected, by) if each not in self.breakdowns]
        return replace(self, breakdowns=(*self.breakdowns, *more))


def score(run: Run, by: Sequence[str] = ()) -> Results:
    """The order of the records does not matter. `by` adds breakdowns to the usual ones."""
    tally = Tally(run)
    selected = tally.tables(run)
    unplayed = sum(p.planned - p.played for table in selected for p in table.progress.values())
    return Results(
        name=run.name,
        games=tally.games,
        unplayed=unplayed,
        finished=not unplayed and (not run.comparison or run.comparison.finished),
        comparison=comparison(run.comparison, selected) if run.comparison else None,
        overall=overall(selected),
        tables=tuple(leaderboard(run, table) for table in selected),
        averages=tuple(averages(selected)),
        gains=tuple(gains(selected)),
        breakdowns=tuple(usual_breakdowns(selected)),
        judge_checks=tuple(figures(audit) for audit in run.audits if audit.role == "judge"),
        selected=tuple(selected),
    ).broken_down(by)
