"""`audit`: judges on a deck's known traits, or on a file of labels."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from bench.decks.deck import Card, Deck
from bench.decks.loading import DEFAULT_DECK, load_deck
from bench.errors import UserError
from bench.games.table import Table
from bench.games.turns import Judging
from bench.inference.dispatch.dispatcher import Model
from bench.inference.fleet import open_models
from bench.judging.audit import Labelled, answer_all, audit_judges, known_facts, read_labels
from bench.judging.panel import Panel, Verdict
from bench.judging.questions import judging_prompts
from bench.languages.language import ENGLISH, load_language
from bench.records import MAYBE, Audit, Rules, Vote
from bench.scoring.votes import majority


async def audit_named_judges(
    names: Sequence[str],
    deck: Deck | None,
    labels: Path | None,
    engine: str | None,
    cache: Path | None,
) -> Audit:
    """On a file of labels, or else on all that the deck knows about its cards."""
    if labels:
        questions = read_labels(labels, deck)
    elif not (questions := known_facts(deck := deck or load_deck(DEFAULT_DECK))):
        raise UserError(f"The deck {deck.name} has no traits with questions to ask the judges.")
    table = _table(deck, questions)
    async with open_models(names, engine, table.rules.vision, cache, bool(cache)) as judges:
        if len({judge.label for judge in judges}) < len(judges):
            raise UserError("Two judges are the same, or share a name. Name them with LABEL=MODEL.")
        if labels:
            return await as_in_play(judges, questions, table, labels.name)
        return await audit_judges(
            judges, questions, table.deck.name, partial(table.for_judge, "true")
        )


async def as_in_play(
    judges: Sequence[Model], questions: Sequence[Labelled], table: Table, subject: str
) -> Audit:
    """A judge's vote is what a player would hear from it, after all of its steps."""
    panels = {judge.label: Panel([judge]) for judge in Panel(judges).judges}

    async def rule(card: Card, question: str) -> Verdict:
        votes = []
        for label, panel in panels.items():
            heard = await Judging(table, card, panel).verdict(question)
            sure = [v.probabilities for v in heard.votes if v.answer == heard.answer]
            votes.append(Vote(label, heard.answer, sure[0] if sure else {}))
        return Verdict(majority(votes), tuple(votes))

    title = f"Checking {', '.join(panels)} on {subject}"
    return Audit("judge", subject, await answer_all(questions, rule, title))


def _table(deck: Deck | None, questions: Sequence[Labelled]) -> Table:
    """Its deck knows no answers, which would be heard in place of the judges'."""
    cards = tuple(dict.fromkeys(each.card for each in questions))
    deck = replace(deck, questions={}) if deck else Deck("labels", "list", cards)
    maybe, english = any(each.truth == MAYBE for each in questions), load_language(ENGLISH)
    rules = Rules(title="Audit", listed=deck.has_images, vision=deck.has_images, maybe=maybe)
    return Table("audit", rules, deck, english, judging_prompts(rules, english), 1, None)
