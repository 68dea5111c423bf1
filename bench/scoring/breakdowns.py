"""Results by a trait of the secret, or by language."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from bench.errors import unknown
from bench.records import Rules, TableKey
from bench.scoring.intervals import Estimate, Interval, Part, by_round, estimate
from bench.scoring.summary import Summary
from bench.scoring.table_games import TableGames

LANGUAGE = "language"
ALL = "*"  # in a table's key, in place of what was taken together


@dataclass(frozen=True, slots=True)
class Slice:
    """One model's games in one group."""

    group: str
    model: str
    games: int
    solved: int
    score: float
    interval: Interval | None
    rank: str | None  # among the models, in this group
    success: float
    success_interval: Interval | None
    turns: float | None  # the mean of the solved games
    turns_interval: Interval | None
    gave_up: float
    gave_up_interval: Interval | None


@dataclass(frozen=True, slots=True)
class Breakdown:
    key: TableKey
    rules: Rules
    has_par: bool  # or else a score is only a success
    by: str
    rows: tuple[Slice, ...]


def break_down(tables: Sequence[TableGames], by: Sequence[str]) -> list[Breakdown]:
    """By each of the names in `by`, in any case. An unknown one is the user's mistake."""
    traits = {name for table in tables for card in table.traits.values() for name in card}
    choices = sorted(traits | {LANGUAGE})
    for name in by:
        if name.casefold() not in map(str.casefold, choices):
            raise unknown("trait to break down by", name, choices)
    wanted = [choice for choice in choices if choice.casefold() in map(str.casefold, by)]
    return [each for name in wanted for each in _by(tables, name)]


def usual_breakdowns(tables: Sequence[TableGames]) -> list[Breakdown]:
    """By language where there are several, and by region where cards have one."""
    several = [e for e in _by(tables, LANGUAGE) if len({row.group for row in e.rows}) > 1]
    return [*several, *_by(tables, "region")]


def _by(tables: Sequence[TableGames], by: str) -> Iterator[Breakdown]:
    rows: defaultdict[TableKey, list[Slice]] = defaultdict(list)
    for table in tables:
        key = table.key
        if by == LANGUAGE:
            rows[key._replace(language=ALL)] += _slices(table, key.language, table.games)
            continue
        groups: defaultdict[str, dict[str, list[Summary]]] = defaultdict(dict)
        for model, games in table.games.items():
            for game in games:
                if (trait := table.traits[game.secret].get(by)) is not None:
                    group = trait if isinstance(trait, str) else "yes" if trait else "no"
                    groups[group].setdefault(model, []).append(game)
        for group in sorted(groups):
            rows[key] += _slices(table, group, groups[group])
    plans = {table.key.game: table.plan for table in tables}
    for key, slices in rows.items():
        yield Breakdown(key, plans[key.game].rules, bool(plans[key.game].par), by, tuple(slices))


def _slices(
    table: TableGames, group: str, games: Mapping[str, Sequence[Summary]]
) -> Iterator[Slice]:
    def mean(values: list[tuple[int, float]], limits: Interval = (0, 1)) -> Estimate:
        return estimate([Part(by_round(values))], limits, table.independent)

    placed = table.standings(games)
    longest = max((game.finish.turns for kept in table.games.values() for game in kept), default=1)
    for model, score in placed.scores.items():
        played = games[model]
        solved_in = [(game.round, float(game.finish.turns)) for game in played if game.solved]
        turns = mean(solved_in, (0, max(1, longest))) if solved_in else None
        success = mean([(game.round, game.solved) for game in played])
        gave_up = mean([(game.round, game.finish.outcome == "gave_up") for game in played])
        yield Slice(
            group=group,
            model=model,
            games=len(played),
            solved=len(solved_in),
            score=score.value,
            interval=score.interval,
            rank=placed.ranks.get(model),
            success=success.value,
            success_interval=success.interval,
            turns=turns.value if turns else None,
            turns_interval=turns.interval if turns else None,
            gave_up=gave_up.value,
            gave_up_interval=gave_up.interval,
        )
