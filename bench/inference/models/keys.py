"""API keys, from the environment or from `.env` in the current folder."""

import io
import os
from pathlib import Path

from dotenv import dotenv_values

from bench.errors import UserError
from bench.files import read_text


def find_key(*variables: str) -> str | None:
    """The first of `variables` that is set. `.env` is never exported, so no child inherits it."""
    file = Path(".env")
    saved = dotenv_values(stream=io.StringIO(read_text(file, keys=True))) if file.is_file() else {}
    for place in (os.environ, saved):
        for variable in variables:
            if key := (place.get(variable) or "").strip():
                if not (key.isascii() and key.isprintable()) or " " in key:
                    raise UserError(f"{variable} holds a space or another character no key has.")
                return key
    return None
