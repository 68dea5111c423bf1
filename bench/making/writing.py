"""Having a language model write for a deck."""

import json
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from pydantic_core import from_json

from bench.blocking import together
from bench.errors import UserError
from bench.files import Shape
from bench.inference.dispatch.dispatcher import Model
from bench.inference.dispatch.requests import ContextFull, Message, Said, Say
from bench.progress import progress
from bench.prompts import render

Written = TypeVar("Written")

_SECOND_TRY_TEMPERATURE = 0.7


def prompt(template: str, **values: object) -> str:
    return render((Path(__file__).parent / template).read_text("utf-8"), **values)


async def write_text(model: Model, text: str, max_tokens: int) -> Said:
    return await _say(model, Say((Message("user", text),), max_tokens=max_tokens))


async def write_json(
    model: Model, text: str, shape: type[Shape], max_tokens: int, seed: int, temperature: float = 0
) -> Shape | None:
    """The reply as a `shape`, or None after two unreadable ones: a server may ignore the schema."""
    schema = json.dumps(shape.model_json_schema() | {"additionalProperties": False})
    first = Say((Message("user", text),), None, max_tokens, temperature, seed, schema=schema)
    for request in (first, first._replace(seed=seed + 1, temperature=_SECOND_TRY_TEMPERATURE)):
        reply = (await _say(model, request)).text
        # Partial reading passes over what follows the object, and saves a list that was cut off.
        with suppress(ValueError):
            return shape.model_validate(from_json(reply[reply.index("{") :], allow_partial=True))
    return None


async def write_all(
    description: str, jobs: Sequence[Coroutine[Any, Any, Written]]
) -> list[Written]:
    """Run the jobs at once, so that the engine batches them, under a progress bar."""

    async def counted(job: Coroutine[Any, Any, Written]) -> Written:
        written = await job
        advance()
        return written

    with progress(description, len(jobs)) as advance:
        return await together(map(counted, jobs))


async def _say(model: Model, request: Say) -> Said:
    try:
        return await model.say(request)
    except ContextFull:
        raise UserError(
            f"{model.label} has too short a context for this. Use one of 2,048 tokens or more."
        ) from None
