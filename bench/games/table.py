"""What a game is played with: a table, and the rounds that are dealt at it."""

import random
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from bench.decks.deck import Card, Deck
from bench.games.naming import Names
from bench.inference.dispatch.requests import Choose
from bench.judging.questions import about_fairness, about_guess, about_name, about_portrait
from bench.languages.language import Language
from bench.prompts import render
from bench.records import Rules, Step, TableKey, seeds_of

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
        return Names(self.deck.cards, self.language)

    def names_on(self, board: str) -> Names:
        return self._names_by_board[board] if board else self.names

    @cached_property
    def _names_by_board(self) -> dict[str, Names]:
        return {board: Names(cards, self.language) for board, cards in self.deck.boards.items()}

    def prompt(self, name: str, /, **values: object) -> str:
        return render(self.prompts[name], **values)

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        """Those that its judges may be asked. On a board, a guided question is one of a list."""
        steps: list[Step] = ["true"]
        if not (self.rules.board and self.moves == "guided"):
            steps.append("fair")
        if not self.rules.listed:
            steps.append("same")
        return tuple(steps)

    def for_judge(self, step: Step, card: Card, text: str) -> Choose:
        """`text` is a question, or in the step "same" the thing guessed."""
        prompts, temperature = self.prompts, self.judge_temperature
        if step == "fair":
            return about_fairness(text, prompts["fair"], temperature)
        if step == "same":
            return about_guess(card, text, self.language, prompts["same"], temperature)
        if self.rules.vision:
            return about_portrait(card, text, prompts["referee"])
        maybe = self.rules.maybe
        return about_name(card, text, self.language, prompts["judge"], maybe, temperature)

    def for_own_look(self, card: Card, question: str, system: str = "") -> Choose:
        return about_portrait(card, question, self.prompts["look"], system)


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


def deal(deck: Deck, seed: int, secrets: int, game: str = "") -> Iterator[Round]:
    """Rounds without end, on each board in turn. No secret comes again before all are dealt."""
    number, own = 0, seeds_of(game, deck.name)
    while True:
        boards = [
            (cards, random.Random(f"{seed} pass {number + place}").sample(cards, len(cards)))
            for place, cards in enumerate(deck.boards.values())
        ]
        for start in range(0, deck.board_size, secrets):
            for cards, shuffled in boards:
                number += 1
                sampling = random.Random(f"{seed} round {number} {own}").getrandbits(31)
                yield Round(number, sampling, cards, tuple(shuffled[start : start + secrets]))
