"""The one path from games to an engine: merge, look up, queue by prefix, keep the engine full."""

import asyncio
import hashlib
from collections import deque
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from typing import Any

import msgspec

from bench.cache import Cache
from bench.errors import UserError
from bench.inference.dispatch.engine import Engine
from bench.inference.dispatch.replies import end_at_stop, read_word, split_reasoning
from bench.inference.dispatch.requests import (
    THINKING_TOKENS,
    TRIAL_QUESTION,
    AnyRequest,
    Choose,
    Chosen,
    ContextFull,
    Message,
    Request,
    Said,
    Say,
    prefix_of,
)
from bench.inference.models.spec import ModelSpec

TEXT_VERDICT_TOKENS = 30
_REMEMBERED = 50_000
_KEY_VERSION = 3  # raise it when a request comes to mean something else

_Job = tuple[Request, bytes, "asyncio.Future[Any]"]


class Model:
    """`say` and `choose` for one model. No request reaches its engine twice.

    Both return a future that equal requests share. So start several and then await each, and
    cancel a waiting task only to end them all.
    """

    def __init__(
        self,
        spec: ModelSpec,
        engine: Engine,
        cache: Cache,
        turn: Callable[[], AbstractAsyncContextManager[object]] = nullcontext,
    ) -> None:
        self.spec, self.label, self.engine = spec, spec.label, engine
        self.identity = spec.identity
        self.always_thinks = spec.always_thinks
        self._system = spec.card.system
        self.sent = 0
        self.cache, self._turn = cache, turn
        who = (_KEY_VERSION, self.identity, engine.identity)
        self.salt = msgspec.json.encode(who, order="deterministic")  # of its keys in the cache
        self._pending: dict[bytes, asyncio.Future[Any]] = {}
        self._answered: dict[Request, asyncio.Future[Any]] = {}
        self._queues: dict[str, deque[_Job]] = {}
        self._prefixes: deque[str] = deque()
        self._workers: set[asyncio.Task[None]] = set()
        self._working = 0

    def say(self, request: Say) -> "asyncio.Future[Said]":
        request = self._with_system(request)
        # A seed changes nothing at temperature 0, so there it must not keep requests apart.
        return self._submit(request if request.temperature else request._replace(seed=0))

    def choose(self, request: Choose) -> "asyncio.Future[Chosen]":
        request = self._with_system(request)
        return self._answered.get(request) or self._submit(request)

    async def close(self) -> None:
        for waiting in (*self._workers, *self._pending.values()):
            waiting.cancel()
        await asyncio.gather(*self._workers, return_exceptions=True)

    def _with_system(self, request: AnyRequest) -> AnyRequest:
        return request._replace(system=self._system) if self._system else request

    def _submit(self, request: Request) -> "asyncio.Future[Any]":
        content = msgspec.json.encode(request._replace(picture=None, group=""))
        picture = request.picture.digest.encode() if request.picture else b""
        key = hashlib.sha256(self.salt + content + picture).digest()
        if future := self._pending.get(key):
            return future
        future = asyncio.get_running_loop().create_future()
        if stored := self.cache.get(key):
            shape = Said if isinstance(request, Say) else Chosen
            with suppress(ValueError, TypeError):  # a damaged reply is asked for again
                self._finish(request, future, msgspec.json.decode(stored, type=shape))
                return future
        self._pending[key] = future
        prefix = prefix_of(request)
        if prefix not in self._queues:
            self._queues[prefix] = deque()
            self._prefixes.append(prefix)
        self._queues[prefix].append((request, key, future))
        if self._working < self.engine.capacity:
            self._working += 1
            worker = asyncio.create_task(self._work())
            self._workers.add(worker)
            worker.add_done_callback(self._workers.discard)
        return future

    def _finish(self, request: Request, future: "asyncio.Future[Any]", reply: object) -> None:
        if future.cancelled():
            return
        future.set_result(reply)
        # Verdicts are asked for again and again; whole dialogues are not worth the memory.
        if isinstance(request, Choose):
            if len(self._answered) >= _REMEMBERED:
                self._answered.clear()
            self._answered[request] = future

    async def _work(self) -> None:
        async with self._turn():
            while self._prefixes:
                queue = self._queues[self._prefixes[0]]
                request, key, future = queue.popleft()
                if not queue:
                    del self._queues[self._prefixes.popleft()]
                try:
                    reply = await self._ask(request)
                    self.sent += 1
                    self.cache.put(key, msgspec.json.encode(reply))
                    self._finish(request, future, reply)
                except Exception as error:
                    if not future.cancelled():
                        future.set_exception(error)
                        future.exception()  # its game may have ended on an earlier failure
                del self._pending[key]
            self._working -= 1

    async def _ask(self, request: Request) -> Said | Chosen:
        if isinstance(request, Say):
            return await self._say(request)
        chosen = None if self.always_thinks else await self.engine.choose(self.spec, request)
        if chosen and chosen.word:
            return chosen
        # A model that abstains may only open in another way, such as "**", "YES" or a box token.
        budget = THINKING_TOKENS if self.always_thinks else TEXT_VERDICT_TOKENS
        in_words = Say(request.messages, request.picture, budget, request.temperature)
        in_words = in_words._replace(
            group=request.group, thinking_tokens=THINKING_TOKENS, system=request.system
        )
        return read_word((await self._say(in_words)).text, request)

    async def _say(self, request: Say) -> Said:
        constrained = request.pattern or request.schema
        thinking = (request.thinking or self.always_thinks) and not constrained
        # A stop string must not end the reasoning, so there it is applied afterwards.
        unstopped = request._replace(stop=(), thinking=thinking or request.thinking)
        given = await self.engine.say(self.spec, unstopped if thinking else request)
        said = split_reasoning(given, thinking)
        is_stopped = request.stop and said.reasoning
        if not (said.text or thinking or constrained) and (said.cut_off or is_stopped):
            # It reasons although it was told not to, so it gets the room of a model that thinks.
            budget = max(request.max_tokens, request.thinking_tokens)
            if budget > request.max_tokens or not said.cut_off:
                with suppress(ContextFull):
                    given = await self.engine.say(self.spec, unstopped._replace(max_tokens=budget))
                    said = split_reasoning(given, thinking=False)
        if given.reasoning and not (given.text or given.cut_off or thinking):
            await self._check_parser()
        said = end_at_stop(said, request.stop)
        if said.cut_off and said.context:
            raise ContextFull(f"the server ended the reply at its context of {said.context} tokens")
        return said

    async def _check_parser(self) -> None:
        """A reply of reasoning alone is the model's own doing only if it can give any other."""
        trial = Say((Message("user", TRIAL_QUESTION),), max_tokens=512)
        given = await self.engine.say(self.spec, trial)
        if not (given.text or given.cut_off):
            raise UserError(
                f"The server of {self.label} gives its whole reply as reasoning, which is never "
                "played. Start it without its reasoning parser, or with one that fits the model."
            )
