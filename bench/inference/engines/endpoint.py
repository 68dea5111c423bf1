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
from urllib.parse import quote, unquote

import aiohttp
import msgspec

from bench.errors import Failure, UserError
from bench.inference.dispatch.requests import ContextFull
from bench.inference.models.addresses import hidden_parts, shown
from bench.terminal import warn

_ATTEMPTS = {"busy": 20, "broken": 10, "stalled": 4}
_FIRST_PAUSE, _LONGEST_PAUSE, _LONGEST_ASKED_PAUSE = 0.05, 8.0, 120.0
_SECONDS_DOWN, _SECONDS_SILENT = 30.0, 60.0
_JITTER = random.Random()  # the caller's generator may be seeded

# A status does not tell these apart. A full context costs a player its game, so only what servers
# really say of one counts: any other words leave the game unplayed.
_TOO_LONG = re.compile(
    r"maximum context length|context.?(?:length|window).?exceeded|prompt is too long"
    r"|(?:exceeds?|longer than|greater than) [\w' ]{0,30}(?:context|model.len)"
    r"|context length of (?:only )?\d|n_keep|`inputs` (?:tokens|must have)|input token count",
    re.IGNORECASE,
)
_PASSING = re.compile(
    r"\bqueue|overloaded|\bbusy\b|timed? ?out|try again later|rate.?limit|per minute|unloaded"
    r"|is not (?:loaded|running)|crashed|cancell?ed|no healthy|context size has been exceeded",
    re.IGNORECASE,
)
_FLAGGED = re.compile(r"moderation|flagged", re.IGNORECASE)
_BLIND = re.compile(r"image input|multimodal", re.IGNORECASE)


class Rejected(Failure):
    """The server understood the request and will never accept it."""


class Down(Failure):
    """The server has stopped answering anyone."""


class Unreachable(Down):
    """Nothing has ever answered at this address."""


class NoReply(ValueError):
    """What came with HTTP 200 is not the model's reply, so it is asked for again."""


