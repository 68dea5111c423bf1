"""The check before play: a judge that is no better than a coin would make every score noise."""

from collections.abc import Sequence

from bench.decks.deck import Deck
from bench.errors import UserError
from bench.inference.dispatcher import Model
from bench.judging.audit import check_probes, examine
from bench.records import Audit
from bench.scoring.agreement import beats_a_coin


async def check_judges(judges: Sequence[Model], deck: Deck | None) -> None:
    """Check vision judges on `deck`, or on the default deck."""
    subject, probes = check_probes(deck)
    refuse_weak_judges(await examine(judges, probes, subject), "Name a stronger --judge.")


def refuse_weak_judges(audit: Audit, remedy: str) -> None:
    for vote in audit.items[0].votes:
        passed, figures = beats_a_coin(audit, vote.judge)
        if not passed:
            raise UserError(
                f"The judge {vote.judge} is not clearly better than a coin on {audit.subject}: "
                f"{figures}. {remedy}"
            )
