"""A run's manifest: everything that decides its games, and how two of them differ."""

import json
import platform
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Annotated, Any, Self

import psutil
from pydantic import Field, model_validator

from bench.errors import UserError
from bench.files import Strict, digest, read_text, validate
from bench.games.baselines import BASELINES
from bench.games.catalogue import GAMES
from bench.inference.models.signatures import Signature
from bench.inference.models.spec import ModelSpec
from bench.inference.placement.gpus import find_gpus
from bench.languages.language import LanguageFile, language_names
from bench.records import ComparisonPlan, Rules, TableKey
from bench.runs.changed_prompts import Changes
from bench.runs.options import GameOptions, RoundCount

# Format 1 lacks rules, tables, sittings, signatures and rounds by model, 2 the judges' steps, and 3
# comparisons and each table's own seeds.
RUN_FORMAT = 4
SELF = "self"
FILE = "manifest.json"

_DeckName = Annotated[str, Field(pattern=r"^[^/\\\x00]*[^/\\.\x00][^/\\\x00]*$")]  # one folder
_LISTS = {"decks", "strategies", "languages"}


class GameSettings(GameOptions):
    """Here models and judges are labels, and decks are in the run's folder."""

    rounds_by_model: dict[str, RoundCount] = {}  # of those last asked for another number
    systems: dict[str, str] = {}  # what --system gave each player


class TableEntry(Strict):
    key: TableKey
    par: int | None


class Settings(Strict):
    name: str
    engine: str
    batch_invariant: bool = False
    games: dict[str, GameSettings]


class Machine(Strict):
    """What one sitting ran on."""

    started: str = ""
    versions: dict[str, str] = {}
    hardware: dict[str, Any] = {}
    servers: dict[str, str] = {}  # by label: how each running server was spoken to
    same_weights: bool = False  # the user's word was taken for them

    def changes(self, now: "Machine") -> list[str]:
        parts = {"versions", "hardware", "servers"}
        return list(compare(self.model_dump(include=parts), now.model_dump(include=parts)))


class Manifest(Strict):
    format: int = RUN_FORMAT
    suite: Settings
    models: dict[str, ModelSpec]  # players and judges, by label
    decks: dict[_DeckName, str]  # hashes
    prompts: dict[str, str]  # hashes, by game and language
    rules: dict[str, Rules] = {}  # by game
    tables: list[TableEntry] = []
    code: dict[str, str] = {}  # hashes of the files of games from outside
    changed_prompts: Changes = {}
    languages: dict[str, LanguageFile] = {}  # those from the user's own files
    versions: dict[str, str] = {}  # this and the next are the first sitting's
    hardware: dict[str, Any] = {}
    sittings: list[Machine] = []
    comparison: ComparisonPlan | None = None

    @model_validator(mode="after")
    def _names_only_what_it_holds(self) -> Self:
        """Any other name would be looked for among the files of whoever opens it."""
        known = {
            "game": set(self.rules or GAMES),
            "deck": set(self.decks),
            "model": {*self.models, *BASELINES, SELF},
            "language": {*self.languages, *language_names()},
        }
        for name, game in self.suite.games.items():
            used = {"game": [name], "deck": game.decks, "model": game.models + game.judges}
            used["language"] = game.languages
            for kind, names in used.items():
                if strays := set(names) - known[kind]:
                    raise ValueError(f"it names the {kind} {min(strays)!r}, which it does not hold")
            if not (game.decks and game.models) or SELF in game.models:
                raise ValueError(f"{name} has no decks, or no players")
        for label, model in self.models.items():
            if label != model.label:
                raise ValueError(f"it keeps the model {model.label!r} as {label!r}")
        if self.comparison and not self.comparison.is_sound(self.models):
            raise ValueError("its comparison is not one that `compare` writes")
        return self

    @property
    def machines(self) -> list[Machine]:
        return self.sittings or [Machine(versions=self.versions, hardware=self.hardware)]

    @property
    def tables_fit(self) -> bool:
        games = self.suite.games.items()
        asked = {(name, d, s) for name, game in games for d in game.decks for s in game.strategies}
        return {table.key[:3] for table in self.tables} == asked

    def system_of(self, player: str, game: str) -> str:
        own = self.models[player].card.system if player in self.models else ""
        return own or self.suite.games[game].systems.get(player, "")

    def with_signatures(self, signatures: Mapping[str, Signature]) -> "Manifest":
        models = {
            label: spec.model_copy(update={"signature": signatures.get(label)})
            for label, spec in self.models.items()
        }
        return self.model_copy(update={"models": models})

    def with_games(self, games: dict[str, GameSettings]) -> "Manifest":
        return self.model_copy(update={"suite": self.suite.model_copy(update={"games": games})})

    def with_comparison(self, plan: ComparisonPlan) -> "Manifest":
        """And with the rounds that it asks of each model."""
        games = {}
        for name, game in self.suite.games.items():
            rounds = {label: game.rounds_by_model.get(label, game.rounds) for label in game.models}
            rounds |= {
                label: count for label, count in plan.rounds.items() if count and label in rounds
            }
            update = {"rounds": max(plan.rounds.values()) or game.rounds, "rounds_by_model": rounds}
            games[name] = game.model_copy(update=update)
        return self.with_games(games).model_copy(update={"comparison": plan})

    def with_sitting(self, machine: Machine) -> "Manifest":
        sittings = [*self.machines, machine] if self.versions else [machine]
        first = sittings[0].model_dump(include={"versions", "hardware"})
        return self.model_copy(update={"format": RUN_FORMAT, "sittings": sittings, **first})

    @property
    def short_hash(self) -> str:
        """Of all that a folder's games share: not players, rounds, cache or placement."""
        judges = {label for game in self.suite.games.values() for label in game.judges} - {SELF}
        # Revisions are left out, so that the same command finds its folder when a model moves on.
        cards = {label: self.models[label].source for label in judges}
        return digest([self.shared(), cards])[:8]

    @property
    def has_own_seeds(self) -> bool:
        """If not, all of its tables drew the same seed for each round."""
        return self.format >= 4

    @property
    def loads_models(self) -> bool:
        """If not, its engine changes no game."""
        return any(model.facts for model in self.models.values())

    def shared(self, tables: bool = True) -> dict[str, Any]:
        """The settings that games must agree in. Without `tables`, not which tables there are."""
        free = {"models", "rounds", "rounds_by_model", "systems"} | (set() if tables else _LISTS)
        games = {name: game.model_dump(exclude=free) for name, game in self.suite.games.items()}
        marks = sorted({table.key.prompts for table in self.tables} - {""})
        return {
            **({"games": sorted(games), "changed prompts": marks} if tables else {}),
            "a seed for each table": self.has_own_seeds,
            "engine": self.suite.engine,
            "batch_invariant": self.suite.batch_invariant,
            "": games,
            "the code of": self.code,
            "deck": self.decks,
            "prompts": self.prompts,
        }


