"""Every prompt is a Jinja template. One may be a stranger's, so they render in the sandbox."""

from collections.abc import Iterable, Iterator, Sized
from functools import cache
from typing import Any

from jinja2 import StrictUndefined, Template, TemplateSyntaxError, Undefined, meta, nodes
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import ImmutableSandboxedEnvironment

from bench.errors import UserError, unknown

MAX_PROMPT_LENGTH = 100_000
_ATTRIBUTES = {name for each in (str, list, dict, LoopContext) for name in dir(each)}


class _Sandbox(ImmutableSandboxedEnvironment):
    """Jinja's own lets a few characters of arithmetic take all the memory."""

    intercepted_binops = frozenset({"*", "**"})

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        first, second = (
            len(each) if isinstance(each, Sized) else abs(each) for each in (left, right)
        )
        if first * second > (MAX_PROMPT_LENGTH if operator == "*" else 1000):
            raise OverflowError(f"{operator} gives too large a result")
        return super().call_binop(context, operator, left, right)


class PromptError(UserError):
    pass


def _as_text(value: object) -> object:
    """These would be written with their address in memory, which differs in each run."""
    if isinstance(value, Iterator) or (callable(value) and not isinstance(value, Undefined)):
        raise TypeError("it writes a method or an unfinished filter. Add () or | join")
    return value


_JINJA = _Sandbox(
    undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, finalize=_as_text
)
_JINJA.globals.clear()
del _JINJA.filters["random"]  # a seed has to give the same games
del _JINJA.filters["center"]  # pads without limit


def render(template: str, /, **values: object) -> str:
    try:
        return _compiled(template).render(values).strip()
    except Exception as error:  # an expression can raise anything
        raise PromptError(f"The prompt that starts {template[:40]!r} fails: {error}.") from None


def variables(template: str) -> list[str]:
    return sorted(meta.find_undeclared_variables(_JINJA.parse(template)))


def check_template(template: str, standard: str, where: str, more: Iterable[str] = ()) -> None:
    """Refuse what would fail in any branch. It may use the values of `standard`, and `more`."""
    if len(template) > MAX_PROMPT_LENGTH:
        raise UserError(f"{where} is longer than the limit of {MAX_PROMPT_LENGTH:,} characters.")
    try:
        tree, used = _JINJA.parse(template), variables(template)
    except TemplateSyntaxError as error:
        raise UserError(f"{where}, line {error.lineno}: {error.message}") from None
    except RecursionError:
        raise UserError(f"{where} is nested too deeply.") from None
    given = sorted({*variables(standard), *more})
    if strays := [name for name in used if name not in given]:
        raise UserError(f"{where}: {unknown('variable', strays[0], given or ['none'])}")
    attributes = _ATTRIBUTES | {n.attr for n in _JINJA.parse(standard).find_all(nodes.Getattr)}
    strays = [n.attr for n in tree.find_all(nodes.Getattr) if n.attr not in attributes]
    strays += [n.attr for n in tree.find_all(nodes.Getattr) if n.attr.startswith("_")]
    strays += [n.name for n in tree.find_all(nodes.Filter) if n.name not in _JINJA.filters]
    strays += [n.name for n in tree.find_all(nodes.Test) if n.name not in _JINJA.tests]
    if _could_run_long(tree) and not _could_run_long(_JINJA.parse(standard)):
        raise UserError(f"{where}: a prompt can have no macro, and no loop inside a loop.")
    if strays:
        raise UserError(f"{where}: there is no {strays[0]!r} for a prompt to use.")


def _could_run_long(tree: nodes.Template) -> bool:
    loops = tree.find_all(nodes.For)
    return bool(tree.find(nodes.Macro)) or any(n.recursive or n.find(nodes.For) for n in loops)


@cache
def _compiled(template: str) -> Template:
    return _JINJA.from_string(template)
