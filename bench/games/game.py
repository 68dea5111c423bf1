"""All that a game declares about itself."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from bench.decks.board import DRAWING
from bench.decks.deck import Card, Deck
from bench.decks.loading import MAX_CARDS, check_names
from bench.errors import UserError
from bench.games.dialogue import text_opening
from bench.games.hunt import Hunt
from bench.games.table import Round, Table
from bench.inference.dispatch.requests import ContextFull
from bench.judging.questions import judging_prompts
from bench.languages.language import ENGLISH, Language, load_language
from bench.languages.plain_words import plain_words_hash
from bench.records import Outcome, Rules

MAX_TURNS = 1000
_FOR_OPEN_GUESSES = {"guided_guess": True, "patterns": {"comparison"}}


@dataclass(frozen=True, kw_only=True)
class Game(Rules):
    name: str
    play: Callable[[Hunt], Awaitable[Outcome]]
    # Its templates by name: in English alone, or as a function of the language.
    prompts: Mapping[str, str] | Callable[[Language], Mapping[str, str]]
    opening: Callable[[Table, Round], str] = text_opening  # the player's first prompt
    max_turns: int | Callable[[int], int] = 20  # or a function of the cards on a board
    par: int | Callable[[int], int] | None = None  # the same. Without one, any win scores 1.
    cards: Mapping[str, str] = field(default_factory=dict)  # its own: descriptions, by name
    decks: tuple[str, ...] = ()  # played when none is named
    deck_kinds: tuple[str, ...] = ()  # that are meant for it
    deck_sizes: range = range(2, MAX_CARDS + 1)  # of one board, in a deck of several
    strategies: tuple[str, ...] = ("basic",)
    guided: bool = True  # its moves are questions and guesses, whose form can be enforced
    code: str = ""  # the hash of its file, if it is from outside

    @property
    def rules(self) -> Rules:
        return Rules(**{each.name: getattr(self, each.name) for each in fields(Rules)})

    @property
    def is_translated(self) -> bool:
        return callable(self.prompts)

    def own_decks(self) -> list[str | Deck]:
        """What is played when no deck is named."""
        if not (self.cards or self.decks):
            raise UserError(f"{self.name} has no cards of its own. Name a deck with --deck.")
        if not self.cards:
            return [*self.decks]
        cards = tuple(Card(name.strip(), description=text) for name, text in self.cards.items())
        check_names([(f"card {n}", card.name) for n, card in enumerate(cards, 1)], self.name)
        return [Deck(self.name, "list", cards), *self.decks]

    def par_for(self, deck: Deck) -> int | None:
        return None if self.par is None else self._turns("par", deck)

    def table(self, deck: Deck, language: Language, **settings: Any) -> Table:
        """`settings` are other fields of a `Table`."""
        usual: dict[str, Any] = {
            "prompts": self.standard_prompts(language),
            "max_turns": self._turns("max_turns", deck),
            "par": self.par_for(deck),
        }
        return Table(self.name, self.rules, deck, language, **usual | settings)

    def standard_prompts(self, language: Language) -> dict[str, str]:
        """Its own, and those of the dialogue and the judges that it does not replace."""
        own = self.prompts(language) if callable(self.prompts) else self.prompts
        shared = judging_prompts(self, language)
        if not self.vision:
            names = ["reason_first", "last_turn"] if "cot" in self.strategies else ["last_turn"]
            shared = {name: language.file.prompts[name] for name in names} | shared
        return {**own, **{name: text for name, text in shared.items() if name not in own}}

    def more_variables(self, prompt: str) -> list[str]:
        """That it is given, whether its standard text uses them or not."""
        if prompt == "same":
            return ["description"]
        if prompt != "opening" or self.vision:
            return []
        return ["turns", "knowledge", "person", *(["names"] if self.listed else [])]

    def words(self, language: Language) -> dict[str, Any]:
        """What it takes from the language beside prompts. English patterns apply in every one."""
        unused: dict[str, Any] = {"prompts": True} | (_FOR_OPEN_GUESSES if self.listed else {})
        english = load_language(ENGLISH).file.model_dump(include={"patterns"}, exclude=unused)
        own = {"drawing": DRAWING} if self.vision else language.file.model_dump(exclude=unused)
        return {"english": english, "plain": plain_words_hash(language.name), **own}

    async def play_out(self, hunt: Hunt) -> tuple[Outcome, bool]:
        """The outcome, and whether the player lost by filling its own context."""
        try:
            return await self.play(hunt), False
        except ContextFull:
            return "out_of_turns", True

    def _turns(self, name: str, deck: Deck) -> int:
        declared = getattr(self, name)
        turns = declared(deck.board_size) if callable(declared) else declared
        if type(turns) is not int or not 1 <= turns <= MAX_TURNS:
            raise UserError(f"The {name} of {self.name} is {turns!r}, and not 1 to {MAX_TURNS:,}.")
        return turns