def differences(old: Manifest, new: Manifest, tables: bool = True) -> list[str]:
    """Each thing that both have, and in which they differ so that a game could change."""
    settings = old.shared(tables)
    if not (old.loads_models and new.loads_models):
        del settings["engine"]
    found = list(compare(settings, new.shared(tables)))
    for label in sorted(old.models.keys() & new.models.keys()):
        if not (old.models[label].is_pinned and new.models[label].is_pinned):
            continue  # a judge of baselines alone, which was never asked
        before, after = old.models[label].identity, new.models[label].identity
        keys = before | after
        was, now = ({key: each.get(key, "unset") for key in keys} for each in (before, after))
        if changes := list(compare(was, now)):
            local = new.models[label].kind == "folder" and before["revision"] != after["revision"]
            found.append(f"the {'weights of' if local else 'model'} {label}: {changes[0]}")
        if change := _system_change(old, new, label):
            found.append(f"the system prompt of {label} {change}")
        first, second = (each.models[label].signature for each in (old, new))
        if first and second and not changes and (change := first.change(second)):
            found.append(f"the weights of {label}: {change}")
    return found


def _system_change(old: Manifest, new: Manifest, label: str) -> str | None:
    pairs = [(old.models[label].card.system, new.models[label].card.system)]
    for name in old.suite.games.keys() & new.suite.games.keys():
        if all(label in each.suite.games[name].models for each in (old, new)):
            pairs.append((old.system_of(label, name), new.system_of(label, name)))
    changes = (f"was {a[:60]!r}, and is now {b[:60]!r}" for a, b in pairs if a != b)
    return next(changes, None)


def compare(old: Mapping[str, Any], new: Mapping[str, Any], path: str = "") -> Iterator[str]:
    for key in sorted(old.keys() & new.keys()):
        before, after = old[key], new[key]
        nested = isinstance(before, dict) and isinstance(after, dict)
        if nested and not key.endswith("options"):
            yield from compare(before, after, f"{path}{key} ".lstrip())
        elif before != after:
            yield f"{path}{key} was {_brief(before)}, and is now {_brief(after)}"


def read_manifest(path: Path) -> Manifest:
    try:
        data = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not a run's manifest: {error}") from None
    if isinstance(data, dict) and data.get("format") not in range(1, RUN_FORMAT + 1):
        raise UserError(
            f"{path} has format {data.get('format')}, not {RUN_FORMAT}. Upgrade guessbench."
        )
    return validate(Manifest, data, path)


def this_machine() -> Machine:
    versions = {"python": platform.python_version()}
    for name in ("guessbench", "outlines-core", "pillow", "torch", "transformers", "vllm"):
        for found in metadata.distributions(name=name):
            versions.setdefault(name, found.version)
    hardware = {
        "system": f"{platform.system()} {platform.machine()}",
        "cores": psutil.cpu_count(),
        "gpus": [gpu.name for gpu in find_gpus()],
    }
    started = datetime.now(UTC).isoformat(timespec="seconds")
    return Machine(started=started, versions=versions, hardware=hardware)


def _brief(value: object) -> str:
    is_hash = isinstance(value, str) and len(value) in (40, 64) and value.isalnum()
    return str(value)[:12] if is_hash else json.dumps(value, ensure_ascii=False)
