"""guessbench: open-weight models play guessing games on your own GPUs."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bench.api import compare as compare
    from bench.api import run as run
    from bench.errors import Failure as Failure
    from bench.errors import UserError as UserError
    from bench.games.dialogue import Dialogue as Dialogue
    from bench.games.game import Game as Game
    from bench.games.hunt import Hunt as Hunt
    from bench.games.hunt import outcome_of as outcome_of
    from bench.games.hunt import settle as settle
    from bench.records import Outcome as Outcome
    from bench.records import Turn as Turn
    from bench.runs.single_game import play_game as play_game

_HOMES = {
    "run": "api",
    "compare": "api",
    "play_game": "runs.single_game",
    "Failure": "errors",
    "UserError": "errors",
    # For writing a game.
    "Game": "games.game",
    "Hunt": "games.hunt",
    "Dialogue": "games.dialogue",
    "settle": "games.hunt",
    "outcome_of": "games.hunt",
    "Turn": "records",
    "Outcome": "records",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    """Import on first use, so that `--help` starts at once."""
    if name not in _HOMES:
        raise AttributeError(f"module 'bench' has no attribute {name!r}")
    return getattr(import_module(f"bench.{_HOMES[name]}"), name)
