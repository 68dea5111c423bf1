"""A manifest made ready to play: its decks, games and tables."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from bench.decks.deck import Deck
from bench.errors import UserError
from bench.files import digest
from bench.games.baselines import can_play
from bench.games.game import Game
from bench.games.table import Round, Table, deal
from bench.languages.language import ENGLISH, Language, language_names, load_language
from bench.languages.own import own_language
from bench.records import games_in, rounds_in_a_pass
from bench.runs.manifest import GameSettings, Manifest, TableEntry

FEWEST_ROUNDS = 10
_OF_A_TABLE = {"moves", "max_turns", "temperature", "max_tokens", "thinking"}


@dataclass(frozen=True)
class Setup:
    manifest: Manifest
    decks: dict[str, Deck]
    games: Mapping[str, Game]
    tables: Sequence[Table]

    def settings(self, table: Table) -> GameSettings:
        return self.manifest.suite.games[table.game]

    def models_at(self, table: Table) -> list[str]:
        return [m for m in self.settings(table).models if can_play(m, table.rules, table.deck)]

    @property
    def players(self) -> list[str]:
        """Baselines too."""
        return list(dict.fromkeys(m for table in self.tables for m in self.models_at(table)))

    @property
    def board_cycle(self) -> int:
        """The rounds after which every table has played each of its boards equally often."""
        return math.lcm(*(len(table.deck.boards) for table in self.tables))

    def with_rounds(self, rounds: Mapping[str, int]) -> "Setup":
        """These models alone, each for its own number of rounds."""
        games = {
            name: game.model_copy(update={"models": list(rounds), "rounds_by_model": dict(rounds)})
            for name, game in self.manifest.suite.games.items()
        }
        return replace(self, manifest=self.manifest.with_games(games))

    def rounds(self, table: Table, model: str = "") -> Iterator[Round]:
        settings = self.settings(table)
        rounds = deal(table.deck, settings.seed, settings.secrets, table.game)
        return itertools.islice(rounds, round_count(settings, table.deck, model))

    def games_at(self, table: Table, model: str = "") -> int:
        """For one model."""
        settings, deck = self.settings(table), table.deck
        rounds = round_count(settings, deck, model)
        return games_in(rounds, len(deck.cards), settings.secrets, len(deck.boards))


def round_count(settings: GameSettings, deck: Deck, model: str = "") -> int:
    a_pass = rounds_in_a_pass(len(deck.cards), settings.secrets, len(deck.boards))
    rounds = settings.rounds_by_model.get(model, settings.rounds)
    return rounds or a_pass * math.ceil(FEWEST_ROUNDS / a_pass)


def set_up(manifest: Manifest, decks: dict[str, Deck], games: Mapping[str, Game]) -> Setup:
    """The tables that its settings ask for, and the manifest with what scoring needs of them."""
    played = {name: games[name] for name in manifest.suite.games}
    tables = [table for game in played.values() for table in _tables(game, manifest, decks)]
    hashes = {
        f"{table.game} {table.language.name} {table.changed_prompts}".strip(): _hash(
            games[table.game], table.language, table.prompts
        )
        for table in tables
    }
    described = {
        "rules": {name: game.rules for name, game in played.items()},
        "tables": [TableEntry(key=t.key, par=t.par) for t in tables],
        "code": {name: game.code for name, game in played.items() if game.code},
        "prompts": hashes,
    }
    return Setup(manifest.model_copy(update=described), decks, played, tables)


def _tables(game: Game, manifest: Manifest, decks: dict[str, Deck]) -> Iterator[Table]:
    settings = manifest.suite.games[game.name]
    shared = settings.model_dump(include=_OF_A_TABLE, exclude_none=True)
    files = {name: file for name, file in manifest.languages.items() if name in settings.languages}
    languages = {name: own_language(name, file, name) for name, file in files.items()}
    for deck in map(decks.__getitem__, settings.decks):
        _check_deck(game, deck, settings)
        own = deck.language if deck.language in language_names() and game.is_translated else ENGLISH
        for strategy, name in itertools.product(settings.strategies, settings.languages or [own]):
            language = languages.get(name) or load_language(name)
            changed = manifest.changed_prompts.get(game.name, {}).get(name, {})
            prompts = game.standard_prompts(language) | changed
            mark = _mark(game, language, prompts)
            yield game.table(
                deck, language, strategy=strategy, prompts=prompts, changed_prompts=mark, **shared
            )


def _check_deck(game: Game, deck: Deck, settings: GameSettings) -> None:
    if game.vision and not deck.has_images:
        raise UserError(f"{game.name} needs pictures, and the deck {deck.name} has none.")
    if deck.board_size not in (sizes := game.deck_sizes):
        each = " on each board" if len(deck.boards) > 1 else ""
        raise UserError(
            f"{game.name} takes {sizes[0]} to {sizes[-1]:,} cards, and the deck {deck.name} "
            f"has {deck.board_size:,}{each}."
        )
    if "knowledge" in settings.strategies and not deck.knowledge:
        raise UserError(f"The deck {deck.name} has no background text. Add --knowledge FILE.")


def _mark(game: Game, language: Language, prompts: Mapping[str, str]) -> str:
    """Nothing if all the words that the game uses are the standard ones."""
    ours = _hash(game, language, prompts)
    if language.name not in language_names():
        return ours[:6]
    shipped = load_language(language.name)
    return "" if ours == _hash(game, shipped, game.standard_prompts(shipped)) else ours[:6]


def _hash(game: Game, language: Language, prompts: Mapping[str, str]) -> str:
    return digest([{name: text.strip() for name, text in prompts.items()}, game.words(language)])
