"""Standard chat requests, for any OpenAI-compatible server."""

import base64
import json
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

import msgspec

from bench.errors import UserError
from bench.inference.dispatch.requests import Choose, Chosen, Picture, Request, Said, Say
from bench.inference.engines.completions import Body, Completions
from bench.inference.models.providers import Provider
from bench.inference.models.spec import ModelSpec

PENALTIES = ("frequency_penalty", "presence_penalty")


class ChatEngine:
    """A server that gives only text: Ollama, llama.cpp, a hosted API."""

    def __init__(
        self,
        completions: Completions,
        name: str,
        capacity: int,
        provider: Provider | None = None,
        leave_out: Collection[str] = (),
    ) -> None:
        self.identity, self.capacity = "chat", capacity
        self.completions, self.name, self.provider = completions, name, provider
        self._leave_out = provider.rejects if provider else leave_out

    async def say(self, model: ModelSpec, request: Say) -> Said:
        request = await self.place_system(request)
        said = await self.completions.say(self.body(model, request), request)
        if not request.pattern:
            return said
        # LM Studio takes constrained JSON for the reasoning of a model that thinks.
        text = said.text or said.reasoning
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            text = str(json.loads(text, strict=False)["move"])
        said = replace(said, text=text, reasoning=said.reasoning if said.text else "")
        return held_to(request.pattern, said, model.label, "response_format")

    async def choose(self, model: ModelSpec, request: Choose) -> Chosen | None:
        return None

    async def close(self) -> None:
        await self.completions.endpoint.aclose()

    async def place_system(self, request: Say) -> Say:
        return (
            request
            if self.provider
            else await self.completions.system_role.place(self.name, request)
        )

    def body(self, model: ModelSpec, request: Say) -> Body:
        body = chat_body(self.name, request, request.max_tokens, request.temperature, request.seed)
        if request.schema or request.pattern:
            schema = json.loads(request.schema) if request.schema else _holding(request.pattern)
            form = {"name": "reply", "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": form}
        body = {key: body[key] for key in body if key not in self._leave_out}
        if self.provider:
            body[self.provider.budget_field] = body.pop("max_tokens")
            return body | self.provider.extra
        # llama.cpp and SGLang heed the template's switch; Ollama and OpenRouter only the effort.
        body["chat_template_kwargs"] = model.chat_options(request.thinking)
        body["reasoning_effort"] = "medium" if request.thinking else "none"
        return body


def chat_body(name: str, request: Request, max_tokens: int, temperature: float, seed: int) -> Body:
    messages: list[dict[str, Any]] = [
        {"role": role, "content": text} for role, text in request.messages
    ]
    if request.picture:
        words = {"type": "text", "text": messages[0]["content"]}
        messages[0]["content"] = [_picture_part(request.picture), words]
    if request.system:
        messages.insert(0, {"role": "system", "content": request.system})
    # All of it is sent, so that no model's own defaults leak in.
    return {
        "model": name,
        "messages": messages,
        "max_tokens": max_tokens,
        "temperature": temperature,
        "top_p": 1.0,
        **dict.fromkeys(PENALTIES, 0.0),
        "seed": seed,
    }


def held_to(pattern: str, said: Said, label: str, field: str) -> Said:
    """The reply, if it keeps to its constraint. Servers accept fields that they do not know."""
    if said.cut_off:  # there is no telling, so none of it is a move
        return replace(said, text="", reasoning=said.reasoning + said.text)
    if not any(re.fullmatch(pattern, text) for text in (said.text, said.text.strip())):
        raise UserError(
            f"The server of {label} ignores {field} (it wrote {said.text[:60]!r}), so it cannot "
            "play guided moves. Use --moves free."
        )
    return said


@lru_cache(maxsize=256)
def _picture_part(picture: Picture) -> msgspec.Raw:
    start = b'{"type":"image_url","image_url":{"url":"data:image/jpeg;base64,'
    return msgspec.Raw(b"".join((start, base64.b64encode(picture.jpeg()), b'"}}')))


def _holding(pattern: str | None) -> dict[str, Any]:
    """A standard request can constrain only JSON, so a pattern travels inside an object."""
    return {
        "type": "object",
        "properties": {"move": {"type": "string", "pattern": f"^({pattern})$"}},
        "required": ["move"],
        "additionalProperties": False,
    }
