"""Standard chat requests, for any OpenAI-compatible server."""

import base64
import json
import re
from dataclasses import replace
from functools import lru_cache
from typing import Any

import msgspec

from bench.errors import UserError
from bench.inference.endpoint import Endpoint
from bench.inference.models import ModelSpec
from bench.inference.providers import Provider
from bench.inference.requests import Choose, Chosen, Picture, Request, Said, Say

COMPLETIONS = "/chat/completions"


class ChatEngine:
    """A server that gives only text: Ollama, llama.cpp, a hosted API."""

    def __init__(
        self, endpoint: Endpoint, name: str, capacity: int, provider: Provider | None = None
    ) -> None:
        self.identity, self.capacity = "chat", capacity
        self._endpoint, self._name, self._provider = endpoint, name, provider

    async def say(self, model: ModelSpec, request: Say) -> Said:
        body = chat_body(self._name, request, request.max_tokens, request.temperature, request.seed)
        if request.schema or request.pattern:
            schema = json.loads(request.schema) if request.schema else _holding(request.pattern)
            form = {"name": "reply", "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": form}
        if provider := self._provider:
            body[provider.budget_field] = body.pop("max_tokens")
            body = {key: body[key] for key in body if key not in provider.rejects} | provider.extra
        elif request.thinking or model.card.thinking == "optional" or model.card.template_options:
            body["chat_template_kwargs"] = model.card.chat_options(request.thinking)
        said: Said = await self._endpoint.call(COMPLETIONS, body, read_said)
        return _unwrapped(said, request.pattern, model.label) if request.pattern else said

    async def choose(self, model: ModelSpec, request: Choose) -> Chosen | None:
        return None

    async def close(self) -> None:
        await self._endpoint.close()


def chat_body(
    name: str, request: Request, max_tokens: int, temperature: float, seed: int
) -> dict[str, Any]:
    messages: list[dict[str, Any]] = [
        {"role": role, "content": text} for role, text in request.messages
    ]
    if request.picture:
        words = {"type": "text", "text": messages[0]["content"]}
        messages[0]["content"] = [_picture_part(request.picture), words]
    # All of it is sent, so that no model's own defaults leak in.
    return {
        "model": name,
        "messages": messages,
        "max_tokens": max_tokens,
        "temperature": temperature,
        "top_p": 1.0,
        "frequency_penalty": 0.0,
        "presence_penalty": 0.0,
        "seed": seed,
    }


def read_said(reply: Any) -> Said:
    choice = reply["choices"][0]
    if choice.get("finish_reason") in ("abort", "error"):
        raise LookupError("the server dropped the request")
    message = choice["message"]
    return Said(
        text=str(message.get("content") or message.get("refusal") or ""),
        reasoning=str(message.get("reasoning") or message.get("reasoning_content") or ""),
        tokens=(reply.get("usage") or {}).get("completion_tokens") or 0,
        cut_off=choice.get("finish_reason") == "length",
    )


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


def _unwrapped(said: Said, pattern: str, label: str) -> Said:
    if said.cut_off:
        return replace(said, text="")
    try:
        move = json.loads(said.text, strict=False)["move"]
    except (ValueError, LookupError, TypeError):
        move = said.text
    if not re.fullmatch(pattern, move := str(move).strip()):
        raise UserError(
            f"The server of {label} ignores response_format (it wrote {said.text[:60]!r}), "
            "so it cannot play guided moves. Use --moves free."
        )
    return replace(said, text=move)
