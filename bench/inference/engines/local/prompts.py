"""A request as tokens: a head that ends with its picture, and the text that follows."""

import io
from contextlib import suppress
from typing import Any

from jinja2 import TemplateError
from PIL import Image

from bench.errors import UserError
from bench.inference.dispatch.requests import (
    TRIAL_QUESTION,
    Message,
    Picture,
    Request,
    Say,
    without_system_role,
)
from bench.inference.engines.local.loading import Loaded


def render(loaded: Loaded, request: Request) -> str:
    if request.system and loaded.has_system_role is None:
        loaded.has_system_role = False
        with suppress(UserError):  # a template may reject the role, or drop it
            trial = Say((Message("user", "?"),), system=TRIAL_QUESTION)
            loaded.has_system_role = TRIAL_QUESTION in _render(loaded, trial)
    if request.system and not loaded.has_system_role:
        request = without_system_role(request)  # type: ignore[type-var]
    return _render(loaded, request)


def _render(loaded: Loaded, request: Request) -> str:
    system = [("system", request.system)] if request.system else []
    in_parts = loaded.processor is not loaded.tokenizer
    messages: list[dict[str, Any]] = [
        {"role": role, "content": [{"type": "text", "text": text}] if in_parts else text}
        for role, text in (*system, *request.messages)
    ]
    if request.picture:
        messages[len(system)]["content"].insert(0, {"type": "image"})
    options = loaded.model.chat_options(isinstance(request, Say) and request.thinking)
    try:
        text: str = loaded.processor.apply_chat_template(
            messages, add_generation_prompt=True, tokenize=False, **options
        )
    except (TemplateError, TypeError, ValueError) as error:
        hint = (
            " If it needs a system prompt, give --system." if "system" in str(error).lower() else ""
        )
        raise UserError(
            f"The chat template of {loaded.model.label} fails: {error}.{hint}"
        ) from None
    return text


def split_at_picture(loaded: Loaded, request: Request) -> tuple[str, list[int]]:
    """The prompt's text up to and including the picture, if any, and the tokens after that."""
    text = render(loaded, request)
    if not request.picture:
        return "", loaded.tokenizer.encode(text, add_special_tokens=_needs_start(loaded, text))
    before, mark, after = text.partition(str(loaded.processor.image_token))
    # With the mark in front, the rest is cut into tokens just as it is within the whole.
    return before + mark, loaded.tokenizer.encode(mark + after, add_special_tokens=False)[1:]


def to_tensors(loaded: Loaded, texts: list[str], pictures: list[Picture]) -> dict[str, Any]:
    """The network's inputs for whole prompts or heads, padded on the left."""
    options: dict[str, Any] = {"padding": len(texts) > 1, "padding_side": "left"}
    if pictures:
        images = [[Image.open(io.BytesIO(picture.jpeg())).convert("RGB")] for picture in pictures]
        options |= {"images": images, **loaded.model.host.card.image_options}
    inputs = loaded.processor(
        text=texts,
        add_special_tokens=_needs_start(loaded, texts[0]),
        return_tensors="pt",
        **options,
    )
    return dict(inputs)


def _needs_start(loaded: Loaded, text: str) -> bool:
    """A tokenizer's template is complete; a processor's may leave the start token to be added."""
    start = loaded.tokenizer.bos_token
    return loaded.processor is not loaded.tokenizer and not (start and text.startswith(start))
