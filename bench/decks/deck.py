"""A deck and its cards."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from bench.files import digest
from bench.records import Trait

DeckKind = Literal["portraits", "terms", "things", "celebrities", "list"]
ANY_LANGUAGE = "any"


@dataclass(frozen=True, eq=False)
class Card:
    name: str
    image: Path | None = None
    description: str = ""  # shown to judges alone
    aliases: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by language
    traits: Mapping[str, Trait] = field(default_factory=dict)
    source: str = ""  # where the card came from
    board: str = ""  # in a deck of several

    def names(self, language: str) -> tuple[str, ...]:
        """Every name that the card goes by in a game in `language`, its own first."""
        lists = (self.aliases.get(each, ()) for each in (language, ANY_LANGUAGE, "english"))
        return tuple(dict.fromkeys((self.name, *(alias for each in lists for alias in each))))

    @cached_property
    def image_hash(self) -> str:
        if self.image is None:
            return ""
        with self.image.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True, eq=False)
class Deck:
    name: str
    kind: DeckKind
    cards: tuple[Card, ...]
    title: str = ""
    language: str = "english"
    credit: str = ""
    knowledge: str = ""  # background text for the `knowledge` strategy
    # Trait -> the question about it. "{}" in a question stands for each of the trait's values.
    questions: Mapping[str, str] = field(default_factory=dict)
    provenance: Mapping[str, Any] = field(default_factory=dict)

    @property
    def has_images(self) -> bool:
        return all(card.image for card in self.cards)

    @cached_property
    def boards(self) -> dict[str, tuple[Card, ...]]:
        """By name, in the order that they are played. A deck that names none has one, called ""."""
        boards: dict[str, list[Card]] = {}
        for card in self.cards:
            boards.setdefault(card.board, []).append(card)
        return {name: tuple(cards) for name, cards in boards.items()}

    @property
    def board_size(self) -> int:
        """The cards that one round is played with. Boards are of one size."""
        return len(self.cards) // len(self.boards)

    @cached_property
    def facts(self) -> dict[str, dict[Card, bool]]:
        """Each trait question, with its true answer for every card where that is known."""
        facts = {}
        for trait, question in self.questions.items():
            known = {card: card.traits[trait] for card in self.cards if trait in card.traits}
            if "{}" not in question:
                facts[question] = {card: value is True for card, value in known.items()}
                continue
            for asked in sorted({str(value) for value in known.values()}):
                answers = {card: str(value) == asked for card, value in known.items()}
                facts[question.replace("{}", asked)] = answers
        return facts

    @cached_property
    def hash(self) -> str:
        """Covers all that can change a game or a score, and not where the files lie."""
        cards = [(c.name, c.image_hash, c.description, c.aliases, c.traits) for c in self.cards]
        parts = (self.kind, self.title, self.language, self.knowledge, self.questions, cards)
        boards = [card.board for card in self.cards]
        return digest((*parts, boards) if any(boards) else parts)
