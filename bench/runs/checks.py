"""Questions with known answers, for the judges before play and for each player's eyes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from bench.games.table import Table
from bench.inference.dispatch.dispatcher import Model
from bench.judging.audit import Labelled, audit_judges
from bench.judging.known import (
    FEWEST_OF_A_DECK,
    check_questions,
    trait_questions,
    written_questions,
)
from bench.records import Audit, Step


def questions_for(table: Table, step: Step) -> tuple[str, list[Labelled]]:
    """What the check of this step is called, and its questions."""
    if table.rules.vision and step == "true":
        decks, questions = check_questions(table.deck)
        return table.key.marked(decks), questions
    file = "fair_looks" if table.rules.vision and step == "fair" else step
    return table.key.wording, written_questions(file, table.language.name)


async def check_judges(judges: Sequence[Model], table: Table, step: Step) -> Audit:
    subject, questions = questions_for(table, step)
    return await audit_judges(judges, questions, subject, partial(table.for_judge, step), step)


async def check_eyes(player: Model, label: str, table: Table, system: str) -> Audit | None:
    """How well it sees the deck's traits, if enough are known. Its games need the same looks."""
    if len(questions := trait_questions(table.deck)) < FEWEST_OF_A_DECK:
        return None
    subject, look = table.key.marked(table.deck.name), partial(table.for_own_look, system=system)
    audit = await audit_judges([player], questions, subject, look, quiet=True)
    items = (replace(item, votes=(replace(item.votes[0], judge=label),)) for item in audit.items)
    return replace(audit, role="player", items=tuple(items))
