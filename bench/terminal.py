"""The terminal: results go to standard output, progress and warnings to standard error."""

import re

from rich.console import Console

# Markup is off, so that text from users and models stays text. Style with `rich.text.Text`.
out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: object) -> str:
    """The text without anything that a terminal would obey."""
    return _CONTROLS.sub("\ufffd", str(text))


def encodable(text: str) -> str:
    """The text as standard output will show it, so that it can be measured."""
    return text.encode(out.encoding, "backslashreplace").decode(out.encoding)


def tell(message: object) -> None:
    err.print(printable(message), soft_wrap=True)


def warn(message: object) -> None:
    err.print(printable(f"Warning: {message}"), style="yellow", soft_wrap=True)
