"""Calling async code from plain code, in a script or inside a notebook's running event loop."""

import asyncio
import gc
import os
import threading
from collections.abc import Coroutine, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import uvloop

T = TypeVar("T")

_SECONDS_TO_CLEAN_UP = 5


def wait_for(work: Coroutine[Any, Any, T]) -> T:
    """Run `work` on our own loop. Ctrl-C lets it clean up, and a second one does not wait."""
    ended = threading.Event()

    async def watched() -> T:
        try:
            return await work
        finally:
            ended.set()

    future = asyncio.run_coroutine_threadsafe(watched(), _loop())
    try:
        return future.result()
    except KeyboardInterrupt:
        future.cancel()
        ended.wait(_SECONDS_TO_CLEAN_UP)
        raise


async def together(works: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Run them all. The first error stops the rest, and is raised as itself."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(work) for work in works]
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return [task.result() for task in tasks]


@contextmanager
def many_waiting() -> Iterator[None]:
    """Thousands of waiting tasks are all alive, and looking them over took up to half our time."""
    thresholds = gc.get_threshold()
    gc.set_threshold(100_000, *thresholds[1:])
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = uvloop.new_event_loop()
    threading.Thread(target=loop.run_forever, name="guessbench", daemon=True).start()
    return loop


os.register_at_fork(after_in_child=_loop.cache_clear)  # a child has the loop, but not its thread
