"""The commands. Each imports what it needs when it is called, so that --help starts at once."""

import io
import os
import signal
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from bench.cli import deck as deck_commands
from bench.cli.audit import audit
from bench.errors import Failure, UserError, unknown

_SETTINGS: dict[str, Any] = {
    "add_completion": False,
    "pretty_exceptions_enable": False,  # they would print local variables, keys among them
    "rich_markup_mode": None,
}
app = typer.Typer(
    help="Open-weight models play guessing games on your own GPUs.",
    no_args_is_help=True,
    **_SETTINGS,
)
app.add_typer(deck_commands.app, name="deck")


_PASSING_ON: dict[str, Any] = {
    "context_settings": {"ignore_unknown_options": True},
    "add_help_option": False,
}


@app.command(**_PASSING_ON)
def run(arguments: Annotated[list[str] | None, Argument()] = None) -> None:
    """Play a suite, or resume it, and print its results."""
    _pass_on("run", arguments)


@app.command(**_PASSING_ON)
def compare(arguments: Annotated[list[str] | None, Argument()] = None) -> None:
    """Say which checkpoint to ship, and how sure that is."""
    _pass_on("compare", arguments)


def _pass_on(name: str, arguments: list[str] | None) -> None:
    from bench.cli import run  # its flags come from pydantic, which is slow to import

    command = typer.Typer(**_SETTINGS)
    command.command()(getattr(run, name))
    command(arguments or [], prog_name=f"python -m bench {name}")


@app.command()
def report(
    runs: Annotated[list[Path], Argument(metavar="RUN...", help="Several runs are pooled.")],
    format: Annotated[Literal["table", "json", "csv", "markdown"], Option()] = "table",
    by: Annotated[
        list[str] | None, Option(metavar="TRAIT", help="A card trait, or language. Repeatable.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="The page. Default: the first run's report.html.")
    ] = None,
    base: Annotated[
        str | None, Option(metavar="LABEL", help="Compare each model with this one alone.")
    ] = None,
    model: Annotated[
        list[str] | None, Option(metavar="LABEL", help="Only these models. Repeatable.")
    ] = None,
) -> None:
    """Print a run's results and diagnosis, and rewrite its report.html."""
    from bench.report.exports import export
    from bench.report.results import print_results
    from bench.report.words import unfinished
    from bench.runs.reporting import write_report
    from bench.terminal import warn

    results = write_report(runs, out, model or (), base)
    if format == "table":
        print_results(results, by or (), full=True)
    else:
        print(export(results, format, by or ()).rstrip("\n"))
        if not results.finished:
            warn(unfinished(results))


@app.command()
def replay(
    run: Annotated[Path, Argument(help="A run's folder.")],
    game_id: Annotated[str | None, Argument(help="Default: list the games.")] = None,
) -> None:
    """Show one game, turn by turn."""
    from bench.records import Rules
    from bench.report.replay import print_game_list, print_replay
    from bench.runs.folder import Folder

    folder = Folder(run)
    rules = folder.manifest().rules
    if game_id:
        game = folder.game(game_id)
        print_replay(game, rules.get(game.game, Rules(title=game.game)))
    else:
        print_game_list(folder.games())


app.command()(audit)


@app.command()
def prompts(
    game: Annotated[
        list[str] | None, Option(metavar="NAME|FILE", help="Default: all shipped. Repeatable.")
    ] = None,
    language: Annotated[
        list[str] | None, Option(metavar="NAME|FILE", help="Default: english. Repeatable.")
    ] = None,
) -> None:
    """Print every prompt as TOML, to change and give to `run --prompts`."""
    from bench.runs.changed_prompts import all_prompts

    sys.stdout.flush()
    sys.stdout.buffer.write(all_prompts(game or (), language or ()).encode())  # TOML is UTF-8


@app.command("list")
def list_(
    what: Annotated[
        str | None, Argument(metavar="[models|suites|games|runs]", help="Default: all of them.")
    ] = None,
    folder: Annotated[Path, Argument(metavar="[DIR]", help="Where the runs are.")] = Path("runs"),
) -> None:
    """List the shipped models, suites and games, and the runs in a folder."""
    from bench.cli.listing import LISTS, list_runs

    for name, show in LISTS.items():
        if what in (name, None):
            show()
    if what == "runs" or (what is None and folder.is_dir()):
        list_runs(folder)
    elif what and what not in LISTS:
        if not Path(what).is_dir():
            raise unknown("list", what, [*LISTS, "runs", "or a folder of runs"])
        list_runs(Path(what))


@app.command()
def cache(
    clear: Annotated[bool, Option("--clear", help="Forget all replies. Runs are kept.")] = False,
    cache: Annotated[Path | None, Option(metavar="FILE", help="Default: the shared one.")] = None,
) -> None:
    """Show the size of the cache of replies, or clear it."""
    from bench.cache import clear_cache, describe_cache, shared_cache_path
    from bench.terminal import printable

    path = (cache or shared_cache_path()).expanduser()
    print(printable(clear_cache(path) if clear else describe_cache(path)))


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"guessbench {version('guessbench')}")
        raise typer.Exit


@app.callback()
def _top(
    version: Annotated[
        bool, Option("--version", callback=_print_version, help="Print the version, and stop.")
    ] = False,
) -> None:
    pass


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # as a scheduler ends a job
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="python -m bench")
    except (UserError, Failure, OSError) as error:
        _say(error)
        sys.exit(2 if isinstance(error, UserError) else 1)
    except SystemExit as end:
        if end.code != 130:  # Typer's status for Ctrl-C
            raise
        _say("Stopped. What was finished is kept, and the same command goes on from there.")
        os._exit(1)  # without waiting for a forward pass; servers stop with this process


def _say(message: object) -> None:
    from bench.terminal import tell

    tell(message)
