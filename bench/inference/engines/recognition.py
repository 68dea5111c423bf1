"""Telling whether the weights behind a server's name are still the same."""

import hashlib
import itertools
import secrets
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from bench.cache import Cache
from bench.errors import Failure, UserError
from bench.files import Strict, digest
from bench.inference.dispatch.requests import ContextFull, Message, Say
from bench.inference.engines.chat_api import ChatEngine
from bench.inference.engines.completions import read_said
from bench.inference.engines.endpoint import Rejected
from bench.inference.engines.vllm_api import REPLICA
from bench.inference.models.addresses import place_of
from bench.inference.models.signatures import EXACT, OPEN, ROUNDING, Answer, Signature
from bench.inference.models.spec import ModelSpec
from bench.terminal import warn

# Each has many good answers, so that a little training shows in the one that is given. Each is
# shorter than a block of vLLM's prefix cache, so that it is always read afresh.
_OPEN_PROMPTS = (
    "Twenty Questions: guess my secret. Your first three questions:",
    "Some words that are hard to guess, with clues:",
    "Is it alive? No. Is it",
)
_TOKENS, _MORE_TOKENS = 16, 8
_CONFIRMATIONS = 3


class _Kept(Strict):
    salt: str
    signature: Signature


class Recogniser:
    """Probes bare prompts with log probabilities where the server has both.

    Those show small changes, and do not change with the date, as some chat templates do. Any
    other server gets chat requests, among them `requests`, which are like those of its games.
    """

    def __init__(
        self, model: ModelSpec, chat: ChatEngine, listing: dict[str, str], requests: Sequence[Say]
    ) -> None:
        self._model, self._chat, self._listing = model, chat, listing
        opening = [Say((Message("user", prompt),)) for prompt in _OPEN_PROMPTS[:2]]
        # A provider names its versions, and does not answer alike twice.
        self._requests = [*opening, *requests] if not chat.provider else opening[:1]
        # A gateway may answer a request that it has seen from a cache of its own.
        self._times = itertools.count(secrets.randbelow(_MORE_TOKENS))
        self._headers = {REPLICA: "0"} if model.card.parallel("data") > 1 else None
        self._entry = b""  # the key of its salt in the cache
        self._warned = False
        self._passing_fault: Failure | None = None  # of the bare probes
        self.signature = Signature()
        # Models that may share batches are probed in turn. A server that lists its files has one.
        self.batch = place_of(model.address[1]) if listing else model.weights

    async def recognise(self, cache: Cache, name: bytes) -> bytes:
        """Find the model's signature. Returns `name`, with the salt that these weights have."""
        self._entry = hashlib.sha256(b"signature" + name).digest()
        self.signature = await self._ask_bare_if_taken() or await self._ask(bare=False)
        with suppress(ValidationError, Failure):
            kept = _Kept.model_validate_json(cache.get(self._entry) or b"")
            if not await self.change_since(kept.signature):
                self.signature = self.signature.model_copy(update={"steady": kept.signature.steady})
                return name + kept.salt.encode()
        # The first answers may differ from all later ones, which find their prompts cached.
        for _ in range(2 if self.signature.bare else 0):
            again = await self._ask(bare=True)
            steady = not self.signature.answered_otherwise(again, EXACT)
            self.signature = again.model_copy(update={"steady": steady})
            if steady:
                break
        kept = _Kept(salt=secrets.token_hex(8), signature=self.signature)
        cache.put(self._entry, kept.model_dump_json().encode())
        return name + kept.salt.encode()

    async def change_since(
        self, earlier: Signature, exactly: bool = True, in_play: bool = False
    ) -> str | None:
        """How the model differs from `earlier`, if it does. `exactly` is for the same machine.

        An answer counts only if the server stands by it, since a busy GPU rounds in many ways.
        """
        if earlier.bare and not self.signature.bare:
            if self._passing_fault:
                raise self._passing_fault
            return "its server no longer gives log probabilities"
        is_fresh = not in_play and earlier.bare == self.signature.bare
        now = self.signature if is_fresh else await self._ask(earlier.bare)
        if listed := earlier.listed_otherwise(now):
            # The replicas behind one address may each have a name of their own.
            others = [await self._ask(earlier.bare) for _ in range(2 * _CONFIRMATIONS)]
            if all(map(earlier.listed_otherwise, others)):
                return listed
        tolerance = EXACT if exactly and earlier.steady else ROUNDING
        if not earlier.shown_by(suspects := earlier.answered_otherwise(now, tolerance)):
            return None
        first, *more = again = [await self._ask(earlier.bare) for _ in range(_CONFIRMATIONS)]
        if any(first.answered_otherwise(each, EXACT) for each in more):
            tolerance = ROUNDING
        wavering = {key for each in more for key in first.answered_otherwise(each, tolerance)}
        for each in again:
            suspects -= each.answers.keys() - earlier.answered_otherwise(each, tolerance)
        # To doubt a whole sitting's games takes more than one answer.
        if len(suspects := suspects - wavering) >= (2 if in_play else 1):
            return earlier.shown_by(suspects)
        if wavering >= now.answers.keys() and not self._warned:
            self._warned = True
            warn(f"{self._model.label} never answers alike, so a change in it could go unnoticed.")
        return None

    def forget(self, cache: Cache) -> None:
        if self._entry:
            cache.put(self._entry, b"")

    async def _ask_bare_if_taken(self) -> Signature | None:
        try:
            return None if self._chat.provider else await self._ask(bare=True)
        except (Rejected, UserError, ContextFull):
            return None
        except Failure as error:
            self._passing_fault = error
            return None

    async def _ask(self, bare: bool) -> Signature:
        budget = _TOKENS + next(self._times) % _MORE_TOKENS
        found = await (self._ask_bare if bare else self._ask_in_chat)(budget)
        names = sorted({name for name, _ in found.values() if name})
        listing = {"name": self._chat.completions.endpoint.brief(names[0])} if names else {}
        return Signature(
            # A card's `revision` vouches for weights wherever they lie, and whatever their name.
            listing={} if self._model.card.revision else listing | self._listing,
            answers={key: answer for key, (_, answer) in found.items() if not self._chat.provider},
            bare=bare,
        )

    async def _ask_bare(self, budget: int) -> dict[str, tuple[str, Answer]]:
        completions, found = self._chat.completions, {}
        body = {"model": self._chat.name, "max_tokens": budget, "temperature": 0, "logprobs": 1}
        body |= {"cache_prompt": False} if "size" in self._listing else {}  # for llama.cpp
        path = f"{completions.prefix}/completions"
        for prompt in _OPEN_PROMPTS:
            asked = body | {"prompt": prompt}
            name, answer = await completions.endpoint.call(path, asked, _read, self._headers, 6)
            if not answer.logprobs:
                raise Rejected(f"{completions.endpoint} gave no log probabilities.")
            found[OPEN + _key("bare", prompt)] = name, answer
        return found

    async def _ask_in_chat(self, budget: int) -> dict[str, tuple[str, Answer]]:
        found, errors = {}, []
        for request in self._requests:  # one at a time, since a batch changes the rounding
            key = OPEN if request.messages[0].text in _OPEN_PROMPTS else ""
            key += _key(
                request.system, request.messages, request.picture and request.picture.digest
            )
            try:
                placed = await self._chat.place_system(request._replace(max_tokens=budget))
                body = self._chat.body(self._model, placed)
                body |= {} if self._chat.provider else {"logprobs": True}
                found[key] = await self._chat.completions.call(body, _read, self._headers)
            except (Failure, UserError, ContextFull) as error:
                errors.append(Failure(error) if isinstance(error, ContextFull) else error)
        if not found:
            raise errors[0]
        return found


