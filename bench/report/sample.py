"""Which games a page holds, and how many there are of each kind."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bench.records import BASELINE, GameRecord, Run, TableKey
from bench.scoring.results import Results
from bench.scoring.summary import Deal, Summary

MAX_REPLAYS = 1_500
SOLVED, UNSCORED = "solved", "unscored"
_EXAMPLES = 5  # of each model's each outcome at each table, if there is room

Place = tuple[TableKey, str, Deal]  # a table, a model and a deal
Kind = tuple[TableKey, str, str]  # a table, a model and an outcome


@dataclass(frozen=True, slots=True)
class Sample:
    games: Sequence[GameRecord]  # in the order that they are listed
    scored: Mapping[Place, Summary]  # all that count in the tables
    counts: Mapping[Kind, int]  # of all the games on record


def sample(run: Run, results: Results) -> Sample:
    """Reads the run's games once."""
    scored = {
        (table.key, model, game.deal): game
        for table in results.selected
        for model, games in table.games.items()
        for game in games
    }
    wanted = _wanted(scored) if results.games > MAX_REPLAYS else None
    games, counts = [], Counter[Kind]()
    for game in run.games():
        counts[game.table, game.model, outcome_of(scored.get(place_of(game)))] += 1
        if wanted is None or place_of(game) in wanted:
            games.append(game)
    tables = {key: number for number, key in enumerate(run.tables)}
    rows = {(t.key, row.model): n for t in results.tables for n, row in enumerate(t.rows)}

    def order(game: GameRecord) -> tuple[int, bool, Deal, int, str]:
        table, model, deal = place_of(game)
        return tables[table], model.startswith(BASELINE), deal, rows.get((table, model), 0), model

    return Sample(sorted(games, key=order), scored, counts)


def place_of(game: GameRecord) -> Place:
    return game.table, game.model, (game.round, game.seat)


def outcome_of(scored: Summary | None) -> str:
    """As the tables count it. A loss goes by its cause, which can depend on its whole round."""
    return (scored.cause or SOLVED) if scored else UNSCORED


def _wanted(scored: Mapping[Place, Summary]) -> set[Place]:
    """A few games of each kind, however rare, and then the first deals of the models.

    Deals are shuffled, so the first are as fair a sample as any. They are taken in whole duels.
    """
    kinds: defaultdict[Kind, list[Place]] = defaultdict(list)
    pairs: defaultdict[tuple[int, int], list[Place]] = defaultdict(list)
    for place, game in scored.items():
        table, model, (number, seat) = place
        kinds[table, model, outcome_of(game)].append(place)
        if not model.startswith(BASELINE):
            pairs[number, seat // 2].append(place)
    each = max(1, min(_EXAMPLES, MAX_REPLAYS // (3 * len(kinds) or 1)))
    wanted = {place for places in kinds.values() for place in places[:each]}
    for number, pair in enumerate(sorted(pairs)):
        more = set(pairs[pair]) - wanted
        if number and len(wanted) + len(more) > MAX_REPLAYS:
            break
        wanted |= more
    return wanted
