"""`python -m bench audit`. It imports what it needs when it is called."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from bench.cli.deck import EngineName


def audit(
    judge: Annotated[
        list[str], Option(metavar="M", help="Any model that `run` takes. Repeatable.")
    ],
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
    """Measure judges against known answers."""
    from bench.blocking import wait_for
    from bench.cache import choose_cache
    from bench.decks.loading import load_deck, refuse_namesake
    from bench.report.audit import audit_json, print_audit
    from bench.runs.auditing import audit_named_judges

    loaded = load_deck(refuse_namesake(deck)) if deck else None
    found = wait_for(
        audit_named_judges(judge, loaded, labels, engine, choose_cache(cache, no_cache))
    )
    if format == "json":
        print(audit_json(found).rstrip("\n"))
    else:
        print_audit(found)