def is_alias(model: ModelSpec, signature: Signature, other: ModelSpec) -> bool:
    """Whether one server has the same weights under both names, as llama.cpp has under any."""
    if not (other.signature and model.kind == other.kind == "server"):
        return False
    return (
        place_of(model.address[1]) == place_of(other.address[1])
        and bool(signature.listing)
        and signature.listing == other.signature.listing
        and not signature.answered_otherwise(other.signature, ROUNDING)
    )


def _key(*probe: object) -> str:
    return digest(probe)[:8]


def _read(reply: Any) -> tuple[str, Answer]:
    """The name that the server gives the model, and its answer."""
    choice = reply["choices"][0]
    given = choice.get("logprobs") or {}
    pairs = [(each["token"], each["logprob"]) for each in given.get("content") or ()]
    pairs = pairs or list(zip(given.get("tokens") or (), given.get("token_logprobs") or ()))  # noqa: B905
    if "message" in choice:
        said = read_said(reply)
        text = said.reasoning + said.text
    else:
        text = choice["text"]
    answer = Answer(
        tokens=[str(token) for token, _ in pairs] or [text[:400]],
        logprobs=[round(max(float(logprob), -100.0), 3) for _, logprob in pairs],
        cut_off=choice.get("finish_reason") == "length",
    )
    # LM Studio numbers a model that is loaded twice.
    return str(reply.get("model") or "").removesuffix(":2"), answer
