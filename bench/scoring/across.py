"""Figures that span tables: the average over decks, and the gain from a strategy."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from bench.records import BASELINE, Rules, TableKey
from bench.scoring.breakdowns import ALL
from bench.scoring.intervals import Interval, Part, estimate, minus
from bench.scoring.overall import standings_over
from bench.scoring.scores import paper_score
from bench.scoring.table_games import TableGames

BASIC = "basic"


@dataclass(frozen=True, slots=True)
class AverageRow:
    model: str
    score: float
    interval: Interval | None
    rank: str | None
    paper_score: float | None
    by_deck: dict[str, float]


@dataclass(frozen=True, slots=True)
class Average:
    key: TableKey
    rules: Rules
    rows: tuple[AverageRow, ...]
    left_out: tuple[str, ...]  # models that have not played every deck


@dataclass(frozen=True, slots=True)
class Gain:
    """How much more a model scored with a strategy than with `basic`, on the same deals."""

    key: TableKey
    rules: Rules
    model: str
    games: int
    basic: float
    score: float
    gain: float
    interval: Interval | None


def averages(tables: Sequence[TableGames]) -> Iterator[Average]:
    """Each deck weighs the same."""
    for key, decks in _across_decks(tables).items():
        models = [set(deck.games) for deck in decks]
        everywhere = set.intersection(*models)
        if len(decks) < 2 or not everywhere or not all(deck.finished for deck in decks):
            continue
        placed = standings_over(decks)
        rules = decks[0].plan.rules
        rows = tuple(
            AverageRow(
                model,
                score.value,
                score.interval,
                placed.ranks.get(model),
                fmean(_paper(deck, model) for deck in decks) if rules.paper_score else None,
                {deck.key.deck: fmean(game.score for game in deck.games[model]) for deck in decks},
            )
            for model, score in placed.scores.items()
        )
        yield Average(key, rules, rows, tuple(sorted(set.union(*models) - everywhere)))


def gains(tables: Sequence[TableGames]) -> Iterator[Gain]:
    """For each deck, and then averaged over the decks."""
    by_key = {table.key: table for table in tables}
    for key, decks in _across_decks(tables).items():
        if key.strategy == BASIC:
            continue
        models = {model for deck in decks for model in deck.games if not model.startswith(BASELINE)}
        for model in sorted(models):
            pairs = []
            for deck in decks:
                basic = by_key.get(deck.key._replace(strategy=BASIC))
                if basic and (pair := _paired(basic, deck, model)):
                    pairs.append(pair)
                    yield _gain(deck.key, [deck], model, [pair])
            if len(pairs) == len(decks) > 1:
                yield _gain(key, decks, model, pairs)


def _across_decks(tables: Sequence[TableGames]) -> dict[TableKey, list[TableGames]]:
    groups = defaultdict(list)
    for table in tables:
        groups[table.key._replace(deck=ALL)].append(table)
    return groups


def _paper(deck: TableGames, model: str) -> float:
    games = deck.games[model]
    solved_in = [game.finish.turns for game in games if game.solved]
    return paper_score(deck.cards, len(games), solved_in).paper_score


def _paired(basic: TableGames, other: TableGames, model: str) -> tuple[Part, Part] | None:
    sides = [table.games.get(model, ()) for table in (basic, other)]
    deals = set.intersection(*({game.deal for game in side} for side in sides))
    before, after = (basic.part(game for game in side if game.deal in deals) for side in sides)
    return (before, after) if deals and basic.finished and other.finished else None


def _gain(
    key: TableKey, decks: Sequence[TableGames], model: str, pairs: Sequence[tuple[Part, Part]]
) -> Gain:
    before, after = zip(*pairs, strict=True)
    gain = estimate(minus(after, before), (-1, 1), all(deck.independent for deck in decks))
    games = sum(count for deck in after for _, count in deck.rounds.values())
    basic, score = estimate(before).value, estimate(after).value
    return Gain(key, decks[0].plan.rules, model, games, basic, score, gain.value, gain.interval)
