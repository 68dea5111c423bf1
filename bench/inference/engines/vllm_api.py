"""Chat requests with vLLM's additions: constraints, one-pass verdicts, and replicas."""

import asyncio
import itertools
import math
import re
from dataclasses import replace
from functools import lru_cache
from typing import Any

from bench.errors import UserError
from bench.inference.dispatch.constraints import first_tokens, pattern_of, spellings
from bench.inference.dispatch.replies import weigh
from bench.inference.dispatch.requests import Choose, Chosen, Request, Said, Say, prefix_of
from bench.inference.engines.chat_api import chat_body, held_to
from bench.inference.engines.completions import Completions, read_said
from bench.inference.models.spec import ModelSpec

CAPACITY = 256
REPLICA = "X-data-parallel-rank"

_END_TOKEN = re.compile(r"<[^\s<>]{1,40}>\Z")


class VllmEngine:
    """The endpoint is the server's root, since /tokenize lies outside /v1."""

    def __init__(
        self, completions: Completions, version: str, capacity: int, replicas: int
    ) -> None:
        self.identity, self.capacity = f"vllm {version}", capacity
        self.completions, self.endpoint = completions, completions.endpoint
        self._gives_only_text = False
        self._verdict_tokens: dict[tuple[str, ...], dict[int, str]] = {}
        self._tokenizing = asyncio.Lock()
        ranks = itertools.cycle(range(replicas))
        # A new prefix goes to the next replica, and stays there with its cache.
        self._route = lru_cache(maxsize=65_536)(
            lambda prefix: {REPLICA: str(next(ranks))} if replicas > 1 else None
        )

    async def say(self, model: ModelSpec, request: Say) -> Said:
        request = await self.completions.system_role.place(served_name(model), request)
        body = _body(model, request, request.max_tokens, request.temperature, request.seed)
        body["chat_template_kwargs"] = model.chat_options(request.thinking)
        if pattern := pattern_of(request):
            body["structured_outputs"] = {"regex": pattern}
        if request.stop:
            body |= {"stop": request.stop, "include_stop_str_in_output": True}
        if not pattern:
            body["skip_special_tokens"] = False  # some models mark their reasoning with them
        said = await self.completions.say(body, request, self._route(prefix_of(request)))
        if request.pattern:
            return held_to(request.pattern, said, model.label, "structured_outputs")
        # To keep the stop string is also to keep the token that ends the turn.
        return replace(said, text=_END_TOKEN.sub("", said.text)) if request.stop else said

    async def choose(self, model: ModelSpec, request: Choose) -> Chosen | None:
        if self._gives_only_text:
            return None
        request = await self.completions.system_role.place(served_name(model), request)
        words = self._verdict_tokens.get(request.words) or await self._tokens(model, request.words)
        # Outlines' mask is sent as token ids. As `structured_outputs` it would be applied before
        # the log probabilities are taken, and hide a judge that meant none of the words.
        body = _body(model, request, max_tokens=1, temperature=0.0, seed=0) | {
            "chat_template_kwargs": model.chat_options(thinking=False),
            "allowed_token_ids": list(words),
            "logprob_token_ids": list(words),
            "logprobs": True,
            "return_tokens_as_token_ids": True,
        }
        route = self._route(prefix_of(request))
        text, logprobs = await self.completions.call(body, _read_logprobs, route)
        if not logprobs.keys() >= words.keys():
            if text and any(word.startswith(text) for word in request.words):
                self._gives_only_text = True  # an older vLLM, which lacks `logprob_token_ids`
                return None
            raise UserError(
                f"The server of {model.label} ignores the verdict's constraint: it did not give "
                "the allowed words' probabilities. Upgrade its vLLM."
            )
        mass = dict.fromkeys(request.words, 0.0)
        for token, word in words.items():
            mass[word] += math.exp(logprobs[token])
        return weigh(mass)

    async def close(self) -> None:
        await self.endpoint.aclose()

    async def _tokens(self, model: ModelSpec, words: tuple[str, ...]) -> dict[int, str]:
        async with self._tokenizing:
            if words not in self._verdict_tokens:
                texts = spellings(words)
                found = await asyncio.gather(*(self._first_token(model, text) for text in texts))
                lookup = dict(zip(texts, found, strict=True))
                self._verdict_tokens[words] = first_tokens(words, lookup.__getitem__)
        return self._verdict_tokens[words]

    async def _first_token(self, model: ModelSpec, text: str) -> tuple[int, str]:
        name = {"model": served_name(model.host)}
        body = name | {"prompt": text, "add_special_tokens": False}
        token = await self.endpoint.call("/tokenize", body, lambda reply: reply["tokens"][0])
        body = name | {"tokens": [token]}
        return token, await self.endpoint.call("/detokenize", body, lambda reply: reply["prompt"])


def served_name(model: ModelSpec) -> str:
    if model.kind == "server":
        return model.address[0]
    return f"adapter-{str(model.revision)[:12]}" if model.base else "model"


def _body(
    model: ModelSpec, request: Request, max_tokens: int, temperature: float, seed: int
) -> dict[str, Any]:
    body = chat_body(served_name(model), request, max_tokens, temperature, seed)
    body |= {"top_k": 0, "min_p": 0.0, "repetition_penalty": 1.0}
    # A server that we start has these on its command line, where they also size its memory.
    if request.picture and model.card.image_options and model.is_remote:
        body["mm_processor_kwargs"] = model.card.image_options
    return body


def _read_logprobs(reply: Any) -> tuple[str, dict[int, float]]:
    text = read_said(reply).text.strip()
    content = (reply["choices"][0].get("logprobs") or {}).get("content")
    named = (
        {each["token"]: each["logprob"] for each in content[0]["top_logprobs"]} if content else {}
    )
    ids = (name for name in named if name.startswith("token_id:"))
    return text, {int(name[9:]): min(float(named[name]), 0.0) for name in ids}
