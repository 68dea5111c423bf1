"""The judges' verdicts in real games, on the questions whose answers the deck knows."""

from collections import defaultdict

from bench.records import Audit, GameRecord, Item, Run, TableKey
from bench.scoring.votes import majority


class InPlay:
    """A panel gives one verdict on a question about a card, so that counts once."""

    def __init__(self, run: Run) -> None:
        self._decks = run.decks
        self._items: defaultdict[TableKey, dict[tuple[str, ...], Item]] = defaultdict(dict)

    def add(self, game: GameRecord) -> None:
        items, card = self._items[game.table], self._decks[game.deck][game.secret]
        for turn in game.turns:
            if turn.votes and (truth := card.answer(turn.question)):
                key = (game.secret, turn.question, *(f"{v.judge} {v.answer}" for v in turn.votes))
                if key not in items:
                    answer = majority(turn.votes)
                    items[key] = Item(game.secret, turn.question, truth, answer, turn.votes)

    def audit(self, table: TableKey) -> Audit:
        items = self._items[table]
        return Audit("judge", table.deck, tuple(items[key] for key in sorted(items)))
