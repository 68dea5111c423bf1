"""Whether a server's chat template has a system role. Some reject one, and some drop it."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from bench.errors import Failure
from bench.inference.dispatch.requests import TRIAL_QUESTION, AnyRequest, without_system_role

# A model's name, messages, and how often to try -> the prompt's tokens, or 0 if none are counted.
_Count = Callable[[str, list[dict[str, Any]], int | None], Awaitable[int]]
_MORE = " Keep your replies short, and to the point."
_TRIES = 3


class SystemRole:
    def __init__(self, count: _Count) -> None:
        self._count = count
        self._exists: bool | None = None
        self._asking = asyncio.Lock()

    async def place(self, name: str, request: AnyRequest) -> AnyRequest:
        """The request, with its system prompt where the model will see it."""
        if request.system and self._exists is None:
            async with self._asking:
                if self._exists is None:
                    self._exists = await self._find_out(name, request.system)
        return without_system_role(request) if request.system and not self._exists else request

    async def _find_out(self, name: str, system: str) -> bool:
        async def count(system: str, user: str = TRIAL_QUESTION, tries: int | None = None) -> int:
            texts = {"system": system, "user": user}
            messages = [{"role": role, "content": text} for role, text in texts.items() if text]
            return await self._count(name, messages, tries)

        try:
            tokens = await count(system, tries=_TRIES)
        except Failure:
            await count("")  # if this fails too, the role was not the cause
            try:
                tokens = await count(system, tries=_TRIES)
            except Failure:
                return False
        if not tokens or await count(system + _MORE) != tokens:
            return True
        # More words there changed nothing. That tells only if the server counts words elsewhere.
        return await count(system, TRIAL_QUESTION + _MORE) == tokens
