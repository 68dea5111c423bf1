"""Questions with known answers, for the judges before play and for each player's eyes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from bench.games.table import Table
from bench.inference.dispatch.dispatcher import Model
from bench.judging.audit import (
    TEXT_QUESTIONS,
    Labelled,
    audit_judges,
    check_questions,
    read_labels,
)
from bench.languages.language import ENGLISH, language_names, load_language
from bench.records import Audit
from bench.runs.setup import Setup


def questions_for(table: Table) -> tuple[str, list[Labelled]]:
    """What the check is called, and its questions."""
    if table.rules.vision:
        return check_questions(table.deck)
    return f"{table.game} questions", read_labels(TEXT_QUESTIONS)


async def check_judges(judges: Sequence[Model], table: Table, setup: Setup) -> Audit:
    """In English, which the questions are in, unless the judge's prompt is the user's own."""
    subject, questions = questions_for(table)
    game, name = setup.games[table.game], "referee" if table.rules.vision else "judge"
    shipped = [ENGLISH, *({table.language.name} & set(language_names()))]
    if table.prompts[name] in (
        game.standard_prompts(load_language(each))[name] for each in shipped
    ):
        table = game.table(table.deck, load_language(ENGLISH))
    return await audit_judges(judges, questions, table.key.marked(subject), table.for_judge)


async def check_eyes(player: Model, label: str, table: Table, setup: Setup) -> Audit | None:
    """How well it sees the deck's traits, if enough are known. Its games need the same looks."""
    subject, questions = questions_for(table)
    if subject != table.deck.name:
        return None
    look = partial(table.for_own_look, system=setup.manifest.system_of(label, table.game))
    audit = await audit_judges([player], questions, table.key.marked(subject), look, quiet=True)
    items = (replace(item, votes=(replace(item.votes[0], judge=label),)) for item in audit.items)
    return replace(audit, role="player", items=tuple(items))
