"""One result over several tables: each game weighs the same, and so does each of its tables."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bench.records import BASELINE
from bench.scoring.intervals import Interval, Sample
from bench.scoring.ranks import Difference, Standings, standings
from bench.scoring.table_games import TableGames


@dataclass(frozen=True, slots=True)
class OverallRow:
    model: str
    score: float
    interval: Interval | None
    rank: str | None


@dataclass(frozen=True, slots=True)
class Overall:
    """Of a whole run, or of one game."""

    title: str
    finished: bool
    base: str | None
    rows: tuple[OverallRow, ...]  # best first, baselines last; none if it is unfinished
    differences: tuple[Difference, ...]
    left_out: tuple[str, ...]  # players that have not played every table
    games: Mapping[str, "Overall"]  # by name; none if this is one game's


def overall(tables: Sequence[TableGames]) -> Overall:
    games = {table.key.game: table.plan.rules.title for table in tables}
    each = {
        game: _over([table for table in tables if table.key.game == game], title, {})
        for game, title in games.items()
    }
    return _over(tables, "Overall", each)


def samples_over(tables: Sequence[TableGames]) -> dict[str, Sample]:
    """Of the models that have games at all of the tables."""
    sizes = Counter(table.key.game for table in tables)
    return {
        model: [table.part(table.games[model], 1 / sizes[table.key.game]) for table in tables]
        for model in tables[0].games
        if all(model in table.games for table in tables)
    }


def contenders_over(tables: Sequence[TableGames]) -> set[str]:
    return set.intersection(*(set(table.contenders) for table in tables))


def standings_over(tables: Sequence[TableGames]) -> Standings:
    independent = all(table.independent for table in tables)
    samples, first = samples_over(tables), tables[0]
    return standings(samples, contenders_over(tables), independent, first.base, first.candidates)


def _over(tables: Sequence[TableGames], title: str, games: Mapping[str, Overall]) -> Overall:
    finished, base = all(table.finished for table in tables), tables[0].base if tables else None
    if not (tables and finished):
        return Overall(title, finished, base, (), (), (), games)
    placed = standings_over(tables)
    rows = tuple(
        OverallRow(model, score.value, score.interval, placed.ranks.get(model))
        for model, score in placed.scores.items()
    )
    players = {model for table in tables for model in table.games if not model.startswith(BASELINE)}
    left_out = tuple(sorted(players - placed.scores.keys()))
    return Overall(title, True, base, rows, placed.differences, left_out, games)
