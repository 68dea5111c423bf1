"""All the numbers of a run, from one pass over its records."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from bench.records import Run, TableKey
from bench.scoring.across import Average, Gain, averages, gains
from bench.scoring.audit import AuditFigures, figures
from bench.scoring.breakdowns import Breakdown, break_down, usual_breakdowns
from bench.scoring.in_play import InPlay
from bench.scoring.leaderboard import Leaderboard, leaderboard
from bench.scoring.summary import Summary, summarise
from bench.scoring.table_games import TableGames, select_games


@dataclass(frozen=True, slots=True)
class Results:
    name: str
    games: int  # all that are on record, compared or not
    unplayed: int  # that were planned
    finished: bool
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
    played: defaultdict[TableKey, dict[str, list[Summary]]] = defaultdict(dict)
    in_play = InPlay(run)
    for game in run.games():
        in_play.add(game)
        played[game.table].setdefault(game.model, []).append(summarise(game, run))
    selected = [select_games(run, key, played[key], in_play.audit(key)) for key in run.tables]
    unplayed = sum(p.planned - p.played for table in selected for p in table.progress.values())
    return Results(
        name=run.name,
        games=sum(len(games) for table in played.values() for games in table.values()),
        unplayed=unplayed,
        finished=not unplayed,
        tables=tuple(leaderboard(run, table) for table in selected),
        averages=tuple(averages(selected)),
        gains=tuple(gains(selected)),
        breakdowns=tuple(usual_breakdowns(selected)),
        judge_checks=tuple(figures(audit) for audit in run.audits if audit.role == "judge"),
        selected=tuple(selected),
    ).broken_down(by)
