"""Connecting to a model that someone else runs: NAME@URL, or a hosted one."""

import io
from typing import Any

from PIL import Image

from bench.errors import Failure, UserError
from bench.inference.chat_api import ChatEngine
from bench.inference.endpoint import Down, Endpoint
from bench.inference.engine import Engine
from bench.inference.keys import find_key
from bench.inference.models import ModelSpec
from bench.inference.providers import Provider, provider_of
from bench.inference.replies import CLOSES_REASONING, OPENS_REASONING
from bench.inference.requests import Message, Picture, Say
from bench.inference.vllm_api import CAPACITY, VllmEngine

_CHAT_CAPACITY = 32


async def connect(model: ModelSpec, timeout: float, vision: bool) -> tuple[ModelSpec, Engine]:
    """An engine for `model`, and the model with what its server says about it."""
    if provider := provider_of(model.card.source):
        endpoint = Endpoint(provider.url, hosted_key(model, provider), timeout, proxied=True)
        capacity = model.card.concurrency or provider.concurrency
        return model, ChatEngine(endpoint, model.card.source, capacity, provider)
    name, url = model.address
    key = find_key(model.card.key_variable)
    endpoint = Endpoint(url, key, timeout)
    engine: Engine = ChatEngine(endpoint, name, model.card.concurrency or _CHAT_CAPACITY)
    try:
        listed = await _listing(endpoint, name)
        if listed.get("owned_by") == "vllm":
            await endpoint.close()
            endpoint = Endpoint(url.removesuffix("/v1"), key, timeout)
            model, engine = await _vllm(model, endpoint, listed)
        if vision and model.sees is None:
            await _show_a_picture(model, engine)
    except BaseException:
        await endpoint.close()
        raise
    return model, engine


def hosted_key(model: ModelSpec, provider: Provider) -> str:
    if key := find_key(provider.key_variable):
        return key
    raise UserError(
        f"{model.label} is hosted by {provider.name}, and needs {provider.key_variable} in the "
        "environment or in .env. A local model needs no key."
    )


async def _listing(endpoint: Endpoint, name: str) -> dict[str, Any]:
    try:
        listed: dict[str, dict[str, Any]] = await endpoint.call(
            "/models", read=lambda reply: {each["id"]: each for each in reply["data"] or ()}
        )
    except Down as error:
        raise UserError(f"{error} Check the URL, and that its server is running.") from None
    except UserError as error:
        raise UserError(f"{error} (A URL ends in /v1, and its key is BENCH_API_KEY.)") from None
    # Other servers load models on demand, or answer to any name.
    if name not in listed and any(each.get("owned_by") == "vllm" for each in listed.values()):
        raise UserError(f"{endpoint.url} serves {', '.join(listed)}, but not {name!r}.")
    return listed.get(name, {})


async def _vllm(
    model: ModelSpec, endpoint: Endpoint, listed: dict[str, Any]
) -> tuple[ModelSpec, Engine]:
    version = await endpoint.call("/version", read=lambda reply: reply["version"])
    question = {
        "model": listed["id"],
        "messages": [{"role": "user", "content": "?"}],
        "chat_template_kwargs": model.card.chat_options(thinking=False),
        "return_token_strs": True,
    }
    prompt = await endpoint.call("/tokenize", question, lambda r: "".join(r["token_strs"] or ()))
    opening = CLOSES_REASONING.split(prompt.rpartition("?")[2])[-1]
    learned = {
        "context": model.card.context or listed.get("max_model_len"),
        "thinking": model.card.thinking or ("always" if OPENS_REASONING.search(opening) else None),
    }
    replicas = model.card.parallel("data")
    engine = VllmEngine(endpoint, version, model.card.concurrency or CAPACITY * replicas, replicas)
    return model.model_copy(update={"card": model.card.model_copy(update=learned)}), engine


async def _show_a_picture(model: ModelSpec, engine: Engine) -> None:
    blank = io.BytesIO()
    Image.new("RGB", (64, 64), "white").save(blank, "JPEG")
    request = Say((Message("user", "Describe it."),), Picture("blank", blank.getvalue), 1)
    try:
        await engine.say(model, request)
    except Failure as error:
        raise UserError(f"{model.label} cannot see pictures. {error}") from None
