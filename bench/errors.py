"""The two ways a command ends early. Anything else is a bug, and may crash loudly."""

from collections.abc import Iterable
from importlib.util import find_spec


class UserError(ValueError):
    """The user has to change something. The message says what (exit status 2)."""


class Failure(RuntimeError):
    """A server, a judge or a disk failed, and running again may work (exit status 1)."""


def unknown(what: str, given: object, choices: Iterable[str]) -> UserError:
    return UserError(f"Unknown {what} {given!r}. Choose from: {', '.join(choices)}.")


def require_extra(extra: str, *modules: str) -> None:
    """Say how to install an optional part of guessbench, unless its modules are there."""
    missing = [module for module in modules if find_spec(module) is None]
    if missing:
        raise UserError(
            f"This needs {', '.join(missing)}. In your guessbench clone, run: "
            f'pip install ".[{extra}]"'
        )
