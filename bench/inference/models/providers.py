"""Hosted models, as `models/hosted/providers.toml` describes them."""

import re
from functools import cache

from bench.files import SHIPPED, Strict, read_toml, validate


class Provider(Strict):
    name: str
    models: str  # a pattern for the start of a model's name
    url: str
    key_variable: str
    concurrency: int
    rejects: list[str] = []
    budget_field: str = "max_tokens"
    always_thinks: bool = False
    extra: dict[str, str] = {}


class _File(Strict):
    providers: list[Provider]


@cache
def providers() -> list[Provider]:
    path = SHIPPED / "models" / "hosted" / "providers.toml"
    return validate(_File, read_toml(path), path).providers


def provider_of(model: str) -> Provider | None:
    if not re.fullmatch(r"[\w.:-]+", model):
        return None
    return next((each for each in providers() if re.match(each.models, model)), None)
