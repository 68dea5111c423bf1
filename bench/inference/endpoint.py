"""JSON over HTTP, tried again wherever that can help."""

import asyncio
import random
import re
import resource
import time
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import aiohttp
import msgspec

from bench.errors import Failure, UserError
from bench.inference.requests import ContextFull

_ATTEMPTS = {"busy": 20, "broken": 10, "stalled": 4}
_FIRST_PAUSE, _LONGEST_PAUSE, _LONGEST_ASKED_PAUSE = 0.05, 8.0, 120.0
_SECONDS_DOWN = 30.0
_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|maximum model length|too long|max_model_len|token count", re.I
)


class Rejected(Failure):
    """The server understood the request and will never accept it."""


class Down(Failure):
    """The server has stopped answering anyone."""


class Endpoint:
    def __init__(
        self,
        url: str,
        key: str | None,
        timeout: float,
        *,
        proxied: bool = False,
        alive: Callable[[], bool] = lambda: True,
    ) -> None:
        _allow_many_connections()
        self.url = url
        self._key, self._alive = key, alive
        self._last_answer = 0.0
        self._down_until, self._why_down = 0.0, ""
        self._session = aiohttp.ClientSession(
            # Below vLLM's own 5 seconds, so that it seldom closes a connection under a request.
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=4),
            timeout=aiohttp.ClientTimeout(total=timeout, sock_connect=30),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"Content-Type": "application/json"}
            | ({"Authorization": f"Bearer {key}"} if key else {}),
            trust_env=proxied,
        )

    async def call(
        self,
        path: str,
        body: object = None,
        read: Callable[[Any], Any] = lambda reply: reply,
        headers: Mapping[str, str] | None = None,
    ) -> Any:
        """POST `body`, or GET if there is none. A reply that `read` cannot use is tried again."""
        began = time.monotonic()
        if began < self._down_until:
            raise Down(self._why_down)
        data = None if body is None else msgspec.json.encode(body)
        tries: Counter[str] | None = None
        while True:
            asked_pause = 0.0
            try:
                async with self._session.request(
                    "GET" if data is None else "POST",
                    self.url + path,
                    data=data,
                    headers=headers,
                    allow_redirects=False,  # neither the key nor the prompt goes anywhere else
                ) as response:
                    content = await response.read()
            except TimeoutError:
                kind, problem = "stalled", "no answer in time"
            except aiohttp.ClientError as error:
                kind, problem = "broken", self._brief(str(error) or type(error).__name__)
                if isinstance(error, aiohttp.ClientConnectorError) and not self._last_answer:
                    raise Down(f"Nothing answers at {self.url} ({error.strerror}).") from None
            else:
                if response.status == 200:
                    try:
                        reply = read(msgspec.json.decode(content or b"null"))
                    except (msgspec.DecodeError, LookupError, TypeError, AttributeError):
                        pass
                    else:
                        self._last_answer = time.monotonic()
                        return reply
                problem = f"HTTP {response.status}: {self._brief(content.decode(errors='replace'))}"
                self._raise_if_final(response.status, problem)
                kind = "busy" if response.status in (429, 529) else "broken"
                if (after := response.headers.get("Retry-After", "")).isdecimal():
                    asked_pause = min(float(after), _LONGEST_ASKED_PAUSE)
            tries = tries or Counter()
            tries[kind] += 1
            if tries[kind] >= _ATTEMPTS[kind] or not self._alive():
                raise self._give_up(f"{self.url} failed {tries.total()} times: {problem}", began)
            pause = min(_FIRST_PAUSE * 2 ** tries.total(), _LONGEST_PAUSE)
            await asyncio.sleep(max(asked_pause, random.uniform(pause / 2, pause)))

    async def close(self) -> None:
        await self._session.close()

    def _raise_if_final(self, status: int, problem: str) -> None:
        if status in (400, 413) and _TOO_LONG.search(problem):
            raise ContextFull(problem)
        if status in (401, 403):
            raise UserError(f"{self.url} wants another API key. {problem}")
        if status in (404, 405) or 300 <= status < 400:
            raise UserError(f"{self.url} has no such model or address. {problem}")
        if 400 <= status < 500 and status not in (408, 409, 429):
            raise Rejected(f"{self.url} rejected a request. {problem}")

    def _give_up(self, message: str, began: float) -> Failure:
        if self._last_answer > began and self._alive():
            return Failure(message)
        # Nobody else got an answer either: spare the queue the same long wait.
        self._down_until, self._why_down = time.monotonic() + _SECONDS_DOWN, message
        return Down(message)

    def _brief(self, text: str) -> str:
        """Fit for a message: short, on one line, and without the key, which servers may echo."""
        return " ".join((text.replace(self._key, "[key]") if self._key else text).split())[:400]


def _allow_many_connections() -> None:
    """Each request in flight is an open file, and the usual limit of 1,024 is soon reached."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 65_536)), hard))
