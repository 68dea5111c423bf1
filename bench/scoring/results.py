"""All the numbers of a run, from one pass over its records."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from bench.records import GUESS_ARENA, GUESS_WHO, Run, TableKey
from bench.scoring.across import Average, Gain, averages, gains
from bench.scoring.agreement import AuditFigures, figures
from bench.scoring.breakdowns import Breakdown, break_down, unasked
from bench.scoring.leaderboard import Table, leaderboard
from bench.scoring.lineup import Lineup, line_up
from bench.scoring.summary import Summary, summarise


@dataclass(frozen=True, slots=True)
class Results:
    name: str
    games: int  # all that are on record, compared or not
    unplayed: int  # that were planned
    finished: bool
    tables: tuple[Table, ...]
    averages: tuple[Average, ...]
    gains: tuple[Gain, ...]
    breakdowns: tuple[Breakdown, ...]
    judge_checks: tuple[AuditFigures, ...]
    lineups: tuple[Lineup, ...] = field(repr=False)  # every game's summary, for more breakdowns

    def broken_down(self, by: Sequence[str]) -> "Results":
        more = [each for each in break_down(self.lineups, by) if each not in self.breakdowns]
        return replace(self, breakdowns=(*self.breakdowns, *more))


def score(run: Run, by: Sequence[str] = ()) -> Results:
    """The order of the records does not matter. `by` adds breakdowns to the usual ones."""
    played: defaultdict[TableKey, dict[str, list[Summary]]] = defaultdict(dict)
    for game in run.games():
        summary = summarise(game, len(run.decks[game.deck]))
        played[game.table].setdefault(game.model, []).append(summary)
    keys = sorted(
        {*played, *run.planned},
        key=lambda key: (key.game != GUESS_WHO, key.game != GUESS_ARENA, key),
    )
    lineups = [line_up(run, key, played[key]) for key in keys]
    unplayed = sum(p.planned - p.played for lineup in lineups for p in lineup.progress.values())
    return Results(
        name=run.name,
        games=sum(len(games) for table in played.values() for games in table.values()),
        unplayed=unplayed,
        finished=not unplayed,
        tables=tuple(leaderboard(run, lineup) for lineup in lineups),
        averages=tuple(averages(lineups)),
        gains=tuple(gains(lineups)),
        breakdowns=tuple(unasked(lineups)),
        judge_checks=tuple(figures(audit) for audit in run.audits if audit.role == "judge"),
        lineups=tuple(lineups),
    ).broken_down(by)
