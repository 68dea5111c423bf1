"""A game from outside the package. Only a flag or a suite can name one, and never a manifest."""

import hashlib
import math
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any, get_args

import msgspec

from bench.decks.loading import shipped_decks
from bench.errors import Failure, UserError, unknown
from bench.files import read_text
from bench.games.catalogue import GAMES
from bench.games.dialogue import text_opening
from bench.games.game import Game
from bench.games.hunt import Hunt
from bench.games.table import STRATEGIES
from bench.inference.dispatch.requests import ContextFull
from bench.languages.language import ENGLISH, load_language
from bench.prompts import check_template
from bench.records import Outcome, Rules, Turn


class GameError(UserError):
    """A mistake in the game's own code, which ends the run."""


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
    with _blaming(path):
        game = _execute(spec, source, path).get("GAME")
        if not isinstance(game, Game):
            raise GameError(f"{path} defines no game. It needs GAME = bench.Game(...).")
        _check_declaration(game, path)
    hooks = {key: getattr(game, key) for key in ("prompts", "opening", "max_turns", "par")}
    return replace(
        game,
        play=partial(_play, game, path),
        decks=tuple(d if d in shipped_decks() else str(path.parent / d) for d in game.decks),
        code=hashlib.sha256(source.encode()).hexdigest(),
        **{key: _blaming(path)(hook) for key, hook in hooks.items() if callable(hook)},
    )


def _execute(spec: ModuleSpec, source: str, path: Path) -> dict[str, Any]:
    """Afresh, so that what runs is what was hashed. A file can import its neighbours."""
    module, paths = module_from_spec(spec), list(sys.path)
    sys.modules.setdefault(spec.name, module)  # dataclasses look for it
    sys.path.append(str(path.parent))
    try:
        exec(compile(source, path, "exec"), vars(module))
    finally:
        sys.path[:] = paths
    return vars(module)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    """What the game's own code raises is for its author to mend, at the line that is named."""
    try:
        yield
    except (UserError, Failure, ContextFull):
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        raise GameError(f"{path}{''.join(lines[-1:])}: {type(error).__name__}: {error}") from error


def _check_declaration(game: Game, path: Path) -> None:
    msgspec.convert(vars(game.rules), Rules)
    msgspec.convert(game.cards, dict[str, str])
    msgspec.convert(game.decks, list[str])
    prompts = msgspec.convert(game.standard_prompts(load_language(ENGLISH)), dict[str, str])
    problems = {
        "its name is 1 to 40 small letters, digits and hyphens": not re.fullmatch(
            r"[a-z0-9][a-z0-9-]{0,39}", game.name
        ),
        f"{game.name} is the name of a shipped game": game.name in GAMES,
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