class Endpoint:
    def __init__(
        self,
        url: str,
        key: str | None,
        timeout: float,
        *,
        proxied: bool = False,
        alive: Callable[[], bool] = lambda: True,
        about_keys: str = "",
    ) -> None:
        _allow_many_connections()
        self._url, self._alive, self._about_keys = url, alive, about_keys
        self._secrets = {
            spelling: mask
            for secret, mask in (({key: "[key]"} if key else {}) | hidden_parts(url)).items()
            for plain in (secret, unquote(secret))
            for spelling in (plain, quote(plain, safe=""), plain.replace("/", "\\/"))
        }
        self._timeout = timeout
        self._last_answer = 0.0
        self._down_until, self._why_down = 0.0, ""
        self._waiting, self._last_problem = 0, ""
        self._watch: asyncio.Task[None] | None = None
        self._session = aiohttp.ClientSession(
            # Below vLLM's own 5 seconds, so that it seldom closes a connection under a request.
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=4),
            timeout=aiohttp.ClientTimeout(total=timeout, sock_connect=30),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"Content-Type": "application/json"}
            | ({"Authorization": f"Bearer {key}"} if key else {}),
            trust_env=proxied,
        )

    def __str__(self) -> str:
        return shown(self._url)

    async def call(
        self,
        path: str,
        body: object = None,
        read: Callable[[Any], Any] = lambda reply: reply,
        headers: Mapping[str, str] | None = None,
        tries: int | None = None,
    ) -> Any:
        """POST `body`, or GET if there is none. A reply that `read` cannot use is tried again.

        `tries` is for what a server need not have: its failure then says nothing about the rest.
        """
        began = time.monotonic()
        if began < self._down_until:
            raise Down(self._why_down)
        data = None if body is None else msgspec.json.encode(body)
        failed: Counter[str] | None = None
        self._waiting += 1
        self._watch = self._watch or asyncio.create_task(self._warn_of_silence())
        try:
            while True:
                try:
                    return await self._request(path, data, read, headers)
                except _Fault as fault:
                    kind, self._last_problem, asked_pause = fault.args
                failed = failed or Counter()
                failed[kind] += 1
                message = f"{self} failed {failed.total()} times: {self._last_problem}"
                if tries and (failed.total() >= tries or kind == "stalled"):
                    raise Failure(message)
                if failed[kind] >= _ATTEMPTS[kind] or not self._alive():
                    # A server that hangs may still have answered others just after this was sent.
                    grace = self._timeout if kind == "stalled" else 0
                    raise self._give_up(message, began + grace)
                pause = min(_FIRST_PAUSE * 2 ** failed.total(), _LONGEST_PAUSE)
                await asyncio.sleep(max(asked_pause, _JITTER.uniform(pause / 2, pause)))
        finally:
            self._waiting -= 1

    async def aclose(self) -> None:
        if self._watch:
            self._watch.cancel()
        await self._session.close()

    def brief(self, text: str) -> str:
        """Fit for a message: short, on one line, and without keys, which servers may echo."""
        for secret, mask in self._secrets.items():
            # A short part of a path is no key, and could be part of any word.
            text = text.replace(secret, mask) if len(secret) > 3 or mask == "[key]" else text
        return " ".join(text[:4000].split())[:400]

    async def _request(
        self,
        path: str,
        data: bytes | None,
        read: Callable[[Any], Any],
        headers: Mapping[str, str] | None,
    ) -> Any:
        try:
            async with self._session.request(
                "GET" if data is None else "POST",
                self._url + path,
                data=data,
                headers=headers,
                allow_redirects=False,  # neither the key nor the prompt goes anywhere else
            ) as response:
                content = await response.read()
        except TimeoutError:
            raise _Fault("stalled", "no answer in time", 0) from None
        except aiohttp.ClientError as error:
            if isinstance(error, aiohttp.ClientConnectorError) and not self._last_answer:
                raise Unreachable(f"Nothing answers at {self} ({error.strerror}).") from None
            raise _Fault("broken", self.brief(str(error) or type(error).__name__), 0) from None
        if response.status != 200:
            raise self._sorted(response, content.decode(errors="replace"))
        try:
            reply = read(msgspec.json.decode(content or b"null"))
        except UserError:
            raise
        except NoReply as error:
            raise _Fault("broken", self.brief(str(error)), 0) from None
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise self._sorted(response, content.decode(errors="replace")) from None
        self._last_answer, self._last_problem = time.monotonic(), ""
        return reply

    def _sorted(self, response: aiohttp.ClientResponse, text: str) -> Exception:
        """What a response that holds no reply means."""
        status, after = response.status, response.headers.get("Retry-After", "")
        problem, text = f"HTTP {status}: {self.brief(text)}", text[:2000]
        passing = status in (408, 409, 424, 425, 429, 499) or after or _PASSING.search(text)
        if status in (401, 403) and not after and not _FLAGGED.search(text):
            return UserError(f"{self} wants another API key. {problem}{self._about_keys}")
        if status in (404, 405) or 300 <= status < 400:
            return UserError(f"{self} has no such model or address (a URL ends in /v1). {problem}")
        if 400 <= status < 500 and not passing and _TOO_LONG.search(text):
            return ContextFull(problem)
        if (400 <= status < 500 and not passing) or (status == 500 and _BLIND.search(text)):
            return Rejected(f"{self} rejected a request. {problem}")
        pause = min(float(after), _LONGEST_ASKED_PAUSE) if after.isdecimal() else 0
        return _Fault("busy" if status in (429, 529) else "broken", problem, pause)

    def _give_up(self, message: str, since: float) -> Failure:
        if self._last_answer > since and self._alive():
            return Failure(message)
        # Nobody else got an answer either: spare the queue the same long wait.
        self._down_until, self._why_down = time.monotonic() + _SECONDS_DOWN, message
        return Down(message)

    async def _warn_of_silence(self) -> None:
        """Each warning waits twice as long as the last."""
        first = min(_SECONDS_SILENT, self._timeout)
        since, patience = time.monotonic(), first
        while True:
            await asyncio.sleep(first / 4)
            now = time.monotonic()
            if not self._waiting or self._last_answer > since:
                since, patience = self._last_answer if self._waiting else now, first
            elif now - since >= patience:
                last = f" (last: {self._last_problem})" if self._last_problem else ""
                warn(f"{self} has given no reply for {now - since:.0f} s{last}. Still trying.")
                patience *= 2


class _Fault(Exception):
    """One that another try may not meet: its kind, its words, and the pause that was asked for."""


def _allow_many_connections() -> None:
    """Each request in flight is an open file, and the usual limit of 1,024 is soon reached."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 65_536)), hard))
