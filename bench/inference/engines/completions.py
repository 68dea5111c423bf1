"""`/chat/completions` as servers really have it: what they reject, omit and send back."""

import asyncio
import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from bench.errors import UserError
from bench.inference.dispatch.requests import ContextFull, Said, Say
from bench.inference.engines.endpoint import Endpoint, NoReply, Rejected
from bench.inference.engines.system_role import SystemRole
from bench.terminal import warn

Body = dict[str, Any]
_Read = TypeVar("_Read")
_Setting = tuple[str, object]  # a field, and as much of its value as may decide if it is accepted

# What a request can do without, the most wanted first: some servers take one of two, but not both.
_OPTIONAL = (
    *("temperature", "seed", "response_format", "chat_template_kwargs", "reasoning_effort"),
    *("top_p", "frequency_penalty", "presence_penalty", "logprobs"),
)
_MISSED = {"temperature": "samples as its server likes", "seed": "will not repeat its games"}
_TRIAL_TOKENS = 16
_CUT_OFF = ("length", "max_tokens", "max_output_tokens", "model_length")
_ENDINGS = (
    "",
    "stop",
    "eos",
    "eos_token",
    "stop_sequence",
    "end_turn",
    "repetition",
    "refusal",
    "complete",
    "completed",
    "end",
    "stop_word",
    "stop_token",
)
_FAULTS = ("abort", "error", "network_error", "server_interrupted", "content_filter", "safety")
_SMALLEST_CONTEXT = 1000
_MISCOUNT = 64  # by how many tokens the back ends of one gateway may differ


class PromptCut(UserError):
    """No reply that the model has given can be trusted."""


class Completions:
    """One model's chat requests. It learns which fields the server rejects, and leaves them out."""

    def __init__(self, endpoint: Endpoint, prefix: str = "", needed: tuple[str, ...] = ()) -> None:
        self.endpoint, self.prefix = endpoint, prefix
        self._optional = [name for name in _OPTIONAL if name not in needed]
        self._instead: dict[_Setting, Body] = {}  # of a field that is rejected
        self._accepted: set[_Setting] = set()
        self._learning = asyncio.Lock()
        self._counted: dict[int, int] = {}  # a dialogue's hash -> the tokens of its prompt
        self._whole_up_to = 0
        self.system_role = SystemRole(self._count_prompt)

    async def say(self, body: Body, request: Say, headers: Mapping[str, str] | None = None) -> Said:
        said, counted = await self.call(body, _read_counted, headers)
        if counted:
            await self._check_prompt(body, request, counted)
        # Servers that run out of context end the reply early, at a round number of tokens.
        ran_out = counted and (counted + said.tokens + 2) % 256 < 5
        if said.cut_off and ran_out and said.tokens < request.max_tokens:
            return replace(said, context=counted + said.tokens)
        return said

    async def call(
        self, body: Body, read: Callable[[Any], _Read], headers: Mapping[str, str] | None = None
    ) -> _Read:
        while True:
            sent = self._adapted(body) if self._instead else body
            try:
                reply: _Read = await self._post(sent, read, headers)
            except Rejected as error:
                async with self._learning:
                    if self._adapted(body) == sent:
                        await self._learn(body, error)
                    if self._adapted(body) == sent:
                        raise
            else:
                self._accepted.update(self._settings(sent).values())
                return reply

    async def _count_prompt(self, name: str, messages: list[Body], tries: int | None) -> int:
        body = {"model": name, "messages": messages, "max_tokens": _TRIAL_TOKENS}
        body = self._adapted(body | {"temperature": 0.0, "seed": 0})
        reply = await self.endpoint.call(f"{self.prefix}/chat/completions", body, dict, tries=tries)
        return _count(reply.get("usage"), "prompt_tokens")

    def _settings(self, body: Body) -> dict[str, _Setting]:
        return {name: _setting(name, body[name]) for name in self._optional if name in body}

    def _adapted(self, body: Body) -> Body:
        adapted: Body = {}
        for name, value in body.items():
            adapted |= self._instead.get(_setting(name, value), {name: value})
        if ("max_tokens", None) in self._instead and "max_tokens" in body:
            adapted["max_completion_tokens"] = body["max_tokens"]
        return adapted

    async def _learn(self, body: Body, error: Rejected) -> None:
        """Try the plainest request, and then put each field back. Error texts are too varied."""
        if "max_completion_tokens" in str(error):
            self._instead["max_tokens", None] = {}
        fields = self._settings(body)
        if all(each in self._accepted or each in self._instead for each in fields.values()):
            return
        plain = _shortened({name: value for name, value in body.items() if name not in fields})
        if not await self._accepts(plain := self._adapted(plain)):
            return
        for name, setting in fields.items():
            nearly_zero = [{name: 0.01}] if setting == ("temperature", True) else []
            for field in ({name: body[name]}, *nearly_zero, {}):
                if not field or await self._accepts(plain | field):
                    break
            plain |= field
            if field == {name: body[name]}:
                self._accepted.add(setting)
                continue
            if name in _MISSED and not field and setting not in self._instead:
                warn(f"{self.endpoint} rejects `{name}`, so {body['model']} {_MISSED[name]}.")
            self._instead[setting] = field

    async def _accepts(self, body: Body) -> bool:
        for _ in range(2):  # once may be chance
            try:
                return bool(await self._post(body, lambda reply: True))
            except Rejected:
                pass
        return False

    async def _post(
        self, body: Body, read: Callable[[Any], Any], headers: Mapping[str, str] | None = None
    ) -> Any:
        return await self.endpoint.call(f"{self.prefix}/chat/completions", body, read, headers)

    async def _check_prompt(self, body: Body, request: Say, counted: int) -> None:
        """Ollama and others cut a prompt that is too long, and answer as if it were whole."""
        messages = request.messages
        before = self._counted.get(hash(messages[:-2]), 0)
        if counted >= _SMALLEST_CONTEXT and not request.picture:
            if len(self._counted) > 100_000:
                self._counted.clear()
            self._counted[hash(messages)] = counted
        is_cut = counted < before - _MISCOUNT
        # A token is seldom longer than a word, or than 16 bytes where words have no spaces.
        if not is_cut and counted < sum(len(text) for _, text in messages) / 4:
            words = [word for _, text in messages for word in text.split()]
            fewest = max(0.75 * len(words), len("".join(words).encode()) / 16)
            is_cut = counted < fewest and fewest > _SMALLEST_CONTEXT / 2
        is_round = counted >= _SMALLEST_CONTEXT and (counted + 8) % 1024 < 16
        if not is_cut and (counted <= before or is_round) and counted > self._whole_up_to:
            is_cut = not await self._counts_more(body, counted)
        if is_cut:
            raise PromptCut(
                f"{self.endpoint} counts {counted:,} tokens in a prompt that has more, so the "
                "prompt is being cut. Give the server a larger context (for Ollama, "
                "OLLAMA_CONTEXT_LENGTH)."
            )

    async def _counts_more(self, body: Body, counted: int) -> bool:
        """Whether a longer prompt gets a larger count, or is refused. Either shows no cutting."""
        *earlier, last = body["messages"]
        if not isinstance(last["content"], str):
            return True
        longer = [*earlier, last | {"content": last["content"] + " word" * 3 * _MISCOUNT}]
        trial = _shortened(body) | {"messages": longer}
        with suppress(ContextFull, Rejected):
            if abs(await self.call(trial, _prompt_tokens) - counted) < _MISCOUNT:
                return False
        self._whole_up_to = max(self._whole_up_to, counted + _MISCOUNT)
        return True


