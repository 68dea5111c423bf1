"""A game from outside the package. Only a flag or a suite can name one, and never a manifest."""

import math
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout, suppress
from dataclasses import replace
from functools import partial
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any, get_args

import msgspec

from bench.decks.loading import shipped_decks
from bench.errors import Failure, UserError, unknown
from bench.files import digest, read_text
from bench.games.catalogue import GAMES
from bench.games.dialogue import text_opening
from bench.games.game import Game
from bench.games.hunt import Hunt
from bench.games.table import STRATEGIES
from bench.inference.dispatch.requests import ContextFull
from bench.languages.language import ENGLISH, load_language
from bench.prompts import PromptError, check_template
from bench.records import Outcome, Rules, Turn


class GameError(UserError):
    """A mistake in the game's own code, which ends the run."""


class _Decks(msgspec.Struct):
    cards: dict[str, str]
    decks: list[str]


def is_game_file(name: str) -> bool:
    return name.lower().endswith(".py")


def find_game(name: str) -> Game:
    """A shipped game, a Python file, or a module that can be imported."""
    if name.strip().casefold() in GAMES:
        return GAMES[name.strip().casefold()]
    spec = None
    if is_game_file(name):
        spec = spec_from_file_location("guessbench_game", Path(name).expanduser().absolute())
    elif all(part.isidentifier() for part in name.split(".")):
        with _blaming(Path(name)), suppress(ModuleNotFoundError, ValueError):
            spec = find_spec(name)
    if not (spec and spec.origin and is_game_file(spec.origin)):
        raise unknown("game", name, [*GAMES, "or a Python file or module that defines GAME"])
    path = Path(spec.origin)
    source = read_text(path)
    beside = _with_neighbours(path.parent) if is_game_file(name) else nullcontext(list[str]())
    with _blaming(path), beside as neighbours:
        game = _execute(spec, source, path).get("GAME")
        if not isinstance(game, Game):
            raise GameError(f"{path} defines no game. It needs GAME = bench.Game(...).")
        _check_declaration(game, path)
    hooks = {key: getattr(game, key) for key in ("prompts", "opening", "max_turns", "par")}
    return replace(
        game,
        play=partial(_play, game, path),
        decks=tuple(d if d in shipped_decks() else str(path.parent / d) for d in game.decks),
        code=digest([source, *neighbours]),
        **{key: _blaming(path)(hook) for key, hook in hooks.items() if callable(hook)},
    )


def _execute(spec: ModuleSpec, source: str, path: Path) -> dict[str, Any]:
    """Afresh, so that what runs is what was hashed."""
    module = module_from_spec(spec)
    sys.modules.setdefault(spec.name, module)  # dataclasses look for it
    with redirect_stdout(sys.stderr):
        exec(compile(source, path, "exec"), vars(module))
    return vars(module)


@contextmanager
def _with_neighbours(folder: Path) -> Iterator[list[str]]:
    """Let a file import its own neighbours, and not another game's. Collects their sources."""
    files = [*folder.glob("*.py"), *(each.parent for each in folder.glob("*/__init__.py"))]
    names = {file.stem for file in files} - {"bench", "__main__", *sys.stdlib_module_names}

    def take_out() -> dict[str, ModuleType]:
        found = [name for name in sys.modules if name.partition(".")[0] in names]
        return {name: sys.modules.pop(name) for name in sorted(found)}

    others, sources = take_out(), list[str]()
    sys.path.insert(0, str(folder))
    try:
        yield sources
    finally:
        sys.path.remove(str(folder))
        origins = (Path(module.__file__ or "") for module in take_out().values())
        sources += [read_text(origin) for origin in origins if is_game_file(origin.name)]
        sys.modules.update(others)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    """What the game's own code raises is for its author to mend, at the line that is named."""
    try:
        yield
    except (Exception, SystemExit) as error:
        if isinstance(error, UserError | Failure | ContextFull) and type(error) is not PromptError:
            raise
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        raise GameError(f"{path}{''.join(lines[-1:])}: {type(error).__name__}: {error}") from error


def _check_declaration(game: Game, path: Path) -> None:
    msgspec.convert(vars(game.rules), Rules)
    msgspec.convert({"cards": game.cards, "decks": game.decks}, _Decks)
    prompts = msgspec.convert(game.standard_prompts(load_language(ENGLISH)), dict[str, str])
    problems = {
        "its name is 1 to 40 small letters, digits and hyphens": not re.fullmatch(
            r"[a-z0-9][a-z0-9-]{0,39}", game.name
        ),
        f"{game.name} is the name of a shipped game": game.name in GAMES,
        f"{game.title} is the title of a shipped game": game.title
        in (g.title for g in GAMES.values()),
        "deck_sizes is a range, such as range(2, 100)": not (
            isinstance(game.deck_sizes, range) and game.deck_sizes
        ),
        "it needs a prompt named opening": game.opening is text_opening
        and "opening" not in prompts,
        "a board needs vision=True": game.board and not game.vision,
        f"its strategies are basic, and any of {', '.join(STRATEGIES[1:])}": not (
            {"basic"} <= set(game.strategies) <= set(STRATEGIES)
        ),
        "its prompts and figures have names of letters, digits and _": not all(
            re.fullmatch(r"\w+", name, re.ASCII) for name in (*prompts, *game.figures)
        ),
    }
    for problem in (problem for problem, is_there in problems.items() if is_there):
        raise GameError(f"{path}: {problem}.")
    for name, template in prompts.items():
        check_template(template, template, f"{path}: the prompt {name}")


async def _play(game: Game, path: Path, hunt: Hunt) -> Outcome:
    """A record that could not be read again would spoil the whole run."""
    try:
        with _blaming(path):
            outcome = await game.play(hunt)
    except ContextFull:
        _check_record(game, path, hunt, "out_of_turns")
        raise
    _check_record(game, path, hunt, outcome)
    return outcome


def _check_record(game: Game, path: Path, hunt: Hunt, outcome: object) -> None:
    if outcome not in get_args(Outcome):
        choices = ", ".join(get_args(Outcome))
        raise GameError(f"{path}: play returned {outcome!r}, and not one of {choices}.")
    if len(hunt.turns) < max(1, hunt.moves - (outcome == "out_of_turns")):
        raise GameError(f"{path}: play has to append a turn to hunt.turns for each move.")
    names = {card.name for card in hunt.round.cards} if game.board else None
    with _blaming(path):
        for turn in msgspec.json.decode(msgspec.json.encode(hunt.turns), type=list[Turn]):
            if turn.board is not None and not (names and names.issuperset(turn.board)):
                raise ValueError("a turn's board needs board=True, and holds cards' names")
        for name, value in hunt.figures.items():
            if name not in game.figures or not math.isfinite(value):
                raise ValueError(f"the figure {name!r} is not declared, or not finite")
            hunt.figures[name] = float(value)
