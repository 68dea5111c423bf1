"""guessbench: open-weight models play guessing games on your own GPUs."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bench.api import run
    from bench.errors import Failure, UserError
    from bench.runs.single_game import play_game

__all__ = ["Failure", "UserError", "play_game", "run"]

_HOMES = {"run": "api", "play_game": "runs.single_game", "Failure": "errors", "UserError": "errors"}


def __getattr__(name: str) -> object:
    """Import on first use, so that `--help` starts at once."""
    if name not in _HOMES:
        raise AttributeError(f"module 'bench' has no attribute {name!r}")
    return getattr(import_module(f"bench.{_HOMES[name]}"), name)
