"""Connecting to a model that someone else runs: NAME@URL, or a hosted one."""

import io
from collections.abc import Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace
from typing import Any

from PIL import Image

from bench.blocking import wait_for
from bench.errors import Failure, UserError
from bench.inference.dispatch.replies import CLOSES_REASONING, OPENS_REASONING, split_reasoning
from bench.inference.dispatch.requests import TRIAL_QUESTION, ContextFull, Message, Picture, Say
from bench.inference.engines.chat_api import PENALTIES, ChatEngine
from bench.inference.engines.completions import Completions
from bench.inference.engines.endpoint import Endpoint, Rejected, Unreachable
from bench.inference.engines.recognition import Recogniser
from bench.inference.engines.vllm_api import CAPACITY, VllmEngine
from bench.inference.models.keys import find_key
from bench.inference.models.model_card import KEY_VARIABLE
from bench.inference.models.providers import Provider, provider_of
from bench.inference.models.spec import ModelSpec
from bench.terminal import warn

_CHAT_CAPACITY = 32
_SECONDS_TO_LIST = 20.0
# Elsewhere a penalty of 0 can be harsh: TGI adds 2, and LiteLLM gives it to Ollama as a factor.
_HEEDS_PENALTIES = ("vllm", "sglang", "llamacpp", "library")

Listing = dict[str, dict[str, Any]]  # what /models says, by name


@dataclass(frozen=True)
class Connection:
    model: ModelSpec  # with what its server says about it
    engine: ChatEngine | VllmEngine
    recogniser: Recogniser


async def connect(model: ModelSpec, timeout: float, probes: Sequence[Say] = ()) -> Connection:
    """Find what kind of server it is, without asking the model anything."""
    if provider := provider_of(model.card.source):
        endpoint = Endpoint(provider.url, hosted_key(model, provider), timeout, proxied=True)
        capacity = model.card.concurrency or provider.concurrency
        chat = ChatEngine(Completions(endpoint), model.card.source, capacity, provider)
        return Connection(model, chat, Recogniser(model, chat, {}, probes))
    name, url = model.address
    key = None if model.foreign else find_key(model.card.key_variable)
    try:
        listing = await _listing(url, key, timeout)
    except Unreachable as error:
        raise UserError(f"{error} Check the URL, and that its server is running.") from None
    owner = next((each.get("owned_by") for each in listing.values()), None)
    listed = listing.get(name, {})
    # Other servers load models on demand, or answer to any name.
    if not listed and all(each.get("owned_by") == "vllm" for each in listing.values()) and listing:
        raise UserError(f"The server of {model.label} serves {', '.join(listing)}, not {name!r}.")
    root = url.removesuffix("/v1")
    vllm = listed.get("owned_by") == "vllm" and await _as_vllm(model, root, key, timeout)

    endpoint = Endpoint(root if vllm else url, key, timeout, about_keys=_about_keys(model))
    needed = ("chat_template_kwargs",) if model.card.template_options else ()
    completions = Completions(endpoint, "/v1" if vllm else "", needed)
    leave_out = () if listed.get("owned_by", owner) in _HEEDS_PENALTIES else PENALTIES
    capacity = model.card.concurrency or _CHAT_CAPACITY
    chat = ChatEngine(completions, name, capacity, leave_out=leave_out)
    about = listed or (next(iter(listing.values())) if owner == "llamacpp" else {})
    meta = about["meta"] if isinstance(about.get("meta"), dict) else {}
    facts = {"root": about.get("root"), "parent": about.get("parent"), "size": meta.get("size")}
    stable = {fact: endpoint.brief(str(value)) for fact, value in facts.items() if value}
    recogniser = Recogniser(model, chat, stable, probes)
    if not vllm:
        return Connection(model, chat, recogniser)
    version, opens_reasoning = vllm
    replicas = model.card.parallel("data")
    capacity = model.card.concurrency or CAPACITY * replicas
    engine = VllmEngine(completions, version, capacity, replicas)
    return Connection(_thinker(model) if opens_reasoning else model, engine, recogniser)