def read_said(reply: Any) -> Said:
    """The model's own words. What is not those raises `NoReply`, and is asked for again."""
    if error := reply.get("error") or reply["choices"][0].get("error"):
        raise NoReply(f"the error {error}")
    choice = reply["choices"][0]
    # LiteLLM and OpenRouter call any ending that they do not know "stop", and keep the real one.
    details = choice.get("provider_specific_fields") or choice
    ending = str(choice.get("finish_reason") or "").lower()
    native = str(details.get("native_finish_reason") or ending).lower()
    if ending not in _ENDINGS + _CUT_OFF or native in _FAULTS:
        raise NoReply(f"a reply that ended with {native!r}")
    message, usage = choice["message"], reply.get("usage")
    text, thoughts = _parts(message.get("content"))
    text = text or _parts(message.get("refusal"))[0]
    reasoning = "".join(_parts(message.get("reasoning") or message.get("reasoning_content")))
    tokens = _count(usage, "completion_tokens")
    said = Said(text, reasoning or thoughts, tokens, ending in _CUT_OFF)
    # A model may say nothing, but it takes a token to do so.
    is_silence = tokens and ending and (said.cut_off or message.get("content") == "")
    if not (text or said.reasoning or is_silence):
        raise NoReply("a reply with no content")
    return said


def _shortened(body: Body) -> Body:
    return body | {name: _TRIAL_TOKENS for name in body if name.startswith("max_")}


def _read_counted(reply: Any) -> tuple[Said, int]:
    return read_said(reply), _prompt_tokens(reply)


def _parts(content: Any) -> tuple[str, str]:
    """The text and the reasoning in a string, or in a list of typed parts."""
    if content is None or isinstance(content, str):
        return content or "", ""
    texts, thoughts = list[str](), list[str]()
    for part in content if isinstance(content, list) else [content]:
        kind = "text" if isinstance(part, str) else part.get("type", "text")
        if isinstance(part, str):
            texts.append(part)
        elif kind in ("text", "output_text", "refusal") and not part.get("thought"):
            texts += _parts(part.get("refusal") or part["text"])
        elif "think" in kind or "reason" in kind or part.get("thought"):
            thoughts += _parts(part.get("thinking") or part.get("reasoning") or part.get("text"))
    return "".join(texts), "".join(thoughts)


def _prompt_tokens(reply: Any) -> int:
    """0 if the server gives no figure that can be believed."""
    counted = _count(usage := reply.get("usage"), "prompt_tokens")
    cached = counted and _count(usage.get("prompt_tokens_details"), "cached_tokens")
    return (counted + cached if cached > counted else counted) if counted + cached > 16 else 0


def _count(usage: Any, name: str) -> int:
    try:
        count = float(usage[name])
    except (LookupError, TypeError, ValueError):
        return 0
    return int(count) if math.isfinite(count) and 0 < count < 2**31 else 0


def _setting(name: str, value: object) -> _Setting:
    if name == "temperature":
        return name, value == 0
    return name, value if name == "reasoning_effort" else None
