"""What the dispatcher needs of an engine."""

from typing import Protocol

from bench.inference.dispatch.requests import Choose, Chosen, Said, Say
from bench.inference.models.spec import ModelSpec


class Engine(Protocol):
    """Serves one loaded model and its adapters. It loads on the first request."""

    @property
    def identity(self) -> str:
        """The engine's part of the cache key."""

    @property
    def capacity(self) -> int:
        """How many requests keep it busy."""

    async def say(self, model: ModelSpec, request: Say) -> Said: ...

    async def choose(self, model: ModelSpec, request: Choose) -> Chosen | None:
        """None if the engine gives only text."""

    async def close(self) -> None: ...
