"""The commands. Each imports what it needs when it is called, so that --help starts at once."""

import io
import os
import signal
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from bench.cli import deck as deck_commands
from bench.errors import Failure, UserError

app = typer.Typer(
    help="Open-weight models play guessing games on your own GPUs.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, keys among them
    rich_markup_mode=None,
)
app.add_typer(deck_commands.app, name="deck")

_MODEL = "a card, a Hugging Face id, a folder, NAME@URL or a hosted model"
Engine = Annotated[str | None, Option(metavar="vllm|transformers", help="For models we load.")]
CacheFile = Annotated[Path | None, Option(metavar="FILE", help="Where replies are kept.")]
NoCache = Annotated[bool, Option("--no-cache", help="Neither use nor keep earlier replies.")]


def _several(metavar: str, text: str) -> object:
    return Option(metavar=metavar, help=f"{text} Repeatable.")


@app.command()
def run(
    suite: Annotated[
        str | None,
        Argument(help="A TOML file, a shipped suite, or a run to repeat. Default: what fits."),
    ] = None,
    game: Annotated[
        list[str] | None, _several("NAME", "guess-who, guess-arena or twenty-questions.")
    ] = None,
    deck: Annotated[list[str] | None, _several("NAME|PATH", "A deck, or a plain list.")] = None,
    model: Annotated[list[str] | None, _several("[LABEL=]M", f"A player: {_MODEL}.")] = None,
    judge: Annotated[list[str] | None, _several("M|self", "A judge; several vote.")] = None,
    strategy: Annotated[list[str] | None, _several("NAME", "basic, cot or knowledge.")] = None,
    language: Annotated[list[str] | None, _several("NAME", "For the text games.")] = None,
    knowledge: Annotated[Path | None, Option(metavar="FILE", help="Background text.")] = None,
    rounds: Annotated[int | None, Option(help="Default: whole passes, 10 or more.")] = None,
    secrets: Annotated[int | None, Option(help="Games in a round. Default: 8.")] = None,
    seed: Annotated[int | None, Option(help="Decides deals and sampling. Default: 0.")] = None,
    max_turns: Annotated[int | None, Option(help="Default: the game's own limit.")] = None,
    moves: Annotated[str | None, Option(metavar="free|guided", help="Guide small models.")] = None,
    temperature: Annotated[float | None, Option(help="Of the players. Default: 0.7.")] = None,
    max_tokens: Annotated[int | None, Option(help="The budget of one move.")] = None,
    thinking: Annotated[str | None, Option(metavar="on|off", help="Default: off.")] = None,
    engine: Engine = None,
    waves: Annotated[bool, Option("--waves", help="Take turns even where all would fit.")] = False,
    timeout: Annotated[float | None, Option(help="Seconds for a request. Default: 600.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="The run's folder.")] = None,
    cache: CacheFile = None,
    no_cache: NoCache = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Print the plan, and stop.")] = False,
    skip_judge_check: Annotated[bool, Option("--skip-judge-check", help="Trust them.")] = False,
    same_weights: Annotated[
        bool, Option("--same-weights", help="Served models are those that played before.")
    ] = False,
) -> None:
    """Play a suite, or resume it, and print its results."""
    options = dict(locals())
    from bench.report.tables import print_results
    from bench.runs.folder import REPORT_FILE
    from bench.runs.running import Order, carry_out, rehearse
    from bench.terminal import printable, tell

    order = Order.from_options(options)
    if dry_run:
        print(printable(rehearse(order)))
        return
    ending = carry_out(order)
    print_results(ending.results)
    tell(f"Report: {ending.folder / REPORT_FILE}")
    if ending.problem:
        raise ending.problem


@app.command()
def report(
    runs: Annotated[list[Path], Argument(metavar="RUN...", help="Several runs are pooled.")],
    format: Annotated[Literal["table", "json", "csv", "markdown"], Option()] = "table",
    by: Annotated[list[str] | None, _several("TRAIT", "A card trait, or language.")] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="The page. Default: the first run's report.html.")
    ] = None,
) -> None:
    """Print a run's results and diagnosis, and rewrite its report.html."""
    from bench.report.exports import export
    from bench.report.tables import print_results
    from bench.report.words import unfinished
    from bench.runs.publishing import publish
    from bench.terminal import warn

    results = publish(runs, out)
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
    from bench.report.replay import print_game_list, print_replay
    from bench.runs.folder import Folder

    folder = Folder(run)
    folder.manifest()
    if game_id:
        print_replay(folder.game(game_id))
    else:
        print_game_list(folder.games())


@app.command()
def audit(
    judge: Annotated[list[str], _several("M", f"A judge: {_MODEL}.")],
    deck: Annotated[
        str | None, Option(help="Ask about its known traits. Default: classic.")
    ] = None,
    labels: Annotated[
        Path | None, Option(metavar="FILE", help="CSV with secret, question and answer.")
    ] = None,
    format: Annotated[Literal["table", "json"], Option()] = "table",
    engine: Engine = None,
    cache: CacheFile = None,
    no_cache: NoCache = False,
) -> None:
    """Measure judges against known answers."""
    from bench.blocking import wait_for
    from bench.inference.cache import choose_cache
    from bench.report.audit import audit_json, print_audit
    from bench.runs.auditing import audit_judges

    found = wait_for(audit_judges(judge, deck, labels, engine, choose_cache(cache, no_cache)))
    if format == "json":
        print(audit_json(found).rstrip("\n"))
    else:
        print_audit(found)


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
