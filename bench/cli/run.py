"""`python -m bench run`, with a flag for each of a run's options."""

from collections.abc import Iterator
from inspect import Parameter, Signature
from typing import Annotated, Any

from typer import Argument, Option

from bench.runs.options import FLAGS, Options


def run(suite: str | None, **flags: Any) -> None:
    """Play a suite, or resume it, and print its results."""
    from bench.report.results import print_results
    from bench.runs.folder import REPORT_FILE
    from bench.runs.run import dry_run, run_suite
    from bench.terminal import printable, tell

    options = Options.from_flags(flags)
    if options.dry_run:
        print(printable(dry_run(suite, options)))
        return
    finished = run_suite(suite, options)
    print_results(finished.results)
    tell(f"Report: {finished.folder / REPORT_FILE}")
    if finished.problem:
        raise finished.problem


def _parameters() -> Iterator[Parameter]:
    """Values come as text, and `Options` reads them."""
    about = Argument(help="A TOML file, a shipped suite, or a run to repeat. Default: what fits.")
    types: dict[str, Any] = {"suite": Annotated[str | None, about]}
    for name, (_, flag, is_list) in sorted(FLAGS.items(), key=lambda item: not item[1][2]):
        value = list[str] | None if is_list else str | None if flag.metavar else bool | None
        text = f"{flag.help} Repeatable." if is_list else flag.help
        option = Option(f"--{name.replace('_', '-')}", metavar=flag.metavar or None, help=text)
        types[name] = Annotated[value, option]
    for name, annotation in types.items():
        yield Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


run.__signature__ = Signature(list(_parameters()))  # type: ignore[attr-defined]
run.__annotations__ = {}  # Typer would let these override the signature
