"""A suite and flags, resolved: the manifest of what to play, with its decks and tables."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from bench.decks.deck import Deck
from bench.decks.loading import load_deck
from bench.errors import UserError, unknown
from bench.files import read_text, read_toml
from bench.games.baselines import BASELINES, SCRIPT
from bench.games.catalogue import GAMES
from bench.games.game import Game
from bench.games.outside import find_game
from bench.games.table import STRATEGIES
from bench.inference.finding import name_model
from bench.inference.models.spec import ModelSpec
from bench.inference.placement.deployment import pick_engine
from bench.languages.language import ENGLISH, Language, LanguageFile, language_names, load_language
from bench.languages.own import find_language, own_language
from bench.records import BASELINE, rounds_in_a_pass
from bench.runs.changed_prompts import Changes, read_changes, try_prompts
from bench.runs.manifest import SELF, GameSettings, Manifest, Settings
from bench.runs.options import MAX_ROUNDS, GameOptions, Section, SuiteOptions
from bench.runs.setup import FEWEST_ROUNDS, Setup, set_up
from bench.runs.suites import Suite
from bench.terminal import tell

MAX_GAMES = 2_000_000


def resolve(
    suite: Suite,
    flags: SuiteOptions,
    known: Sequence[ModelSpec | Deck] = (),
    original: Manifest | None = None,
) -> Setup:
    """Flags override a game's section, which overrides the top of the suite.

    To repeat a run, give its manifest, and its models and decks as `known`: these are then taken
    by name, in place of looking for them.
    """
    registry = _Registry(known, original)
    asked = [*map(find_game, flags.games)] if flags.games else suite.games
    for game in (*suite.games, *asked):
        registry.add_game(game)
    listed = list(dict.fromkeys([game.name for game in asked] or suite.sections))
    games = {}
    for name, decks in _decks_by_game(listed, suite, flags, registry).items():
        game = registry.games[name]
        chosen = suite.options_for(game) | flags.given
        chosen["decks"] = sorted({registry.add_deck(d, chosen.get("knowledge")) for d in decks})
        if chosen.get("rounds_a_game") and not chosen.get("rounds"):
            chosen["rounds"] = _shared_out(chosen, [registry.decks[d] for d in chosen["decks"]])
        earlier = original.suite.games.get(name) if original else None
        games[name] = _game_settings(game, chosen, registry, earlier.systems if earlier else {})
    _refuse_idle_flags(flags, games)
    file = flags.prompts or suite.top.prompts
    manifest = Manifest.model_construct(
        suite=Settings(
            name=suite.name,
            engine=pick_engine(flags.engine or suite.top.engine),
            batch_invariant=suite.top.batch_invariant,
            games=games,
        ),
        models=registry.models,
        decks={name: deck.hash for name, deck in registry.decks.items()},
        prompts={},
        changed_prompts=_changes(file, original, registry, games.keys()),
        languages=registry.own_languages,
    )
    setup = set_up(manifest, registry.decks, registry.games)
    _refuse_idle_script(setup, is_named=SCRIPT in flags.models)
    for table in setup.tables:
        if table.changed_prompts or setup.games[table.game].code:
            try_prompts(setup.games[table.game], table, next(setup.rounds(table)))
    # Flags may pick a part of a suite that its prompts are not for.
    if file and (flags.prompts or not (flags.games or flags.decks or flags.languages)):
        _refuse_idle_prompts(setup, file)
    total = sum(setup.games_at(table) * len(setup.models_at(table)) for table in setup.tables)
    if total > MAX_GAMES:
        raise UserError(f"That is {total:,} games, and a run has at most {MAX_GAMES:,}.")
    return setup


class _Registry:
    """The games, models, decks and languages of a run, in which one name means one thing."""

    def __init__(self, known: Sequence[ModelSpec | Deck], original: Manifest | None) -> None:
        self.games = dict(GAMES)
        self.models: dict[str, ModelSpec] = {}
        self.decks: dict[str, Deck] = {}
        self.languages: dict[str, Language] = {}
        self._known_models = {each.label: each for each in known if isinstance(each, ModelSpec)}
        self._known_decks = {each.name: each for each in known if isinstance(each, Deck)}
        self._known_languages = original.languages if original else {}

    @property
    def own_languages(self) -> dict[str, LanguageFile]:
        shipped = [load_language(name) for name in self.languages if name in language_names()]
        return {name: each.file for name, each in self.languages.items() if each not in shipped}

    def add_game(self, game: Game) -> None:
        if self.games.setdefault(game.name, game).code != game.code:
            raise UserError(f"Two different games are called {game.name!r}. Rename one.")

    def add_language(self, name: str) -> str:
        file = self._known_languages.get(name)
        language = own_language(name, file, f"The run's {name}") if file else find_language(name)
        if self.languages.setdefault(language.name, language).file != language.file:
            raise UserError(f"Two different languages are called {language.name!r}. Rename one.")
        return language.name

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

    def find_deck(self, name: str | Deck) -> Deck:
        if isinstance(name, Deck):
            return name
        if name not in self._known_decks:
            self._known_decks[name] = load_deck(name)
        return self._known_decks[name]

    def add_deck(self, name: str | Deck, knowledge: str | None) -> str:
        deck = self.find_deck(name)
        if knowledge:
            deck = replace(deck, knowledge=read_text(Path(knowledge)).strip())
        if self.decks.setdefault(deck.name, deck).hash != deck.hash:
            raise UserError(f"Two different decks are called {deck.name!r}. Rename one.")
        return deck.name


def _decks_by_game(
    listed: list[str], suite: Suite, flags: SuiteOptions, registry: _Registry
) -> dict[str, Sequence[str | Deck]]:
    """A deck that is named for no game in particular goes to the games that it is meant for."""
    known = registry.games
    outside = [name for name in listed if name not in GAMES]  # these take any deck
    firm = flags.games or outside or (not flags.decks and suite.top.games)
    homes: dict[str, list[str]] = {}
    for name in flags.decks or suite.top.decks:
        kind = registry.find_deck(name).kind
        meant = [game for game in GAMES if kind in GAMES[game].deck_kinds] + outside
        games = ([game for game in listed if game in meant] or listed) if firm else meant[:1]
        for game in games:
            homes.setdefault(game, []).append(name)
    games = list(homes) if flags.decks and not flags.games else listed or list(homes)
    decks: dict[str, Sequence[str | Deck]] = {}
    for game in games or list(GAMES)[:1]:
        if game not in known:  # a manifest's
            raise UserError(
                f"The game {game} is not shipped. Name its file with --game, and the run's other "
                "games too."
            )
        own = suite.sections.get(game, Section()).decks
        if suite.lends_to(known[game]) and not flags.decks:
            homes.pop(game, None)
        first, second = (homes.get(game), own) if flags.decks else (own, homes.get(game))
        decks[game] = first or second or known[game].own_decks()
    return decks


def _shared_out(chosen: dict[str, Any], decks: Sequence[Deck]) -> int:
    """Whole passes through the largest deck. A short round is worth less than a full one."""
    secrets, deck = (
        chosen.get("secrets", GameOptions().secrets),
        max(decks, key=lambda d: len(d.cards)),
    )
    a_pass = rounds_in_a_pass(len(deck.cards), secrets, len(deck.boards))
    worth = len(decks) * len(deck.cards) / min(secrets, deck.board_size)
    rounds: int = a_pass * math.ceil(chosen["rounds_a_game"] / worth)
    return min(MAX_ROUNDS, max(FEWEST_ROUNDS, rounds))


def _game_settings(
    game: Game, chosen: dict[str, Any], registry: _Registry, systems: Mapping[str, str]
) -> GameSettings:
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
    if not game.guided:
        asked = asked.model_copy(update={"moves": "free"})
    if asked.thinking and asked.moves == "guided":
        raise UserError("A guided move leaves no room for thinking. Use --moves free.")
    languages = sorted(set(map(registry.add_language, asked.languages)))
    players = [label for label in models if label not in BASELINES]
    if "system" in chosen:
        systems = dict.fromkeys(players, chosen["system"].strip())
    resolved = {
        "models": models,
        "judges": judges,
        "strategies": [name for name in game.strategies if name in asked.strategies] or ["basic"],
        "languages": languages if game.is_translated else [],
        "systems": {label: systems[label] for label in players if systems.get(label)},
    }
    return GameSettings.model_validate(dict(asked) | resolved)


def _changes(
    file: str | None, original: Manifest | None, registry: _Registry, played: Collection[str]
) -> Changes:
    def language_of(name: str) -> Language:
        return registry.languages.get(name) or load_language(name)

    stored = original.changed_prompts if original else {}
    kept = {
        game: {
            n: p for n, p in stored[game].items() if n in {*registry.languages, *language_names()}
        }
        for game in stored.keys() & played
    }
    data = read_toml(Path(file).expanduser()) if file else kept
    return read_changes(data, file or "The run's prompts", registry.games, language_of)


def _refuse_idle_script(setup: Setup, is_named: bool) -> None:
    """It sits out the tables that it cannot play, unless that leaves it or a table with nothing."""
    is_idle = is_named and not any(SCRIPT in setup.models_at(table) for table in setup.tables)
    for table in setup.tables:
        if is_idle or not setup.models_at(table):
            bare = "the deck has no traits with questions"
            raise UserError(
                f"{SCRIPT} cannot play {table.game} on {table.deck.name}, since "
                f"{bare if table.rules.listed else 'the game lists no cards'}. Name another player."
            )


def _refuse_idle_prompts(setup: Setup, file: str) -> None:
    changed = setup.manifest.changed_prompts
    if not changed:
        tell(f"{file} has only the standard prompts.")
    elif not any(table.language.name in changed.get(table.game, ()) for table in setup.tables):
        sections = ", ".join(f"[{game}.{name}]" for game in changed for name in changed[game])
        raise UserError(f"{file} changes only {sections}, and this run plays no such table.")


def refuse_double_votes(judges: Mapping[str, ModelSpec]) -> None:
    if len({judge.weights for judge in judges.values()}) < len(judges):
        raise UserError(f"One model has two votes among the judges {', '.join(judges)}.")


def _refuse_idle_flags(flags: SuiteOptions, games: dict[str, GameSettings]) -> None:
    played = ", ".join(games)
    for strategy in flags.strategies:
        if not any(strategy in game.strategies for game in games.values()):
            other = next(name for name, game in GAMES.items() if strategy in game.strategies)
            raise UserError(f"{played} has no strategy {strategy}. Add --game {other}.")
    if flags.moves == "guided" and all(game.moves == "free" for game in games.values()):
        raise UserError(f"{played} has no guided moves. Leave out --moves.")
    if {name.casefold() for name in flags.languages} - {ENGLISH} and not any(
        g.languages for g in games.values()
    ):
        others = " or ".join(name for name, game in GAMES.items() if game.is_translated)
        raise UserError(f"{played} is played in English. Add --game {others}.")
