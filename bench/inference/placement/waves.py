"""Taking turns on GPUs that cannot hold every model at once."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

# Passes of the event loop in which a reply reaches its game and becomes the next request.
_SETTLING = 16


class Waves:
    """One wave is awake at a time, until no game has anything more to ask of it.

    Every waiting game is served at once, so the number of swaps follows the number of turns in a
    game and not the number of games.
    """

    def __init__(self, put_to_sleep: Callable[[int], Awaitable[None]]) -> None:
        self.swaps = 0
        self._put_to_sleep = put_to_sleep
        self._awake: int | None = None
        self._wanting: Counter[int] = Counter()
        self._calls: dict[int, asyncio.Event] = {}
        self._swapping: asyncio.Task[None] | None = None

    @asynccontextmanager
    async def turn(self, wave: int) -> AsyncIterator[None]:
        self._wanting[wave] += 1
        try:
            if wave != self._awake:
                call = self._calls.setdefault(wave, asyncio.Event())
                self._consider()
                await call.wait()
            yield
        finally:
            self._wanting[wave] -= 1
            self._consider()

    def _busy(self) -> bool:
        return self._awake is not None and self._wanting[self._awake] > 0

    def _consider(self) -> None:
        if self._calls and not self._busy() and not self._swapping:
            self._swapping = asyncio.create_task(self._swap())

    async def _swap(self) -> None:
        for _ in range(_SETTLING):
            await asyncio.sleep(0)
        if not self._busy():
            leaving, self._awake = self._awake, None
            if leaving is not None:
                await self._put_to_sleep(leaving)
                self.swaps += 1
            self._awake = next(iter(self._calls))  # the one that has waited longest
            self._calls.pop(self._awake).set()
        self._swapping = None
        self._consider()
