"""What a game is played with: a table, and the rounds that are dealt at it."""

import random
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from bench.decks.deck import Card, Deck
from bench.games.naming import Names
from bench.inference.dispatch.requests import Choose
from bench.judging.questions import about_name, about_portrait, own_look
from bench.languages.language import Language
from bench.prompts import render
from bench.records import Rules, TableKey

STRATEGIES = ("basic", "cot", "knowledge")


@dataclass(frozen=True, eq=False)
class Table:
    """One game, deck, strategy, language and kind of moves."""

    game: str
    rules: Rules
    deck: Deck
    language: Language
    prompts: Mapping[str, str]  # templates, by name
    max_turns: int
    par: int | None
    strategy: str = "basic"
    moves: str = "free"
    temperature: float = 0.7
    max_tokens: int | None = None  # None: enough for the strategy and the model
    thinking: bool = False
    changed_prompts: str = ""  # a short hash, if they are not the standard ones
    judge_temperature: float = 0.0  # for a judge that gives only text

    @cached_property
    def key(self) -> TableKey:
        return TableKey(
            self.game,
            self.deck.name,
            self.strategy,
            self.language.name,
            self.moves,
            self.changed_prompts,
        )

    @cached_property
    def names(self) -> Names:
        """Of the whole deck. A move is read with `names_in`."""
        return Names(self.deck.cards, self.language)

    def names_in(self, round_: "Round") -> Names:
        """The names that a move can mean: those of the round's board, if the player sees it."""
        return self._names_on(round_.board) if self.rules.listed else self.names

    def _names_on(self, board: str) -> Names:
        return self._names_by_board[board] if board else self.names

    @cached_property
    def _names_by_board(self) -> dict[str, Names]:
        return {board: Names(cards, self.language) for board, cards in self.deck.boards.items()}

    def prompt(self, name: str, /, **values: object) -> str:
        return render(self.prompts[name], **values)

    def for_judge(self, card: Card, question: str) -> Choose:
        if self.rules.vision:
            named = bool(self._names_on(card.board).mentioned(question))
            return about_portrait(card, question, named, self.prompts["referee"])
        template, maybe = self.prompts["judge"], self.rules.maybe
        return about_name(card, question, self.language, template, maybe, self.judge_temperature)

    def for_own_look(self, card: Card, question: str, system: str = "") -> Choose:
        named = bool(self._names_on(card.board).mentioned(question))
        return own_look(card, question, named, self.prompts["look"], system)


@dataclass(frozen=True, eq=False)
class Round:
    """The same for every model. Its games share every request until their answers differ."""

    number: int
    seed: int
    cards: tuple[Card, ...]  # its board, in the deck's order
    secrets: tuple[Card, ...]

    @property
    def board(self) -> str:
        return self.cards[0].board

    @cached_property
    def order(self) -> tuple[Card, ...]:
        return tuple(random.Random(self.seed).sample(self.cards, len(self.cards)))

    def seed_at(self, turn: int) -> int:
        return (self.seed + turn * 1_000_003) % 2**31


def deal(deck: Deck, seed: int, secrets: int) -> Iterator[Round]:
    """Rounds without end, on each board in turn. No secret comes again before all are dealt."""
    number = 0
    while True:
        boards = [
            (cards, random.Random(f"{seed} pass {number + place}").sample(cards, len(cards)))
            for place, cards in enumerate(deck.boards.values())
        ]
        for start in range(0, deck.board_size, secrets):
            for cards, shuffled in boards:
                number += 1
                sampling = random.Random(f"{seed} round {number}").getrandbits(31)
                yield Round(number, sampling, cards, tuple(shuffled[start : start + secrets]))
