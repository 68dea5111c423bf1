"""Every prompt is a Jinja template. One may be a stranger's, so they render in the sandbox."""

from functools import cache

from jinja2 import StrictUndefined, Template
from jinja2.sandbox import ImmutableSandboxedEnvironment

_JINJA = ImmutableSandboxedEnvironment(
    undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)


def render(template: str, **values: object) -> str:
    return _compiled(template).render(values).strip()


@cache
def _compiled(template: str) -> Template:
    return _JINJA.from_string(template)