async def try_out(connection: Connection, vision: bool) -> Connection:
    """Ask a server's model one thing, so that a set-up that cannot work is found before play."""
    model, engine = connection.model, connection.engine
    if model.kind != "server":
        return connection
    picture = Picture("blank", _blank_jpeg) if vision and model.sees is None else None
    request = Say((Message("user", TRIAL_QUESTION),), picture, 512)
    try:
        said = split_reasoning(await engine.say(model, request), thinking=False)
    except Rejected as error:
        cannot = "cannot see pictures, or be asked at all" if picture else "cannot be asked"
        raise UserError(f"{model.label} {cannot}. {error}") from None
    except (Failure, ContextFull):
        return connection  # its games meet the same trouble, and report it
    if said.reasoning and (said.text or said.cut_off) and not model.card.thinking:
        warn(f"{model.label} reasons even with thinking off, so it gets the room for that.")
        return replace(connection, model=_thinker(model))
    return connection


def served_names(url: str) -> set[str]:
    """What a server lists, if it does."""
    with suppress(Unreachable):
        return set(wait_for(_listing(url, find_key(KEY_VARIABLE), _SECONDS_TO_LIST / 4)))
    return set()


def hosted_key(model: ModelSpec, provider: Provider) -> str:
    if not model.foreign and (key := find_key(provider.key_variable)):
        return key
    raise UserError(
        f"{model.label} is hosted by {provider.name}, and needs {provider.key_variable} in the "
        "environment or in .env. A local model needs no key."
    )


def _about_keys(model: ModelSpec) -> str:
    if not model.foreign:
        return f" Its key is {model.card.key_variable}."
    return f" No key goes to a model that only a manifest names. {model.how_to_name()}"


async def _listing(url: str, key: str | None, timeout: float) -> Listing:
    """Nothing, if the server has no such page: it need only answer chat requests."""

    def read(reply: Any) -> Listing:
        models = reply if isinstance(reply, list) else reply["data"] or ()
        return {str(each["id"]): each for each in models}

    async with aclosing(Endpoint(url, key, min(timeout, _SECONDS_TO_LIST))) as endpoint:
        try:
            listing: Listing = await endpoint.call("/models", read=read, tries=4)
        except Unreachable:
            raise
        except (Failure, UserError, ContextFull):
            return {}
    return listing


async def _as_vllm(
    model: ModelSpec, root: str, key: str | None, timeout: float
) -> tuple[str, bool] | None:
    """Its version, and whether its template opens reasoning. None if a gateway hides these."""
    name = {"model": model.address[0]}
    question = name | {
        "messages": [{"role": "user", "content": "?"}],
        "chat_template_kwargs": model.chat_options(thinking=False),
        "return_token_strs": True,
    }
    async with aclosing(Endpoint(root, key, min(timeout, _SECONDS_TO_LIST))) as endpoint:
        try:
            version = await endpoint.call("/version", read=lambda r: str(r["version"]), tries=4)
            await endpoint.call(
                "/tokenize", name | {"prompt": "Yes"}, lambda r: r["tokens"], tries=4
            )
        except (Failure, UserError, ContextFull):
            return None
        prompt = ""
        with suppress(Failure, UserError, ContextFull):  # Mistral's tokenizer takes no options
            prompt = await endpoint.call(
                "/tokenize", question, lambda reply: "".join(reply["token_strs"] or ()), tries=4
            )
    opening = CLOSES_REASONING.split(prompt.rpartition("?")[2])[-1]
    return endpoint.brief(version), bool(OPENS_REASONING.search(opening))


def _thinker(model: ModelSpec) -> ModelSpec:
    card = model.card.model_copy(update={"thinking": model.card.thinking or "always"})
    return model.model_copy(update={"card": card})


def _blank_jpeg() -> bytes:
    blank = io.BytesIO()
    Image.new("RGB", (64, 64), "white").save(blank, "JPEG")
    return blank.getvalue()
