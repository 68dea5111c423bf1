"""The event loop's side of the in-process engine. Torch is imported only when weights load."""

import asyncio
import os
import platform
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from importlib import metadata
from typing import TYPE_CHECKING, Any

from bench.errors import Failure, UserError
from bench.inference.dispatch.requests import Choose, Chosen, Request, Said, Say
from bench.inference.models.spec import ModelSpec

if TYPE_CHECKING:
    from bench.inference.engines.local.batches import Batcher

# Models share the processor, so they take turns on one thread, and their batches fill meanwhile.
_THREAD = ThreadPoolExecutor(1, thread_name_prefix="transformers")
# Where the advice of transformers is not for our users.
_CAUSES = {
    "trust_remote_code": "it needs its own code, which is never run. Serve it, as NAME@URL.",
    "ignore_mismatched_sizes": "its weights do not have the sizes in its config.json.",
}


class LocalEngine:
    def __init__(
        self, host: ModelSpec, context: int, gpu: bool, download: Callable[[], Awaitable[None]]
    ) -> None:
        versions = " ".join(metadata.version(name) for name in ("transformers", "torch"))
        self.identity = f"transformers {versions} {'cuda' if gpu else platform.machine()}"
        self.capacity = host.card.concurrency or (1024 if gpu else 256)
        self._host, self._context, self._download = host, context, download
        self._batcher: Batcher | None = None
        self._cannot_load: Exception | None = None
        self._waiting: list[tuple[ModelSpec, Request, asyncio.Future[Any]]] = []
        self._serving: asyncio.Task[None] | None = None
        self._closing = threading.Event()

    async def say(self, model: ModelSpec, request: Say) -> Said:
        said: Said = await self._submit(model, request)
        return said

    async def choose(self, model: ModelSpec, request: Choose) -> Chosen | None:
        chosen: Chosen = await self._submit(model, request)
        return chosen

    async def close(self) -> None:
        self._closing.set()
        if self._serving:
            self._serving.cancel()
        batcher, self._batcher = self._batcher, None
        if batcher:
            with suppress(RuntimeError):  # at exit, the thread has already gone
                await asyncio.wrap_future(_THREAD.submit(batcher.close))

    def _submit(self, model: ModelSpec, request: Request) -> "asyncio.Future[Any]":
        future = asyncio.get_running_loop().create_future()
        self._waiting.append((model, request, future))
        if not self._serving or self._serving.done():
            self._serving = asyncio.create_task(self._serve())
        return future

    async def _serve(self) -> None:
        loop = asyncio.get_running_loop()
        while self._waiting:
            try:
                await self._download()
                await loop.run_in_executor(_THREAD, self._run, loop)
            except Exception as error:
                jobs, self._waiting = self._waiting, []
                for _, _, future in jobs:
                    _settle(future, error)

    def _run(self, loop: asyncio.AbstractEventLoop) -> None:
        """On the thread: answer everything that is waiting when its turn comes."""
        # Read when torch is imported. Its threads otherwise spin for milliseconds after each step,
        # and slow everything severalfold as soon as another program wants a core.
        os.environ.setdefault("GOMP_SPINCOUNT", "30000")
        from bench.inference.engines.local.batches import Queued
        from bench.inference.engines.local.loading import leaving_no_trace

        def tell(future: "asyncio.Future[Any]", reply: object) -> None:
            loop.call_soon_threadsafe(_settle, future, reply)

        with leaving_no_trace():
            batcher, taken = self._batcher or self._load(), self._waiting[:]
            batcher.answer([Queued(model, asked, partial(tell, to)) for model, asked, to in taken])
        del self._waiting[: len(taken)]

    def _load(self) -> "Batcher":
        from bench.inference.engines.local.batches import Batcher
        from bench.inference.engines.local.loading import load

        if not self._cannot_load:
            try:
                self._batcher = Batcher(load(self._host), self._context, self._closing)
                return self._batcher
            except Exception as error:  # transformers has no one type for a model it cannot load
                cause = " ".join(str(error).split())[:600]
                cause = next((ours for word, ours in _CAUSES.items() if word in cause), cause)
                kind = Failure if "out of memory" in cause else UserError
                self._cannot_load = kind(f"transformers cannot load {self._host.label}: {cause}")
        raise self._cannot_load


def _settle(future: "asyncio.Future[Any]", reply: object) -> None:
    if future.done():
        return
    if isinstance(reply, Exception):
        future.set_exception(reply)
    else:
        future.set_result(reply)
