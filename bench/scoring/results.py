"""All the numbers of a run, from one pass over its records."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from bench.records import GUESS_ARENA, GUESS_WHO, Run, TableKey
from bench.scoring.across import Average, Gain, averages, gains
from bench.scoring.agreement import AuditFigures, figures
from bench.scoring.breakdowns import LANGUAGE, Breakdown, break_down, choices, chosen
from bench.scoring.leaderboard import Table, leaderboard
from bench.scoring.lineup import line_up
from bench.scoring.summary import Summary, summarise


@dataclass(frozen=True, slots=True)
class Results:
    name: str
    games: int  # all that are on record, compared or not
    tables: tuple[Table, ...]
    averages: tuple[Average, ...]
    gains: tuple[Gain, ...]
    breakdowns: tuple[Breakdown, ...]
    breakdown_choices: tuple[str, ...]
    judge_checks: tuple[AuditFigures, ...]


def score(run: Run, by: Sequence[str] = ()) -> Results:
    """The order of the records does not matter.

    Results are broken down by the traits in `by`, by region where cards have one, and by language
    where there are several.
    """
    possible = choices(run)
    wanted = {*chosen(by, possible), "region"}
    played: defaultdict[TableKey, dict[str, list[Summary]]] = defaultdict(dict)
    for game in run.games():
        summary = summarise(game, len(run.decks[game.deck]))
        played[game.table].setdefault(game.model, []).append(summary)
    keys = sorted(played, key=lambda key: (key.game != GUESS_WHO, key.game != GUESS_ARENA, key))
    lineups = [line_up(run, key, played[key]) for key in keys]
    breakdowns = [each for name in sorted(wanted) for each in break_down(run, lineups, name)]
    if LANGUAGE not in wanted:
        by_language = break_down(run, lineups, LANGUAGE)
        breakdowns += [each for each in by_language if len({row.group for row in each.rows}) > 1]
    return Results(
        name=run.name,
        games=sum(len(games) for table in played.values() for games in table.values()),
        tables=tuple(leaderboard(run, lineup) for lineup in lineups),
        averages=tuple(averages(lineups)),
        gains=tuple(gains(lineups)),
        breakdowns=tuple(breakdowns),
        breakdown_choices=possible,
        judge_checks=tuple(figures(audit) for audit in run.audits if audit.role == "judge"),
    )
