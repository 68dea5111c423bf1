"""What a game is given, and what it gives back."""

import random
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from bench.decks.deck import Card, Deck
from bench.games.naming import Names
from bench.inference.requests import ContextFull
from bench.judging.panel import Panel
from bench.judging.questions import Asking
from bench.languages.language import Language
from bench.records import Outcome, TableKey, Turn

if TYPE_CHECKING:
    from bench.games.player import Player


@dataclass(frozen=True, eq=False)
class Table:
    """One game, deck, strategy, language and kind of moves."""

    game: str
    deck: Deck
    strategy: str
    language: Language
    moves: str
    max_turns: int
    temperature: float = 0.7
    max_tokens: int | None = None  # None: enough for the strategy and the model
    thinking: bool = False
    judge_temperature: float = 0.0  # for a judge that gives only text

    @cached_property
    def key(self) -> TableKey:
        return TableKey(self.game, self.deck.name, self.strategy, self.language.name, self.moves)

    @cached_property
    def names(self) -> Names:
        return Names(self.deck.cards, self.language)


@dataclass(frozen=True, eq=False)
class Round:
    """The same for every model. Its games share every request until their answers differ."""

    number: int
    seed: int
    cards: tuple[Card, ...]
    secrets: tuple[Card, ...]

    @cached_property
    def order(self) -> tuple[Card, ...]:
        return tuple(random.Random(self.seed).sample(self.cards, len(self.cards)))

    def seed_at(self, turn: int) -> int:
        return (self.seed + turn * 1_000_003) % 2**31


def deal(deck: Deck, seed: int, secrets: int) -> Iterator[Round]:
    """Rounds without end. No secret comes again before the whole deck has been dealt."""
    number = 0
    while True:
        shuffled = random.Random(f"{seed} pass {number}").sample(deck.cards, len(deck.cards))
        for start in range(0, len(shuffled), secrets):
            number += 1
            sampling = random.Random(f"{seed} round {number}").getrandbits(31)
            yield Round(number, sampling, deck.cards, tuple(shuffled[start : start + secrets]))


@dataclass(frozen=True)
class Rulebook:
    """All that the runner knows of a game."""

    # Appends each turn to the list as it is played, so that none is lost if the context fills.
    play: Callable[[Table, Round, Card, "Player", Panel, list[Turn]], Awaitable[Outcome]]
    opening: Callable[[Table, Round], str]  # the player's first prompt
    asking: Callable[[Table], Asking]  # how its judges are asked
    prompts: Callable[[Language], object]  # all the words that it uses, for the manifest's hash
    max_turns: Callable[[int], int]  # for a deck of that many cards
    cards: range
    decks: tuple[str, ...]  # played when none is named
    kinds: tuple[str, ...]  # of deck that are meant for it
    vision: bool = False
    strategies: tuple[str, ...] = ("basic",)

    async def play_out(
        self, round_: Round, secret: Card, player: "Player", judges: Panel, turns: list[Turn]
    ) -> tuple[Outcome, bool]:
        """The outcome, and whether the player lost by filling its own context."""
        try:
            return await self.play(player.table, round_, secret, player, judges, turns), False
        except ContextFull:
            return "out_of_turns", True
