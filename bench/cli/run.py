"""`python -m bench run` and `compare`, with a flag for each of their options."""

from collections.abc import Callable
from inspect import Parameter, Signature, signature
from typing import Annotated, Any, Literal

from typer import Argument, Exit, Option

from bench.runs.options import CompareOptions, Options

_Command = Callable[..., None]
_NOT_MET = 3
_SUITE = "A TOML file, a shipped suite, or a run to repeat. Default: what fits."
_CANDIDATE = "A model, or a training folder, which stands for its checkpoint-N folders."


def _with_flags(options: type[Options]) -> Callable[[_Command], _Command]:
    """In place of a command's `**flags`. Values come as text, and `options` reads them."""

    def decorate(command: _Command) -> _Command:
        *parameters, _ = signature(command).parameters.values()
        for name, (_, flag, many) in sorted(options.flags().items(), key=lambda f: not f[1][2]):
            value = list[str] | None if many else str | None if flag.metavar else bool | None
            text = f"{flag.help} Repeatable." if many else flag.help
            option = Option(f"--{name.replace('_', '-')}", metavar=flag.metavar or None, help=text)
            typed = Annotated[value, option]  # type: ignore[valid-type]
            parameters += [Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=typed)]
        command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {}  # Typer would let these override the signature
        return command

    return decorate


@_with_flags(Options)
def run(suite: Annotated[str | None, Argument(help=_SUITE)] = None, **flags: Any) -> None:
    """Play a suite, or resume it, and print its results."""
    from bench.report.results import print_results
    from bench.runs.run import dry_run, run_suite
    from bench.terminal import printable

    options = Options.from_flags(flags)
    if options.dry_run:
        print(printable(dry_run(suite, options)))
        return
    finished = run_suite(suite, options)
    print_results(finished.of_the_models_asked_for())
    finished.end()


@_with_flags(CompareOptions)
def compare(
    base: Annotated[str, Argument(metavar="BASE", help="The model to beat.")],
    candidates: Annotated[list[str], Argument(metavar="CANDIDATE...", help=_CANDIDATE)],
    format: Annotated[Literal["table", "json", "markdown"], Option()] = "table",
    **flags: Any,
) -> None:
    """Say which candidate to ship, and how sure that is. Each plays only until it is decided."""
    from bench.files import as_json
    from bench.report.exports import answer_in_markdown, as_markdown
    from bench.report.findings import gate
    from bench.report.results import print_answer
    from bench.runs import comparing
    from bench.terminal import printable

    options = CompareOptions.from_flags(flags)
    if options.dry_run:
        print(printable(comparing.dry_run(base, candidates, options)))
        return
    finished = comparing.compare(base, candidates, options)
    answer = comparing.answer_of(finished, options)
    if format == "table":
        print_answer(finished.results)
    else:
        text = as_json(answer) if format == "json" else answer_in_markdown(finished.results)
        print(text.rstrip("\n"))
    if format != "json" and options.require and (found := finished.results.comparison):
        said = gate(found, options.require)
        print(printable(said) if format == "table" else f"\n{as_markdown(said)}")
    finished.end()
    if answer["met"] is False:
        raise Exit(_NOT_MET)
