"""A suite and flags, resolved: the manifest of what to play, with its decks and tables."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from bench.decks.deck import Deck
from bench.decks.loading import load_deck
from bench.errors import UserError, unknown
from bench.files import read_text
from bench.games.baselines import BASELINES
from bench.games.catalogue import GAMES
from bench.games.table import Round, Table, deal
from bench.inference.finding import name_model
from bench.inference.lineup import pick_engine
from bench.inference.models import ModelSpec
from bench.languages.language import ENGLISH, language_names, load_language
from bench.records import BASELINE, games_in
from bench.runs.manifest import SELF, GameSettings, Manifest, Settings, digest
from bench.runs.suites import Choices, Overall, Suite

FEWEST_ROUNDS = 10
MAX_GAMES = 2_000_000


@dataclass(frozen=True)
class Setup:
    manifest: Manifest
    decks: dict[str, Deck]

    def settings(self, table: Table) -> GameSettings:
        return self.manifest.suite.games[table.game]

    @cached_property
    def tables(self) -> list[Table]:
        games = self.manifest.suite.games
        return [table for game in games for table in _tables(game, games[game], self.decks)]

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


def resolve(suite: Suite, flags: Overall, known: Sequence[ModelSpec | Deck] = ()) -> Setup:
    """Flags override a game's section, which overrides the top of the suite.

    `known` models and decks are taken by name, in place of looking for them.
    """
    cast = _Cast(known)
    games = {}
    for game, decks in _decks_by_game(suite, flags, cast).items():
        chosen: dict[str, Any] = {}
        for level in (suite.overall, suite.sections.get(game, Choices()), flags):
            chosen |= level.model_dump(include=set(Choices.model_fields), exclude_none=True)
        knowledge = chosen.pop("knowledge", None)
        chosen["decks"] = sorted({cast.add_deck(deck, knowledge) for deck in decks})
        games[game] = _game_settings(game, chosen, cast)
    _refuse_idle_flags(flags, games)
    settings = Settings(
        name=suite.name,
        engine=pick_engine(flags.engine or suite.overall.engine),
        batch_invariant=bool(flags.batch_invariant or suite.overall.batch_invariant),
        games=games,
    )
    tables = [table for game in games for table in _tables(game, games[game], cast.decks)]
    manifest = Manifest(
        suite=settings,
        models=cast.models,
        decks={name: deck.hash for name, deck in cast.decks.items()},
        prompts={
            f"{table.game} {table.language.name}": _prompts_hash(table)
            for table in tables
        },
    )
    setup = Setup(manifest, cast.decks)
    total = sum(setup.games_at(table) * len(setup.settings(table).models) for table in tables)
    if total > MAX_GAMES:
        raise UserError(f"That is {total:,} games, and a run has at most {MAX_GAMES:,}.")
    return setup


def _prompts_hash(table: Table) -> str:
    english = load_language(ENGLISH).file.patterns  # they apply in every language
    return digest([GAMES[table.game].prompts(table.language), english])


class _Cast:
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


def _decks_by_game(suite: Suite, flags: Overall, cast: _Cast) -> dict[str, Sequence[str]]:
    """A deck that is named for no game in particular goes to the games that it is meant for."""
    listed = flags.games or suite.overall.games or list(suite.sections)
    for game in listed:
        if game not in GAMES:
            raise unknown("game", game, GAMES)
    loose = flags.decks or suite.overall.decks or []
    firm = flags.games or (not flags.decks and suite.overall.games)
    homes: dict[str, list[str]] = {}
    for name in loose:
        kind = cast.find_deck(name).kind
        meant = [game for game in GAMES if kind in GAMES[game].kinds]
        games = ([game for game in listed if game in meant] or listed) if firm else meant[:1]
        for game in games:
            homes.setdefault(game, []).append(name)
    games = list(homes) if flags.decks and not flags.games else listed or list(homes)
    decks: dict[str, Sequence[str]] = {}
    for game in games or list(GAMES)[:1]:
        own = suite.sections.get(game, Choices()).decks
        first, second = (homes.get(game), own) if flags.decks else (own, homes.get(game))
        decks[game] = first or second or GAMES[game].decks
    return decks


def _game_settings(game: str, chosen: dict[str, Any], cast: _Cast) -> GameSettings:
    rules = GAMES[game]
    if "models" not in chosen:
        raise UserError(f"Nobody plays {game}. Name a player with --model.")
    models = list(dict.fromkeys(map(cast.add_model, chosen["models"])))
    judges = chosen.get("judges", [])
    if not judges and set(models) - set(BASELINES):
        raise UserError(f"Nobody judges {game}. Name a judge with --judge.")
    if (SELF in judges and len(judges) > 1) or set(judges) & set(BASELINES):
        raise UserError("Judges are one or more models, or `self` alone.")
    judges = [SELF] if SELF in judges else sorted(set(map(cast.add_model, judges)))
    refuse_double_votes({label: cast.models[label] for label in judges if label != SELF})
    every_strategy = dict.fromkeys(name for each in GAMES.values() for name in each.strategies)
    for strategy in chosen.get("strategies", ()):
        if strategy not in every_strategy:
            raise unknown("strategy", strategy, every_strategy)
    strategies = [name for name in rules.strategies if name in chosen.get("strategies", ())]
    languages = sorted(load_language(name).name for name in chosen.get("languages", ()))
    settings = GameSettings.model_validate(
        chosen
        | {"models": models, "judges": judges, "strategies": strategies or ["basic"]}
        | {"languages": [] if rules.vision else languages}
    )
    if settings.thinking and settings.moves == "guided":
        raise UserError("A guided move leaves no room for thinking. Use --moves free.")
    return settings


def refuse_double_votes(judges: Mapping[str, ModelSpec]) -> None:
    if len({judge.weights for judge in judges.values()}) < len(judges):
        raise UserError(f"One model has two votes among the judges {', '.join(judges)}.")


def _refuse_idle_flags(flags: Overall, games: dict[str, GameSettings]) -> None:
    played = ", ".join(games)
    for strategy in flags.strategies or ():
        if not any(strategy in game.strategies for game in games.values()):
            raise UserError(f"{played} has no strategy {strategy}. Add --game guess-arena.")
    if set(flags.languages or ()) - {ENGLISH} and not any(g.languages for g in games.values()):
        raise UserError(f"{played} is played in English. Add --game twenty-questions.")


def _tables(game: str, settings: GameSettings, decks: dict[str, Deck]) -> Iterator[Table]:
    rules = GAMES[game]
    for deck in map(decks.__getitem__, settings.decks):
        if rules.vision and not deck.has_images:
            raise UserError(f"{game} needs pictures, and the deck {deck.name} has none.")
        if len(deck.cards) not in rules.cards:
            raise UserError(
                f"{game} takes {rules.cards[0]} to {rules.cards[-1]:,} cards, and the deck "
                f"{deck.name} has {len(deck.cards):,}."
            )
        if "knowledge" in settings.strategies and not deck.knowledge:
            raise UserError(f"The deck {deck.name} has no background text. Add --knowledge FILE.")
        own = deck.language if deck.language in language_names() and not rules.vision else ENGLISH
        for strategy, language in itertools.product(
            settings.strategies, settings.languages or [own]
        ):
            yield Table(
                game,
                deck,
                strategy,
                load_language(language),
                settings.moves,
                settings.max_turns or rules.max_turns(len(deck.cards)),
                settings.temperature,
                settings.max_tokens,
                settings.thinking,
            )
