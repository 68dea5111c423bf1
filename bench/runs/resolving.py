"""A suite and flags, resolved: the manifest of what to play, with its decks and tables."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bench.decks.deck import Deck
from bench.decks.loading import load_deck
from bench.errors import UserError, unknown
from bench.files import read_text
from bench.games.baselines import BASELINES
from bench.games.catalogue import GAMES
from bench.games.game import Game
from bench.games.table import STRATEGIES, Round, Table, deal
from bench.inference.finding import name_model
from bench.inference.models.spec import ModelSpec
from bench.inference.placement.deployment import pick_engine
from bench.languages.language import ENGLISH, language_names, load_language
from bench.records import BASELINE, games_in
from bench.runs.manifest import SELF, GameSettings, Manifest, Settings, TableEntry, digest
from bench.runs.options import GameOptions, Section, SuiteOptions
from bench.runs.suites import Suite

FEWEST_ROUNDS = 10
MAX_GAMES = 2_000_000
_OF_A_TABLE = {"moves", "max_turns", "temperature", "max_tokens", "thinking"}


@dataclass(frozen=True)
class Setup:
    manifest: Manifest
    decks: dict[str, Deck]
    games: Mapping[str, Game]
    tables: Sequence[Table]

    def settings(self, table: Table) -> GameSettings:
        return self.manifest.suite.games[table.game]

    def rounds(self, table: Table) -> Iterator[Round]:
        settings = self.settings(table)
        rounds = deal(table.deck, settings.seed, settings.secrets)
        return itertools.islice(rounds, round_count(settings, table.deck))

    def games_at(self, table: Table) -> int:
        """For one model."""
        settings = self.settings(table)
        return games_in(round_count(settings, table.deck), len(table.deck.cards), settings.secrets)


def round_count(settings: GameSettings, deck: Deck, model: str = "") -> int:
    a_pass = math.ceil(len(deck.cards) / settings.secrets)
    rounds = settings.rounds_by_model.get(model, settings.rounds)
    return rounds or a_pass * math.ceil(FEWEST_ROUNDS / a_pass)


def resolve(suite: Suite, flags: SuiteOptions, known: Sequence[ModelSpec | Deck] = ()) -> Setup:
    """Flags override a game's section, which overrides the top of the suite.

    `known` models and decks are taken by name, in place of looking for them.
    """
    registry = _Registry(known)
    games = {}
    for name, decks in _decks_by_game(suite, flags, registry).items():
        chosen = suite.top.given | suite.sections.get(name, Section()).given | flags.given
        chosen["decks"] = sorted({registry.add_deck(d, chosen.get("knowledge")) for d in decks})
        games[name] = _game_settings(GAMES[name], chosen, registry)
    _refuse_idle_flags(flags, games)
    settings = Settings(
        name=suite.name,
        engine=pick_engine(flags.engine or suite.top.engine),
        batch_invariant=suite.top.batch_invariant,
        games=games,
    )
    hashes = {name: deck.hash for name, deck in registry.decks.items()}
    manifest = Manifest(suite=settings, models=registry.models, decks=hashes, prompts={})
    setup = set_tables(manifest, registry.decks, GAMES)
    total = sum(setup.games_at(table) * len(setup.settings(table).models) for table in setup.tables)
    if total > MAX_GAMES:
        raise UserError(f"That is {total:,} games, and a run has at most {MAX_GAMES:,}.")
    return setup


def set_tables(manifest: Manifest, decks: dict[str, Deck], games: Mapping[str, Game]) -> Setup:
    """The tables that its settings ask for, and the manifest with what scoring needs of them."""
    played = {name: game for name, game in games.items() if name in manifest.suite.games}
    settings = manifest.suite.games
    tables = [table for name in settings for table in _tables(games[name], settings[name], decks)]
    described = {
        "rules": {name: game.rules for name, game in played.items()},
        "tables": [TableEntry(key=t.key, par=games[t.game].par_for(t.deck)) for t in tables],
        "prompts": {
            f"{t.game} {t.language.name}": digest([t.prompts, games[t.game].words(t.language)])
            for t in tables
        },
    }
    return Setup(manifest.model_copy(update=described), decks, played, tables)


class _Registry:
    """The models and decks of a run, in which one name means one thing."""

    def __init__(self, known: Sequence[ModelSpec | Deck]) -> None:
        self.models: dict[str, ModelSpec] = {}
        self.decks: dict[str, Deck] = {}
        self._known_models = {each.label: each for each in known if isinstance(each, ModelSpec)}
        self._known_decks = {each.name: each for each in known if isinstance(each, Deck)}

    def add_model(self, name: str) -> str:
        if name.startswith(BASELINE):
            if name not in BASELINES:
                raise unknown("baseline", name, BASELINES)
            return name
        model = self._known_models.get(name) or name_model(name)
        if model.label == SELF or model.label.startswith(BASELINE):
            raise UserError(f"The label {model.label!r} is taken. Choose another.")
        if self.models.setdefault(model.label, model).card != model.card:
            raise UserError(f"Two models are called {model.label!r}. Name them with LABEL=MODEL.")
        return model.label

    def find_deck(self, name: str) -> Deck:
        if name not in self._known_decks:
            self._known_decks[name] = load_deck(name)
        return self._known_decks[name]

    def add_deck(self, name: str, knowledge: str | None) -> str:
        deck = self.find_deck(name)
        if knowledge:
            deck = replace(deck, knowledge=read_text(Path(knowledge)).strip())
        if self.decks.setdefault(deck.name, deck).hash != deck.hash:
            raise UserError(f"Two different decks are called {deck.name!r}. Rename one.")
        return deck.name


def _decks_by_game(
    suite: Suite, flags: SuiteOptions, registry: _Registry
) -> dict[str, Sequence[str]]:
    """A deck that is named for no game in particular goes to the games that it is meant for."""
    listed = list(dict.fromkeys(flags.games or suite.top.games or suite.sections))
    for game in listed:
        if game not in GAMES:
            raise unknown("game", game, GAMES)
    loose = flags.decks or suite.top.decks
    firm = flags.games or (not flags.decks and suite.top.games)
    homes: dict[str, list[str]] = {}
    for name in loose:
        kind = registry.find_deck(name).kind
        meant = [game for game in GAMES if kind in GAMES[game].deck_kinds]
        games = ([game for game in listed if game in meant] or listed) if firm else meant[:1]
        for game in games:
            homes.setdefault(game, []).append(name)
    games = list(homes) if flags.decks and not flags.games else listed or list(homes)
    decks: dict[str, Sequence[str]] = {}
    for game in games or list(GAMES)[:1]:
        own = suite.sections.get(game, Section()).decks
        first, second = (homes.get(game), own) if flags.decks else (own, homes.get(game))
        decks[game] = first or second or GAMES[game].decks
    return decks


def _game_settings(game: Game, chosen: dict[str, Any], registry: _Registry) -> GameSettings:
    asked = GameOptions(**{key: chosen[key] for key in chosen.keys() & GameOptions.model_fields})
    if not asked.models:
        raise UserError(f"Nobody plays {game.name}. Name a player with --model.")
    models, judges = list(dict.fromkeys(map(registry.add_model, asked.models))), asked.judges
    if not judges and set(models) - set(BASELINES):
        raise UserError(f"Nobody judges {game.name}. Name a judge with --judge.")
    if (SELF in judges and len(judges) > 1) or set(judges) & set(BASELINES):
        raise UserError("Judges are one or more models, or `self` alone.")
    judges = [SELF] if SELF in judges else sorted(set(map(registry.add_model, judges)))
    refuse_double_votes({label: registry.models[label] for label in judges if label != SELF})
    for strategy in asked.strategies:
        if strategy not in STRATEGIES:
            raise unknown("strategy", strategy, STRATEGIES)
    if asked.thinking and asked.moves == "guided":
        raise UserError("A guided move leaves no room for thinking. Use --moves free.")
    languages = sorted({load_language(name).name for name in asked.languages})
    resolved = {
        "models": models,
        "judges": judges,
        "strategies": [name for name in game.strategies if name in asked.strategies] or ["basic"],
        "languages": languages if game.is_translated else [],
    }
    return GameSettings.model_validate(dict(asked) | resolved)


def refuse_double_votes(judges: Mapping[str, ModelSpec]) -> None:
    if len({judge.weights for judge in judges.values()}) < len(judges):
        raise UserError(f"One model has two votes among the judges {', '.join(judges)}.")


def _refuse_idle_flags(flags: SuiteOptions, games: dict[str, GameSettings]) -> None:
    played = ", ".join(games)
    for strategy in flags.strategies:
        if not any(strategy in game.strategies for game in games.values()):
            other = next(name for name, game in GAMES.items() if strategy in game.strategies)
            raise UserError(f"{played} has no strategy {strategy}. Add --game {other}.")
    if set(flags.languages) - {ENGLISH} and not any(g.languages for g in games.values()):
        others = " or ".join(name for name, game in GAMES.items() if game.is_translated)
        raise UserError(f"{played} is played in English. Add --game {others}.")


def _tables(game: Game, settings: GameSettings, decks: dict[str, Deck]) -> Iterator[Table]:
    for deck in map(decks.__getitem__, settings.decks):
        if game.vision and not deck.has_images:
            raise UserError(f"{game.name} needs pictures, and the deck {deck.name} has none.")
        if len(deck.cards) not in (sizes := game.deck_sizes):
            raise UserError(
                f"{game.name} takes {sizes[0]} to {sizes[-1]:,} cards, and the deck {deck.name} "
                f"has {len(deck.cards):,}."
            )
        if "knowledge" in settings.strategies and not deck.knowledge:
            raise UserError(f"The deck {deck.name} has no background text. Add --knowledge FILE.")
        own = deck.language if deck.language in language_names() and game.is_translated else ENGLISH
        for strategy, name in itertools.product(settings.strategies, settings.languages or [own]):
            yield game.table(
                deck,
                load_language(name),
                strategy=strategy,
                **settings.model_dump(include=_OF_A_TABLE, exclude_none=True),
            )
