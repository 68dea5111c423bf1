"""`python -m bench audit`. It imports what it needs when it is called."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from bench.cli.deck import EngineName
from bench.errors import UserError


def audit(
    judge: Annotated[
        list[str], Option(metavar="M", help="Any model that `run` takes. Repeatable.")
    ],
    run: Annotated[
        Path | None, Argument(metavar="RUN", help="Ask what this run's judges were asked.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write a run's disagreements as labels.")
    ] = None,
    game: Annotated[
        list[str] | None,
        Option(metavar="NAME|FILE", help="One of a run's games, or its file. Repeatable."),
    ] = None,
    deck: Annotated[
        str | None, Option(help="Ask about its known traits. Default: classic.")
    ] = None,
    labels: Annotated[
        Path | None, Option(metavar="FILE", help="CSV with secret, question and answer.")
    ] = None,
    format: Annotated[Literal["table", "json"], Option()] = "table",
    engine: EngineName = None,
    cache: Annotated[Path | None, Option(metavar="FILE", help="Where replies are kept.")] = None,
    no_cache: Annotated[bool, Option("--no-cache", help="Use and keep no replies.")] = False,
) -> None:
    """Measure judges against known answers, or put a run's questions to a second judge."""
    if run and (labels or deck):
        flag = "--labels" if labels else "--deck"
        raise UserError(f"Give a run or {flag}, not both. A run has its own questions and decks.")
    if not run and (out or (game and not labels)):
        raise UserError(f"{'--out' if out else '--game'} needs a run: audit RUN --judge M.")

    from bench.blocking import many_waiting, wait_for
    from bench.cache import choose_cache
    from bench.games.outside import find_game

    replies = choose_cache(cache, no_cache)
    typed = {name: find_game(name) for name in game or ()}
    games = {each.name: each for each in typed.values()}
    if not run:
        from bench.decks.loading import load_deck, refuse_namesake
        from bench.report.audit import audit_json, print_audit
        from bench.runs.auditing import audit_named_judges

        loaded = load_deck(refuse_namesake(deck)) if deck else None
        with many_waiting():
            measured = wait_for(audit_named_judges(judge, loaded, labels, engine, replies, games))
        if format == "json":
            print(audit_json(measured).rstrip("\n"))
        else:
            print_audit(measured)
        return

    from bench.report.disagreements import print_second_opinion, second_opinion_json
    from bench.runs.folder import Folder
    from bench.runs.next_commands import Typed, next_steps
    from bench.runs.second_judge import audit_run, check_out, write_labels

    folder, out = Folder(run.expanduser()), out and out.expanduser()
    manifest = folder.manifest()
    if out:
        check_out(out, folder)
    with many_waiting():
        found = wait_for(audit_run(folder, judge, games, engine, replies))
    flags = {"--engine": engine, "--cache": cache}
    given = Typed(
        folder.path,
        dict(zip(found.judges, judge, strict=True)),
        {each.name: name for name, each in typed.items()},
        [f"{flag}={value}" for flag, value in flags.items() if value]
        + (["--no-cache"] if no_cache else []),
    )
    next_ = next_steps(given, manifest, out and write_labels(found, out, folder))
    if format == "json":
        print(second_opinion_json(found, next_).rstrip("\n"))
    else:
        print_second_opinion(found, next_)
