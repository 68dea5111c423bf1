"""The check before play: a judge that is no better than a coin would make every score noise."""

from collections.abc import Sequence

from bench.decks.deck import Deck
from bench.errors import UserError
from bench.inference.dispatcher import Model
from bench.inference.requests import THINKING_TOKENS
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
        votes = [each for item in audit.items for each in item.votes if each.judge == vote.judge]
        silent = sum(each.answer is None for each in votes)
        if not passed and 2 * silent > len(votes):
            raise UserError(
                f"The judge {vote.judge} gave no verdict on {silent} of {len(votes)} questions: "
                "its replies do not start with one. If it reasons first, give it a card with "
                f'thinking = "always"; its reasoning has to end in {THINKING_TOKENS:,} tokens, '
                "with a tag such as </think>. Otherwise use another judge."
            )
        if not passed:
            raise UserError(
                f"The judge {vote.judge} is not clearly better than a coin on {audit.subject}: "
                f"{figures}. {remedy}"
            )
