"""Putting questions with known answers to judges: before play, on a deck, or on labels."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.blocking import together
from bench.decks.deck import Card, Deck
from bench.decks.names import unaccented
from bench.errors import UserError
from bench.files import read_csv
from bench.inference.dispatch.dispatcher import Model
from bench.inference.dispatch.requests import THINKING_TOKENS, Choose
from bench.judging.panel import Panel, Verdict
from bench.judging.questions import about_portrait
from bench.progress import progress
from bench.records import END, INVALID, MAYBE, NO, YES, Audit, Item, Step
from bench.scoring.audit import accuracy_of
from bench.scoring.standards import shortfall

_WORDS = (YES, NO, MAYBE, INVALID, END)
_ANSWERS = {word.casefold(): word for word in _WORDS}
_ANSWERS |= {"true": YES, "y": YES, "1": YES, "false": NO, "n": NO, "0": NO}


@dataclass(frozen=True)
class Labelled:
    card: Card
    question: str
    truth: str


async def audit_judges(
    judges: Sequence[Model],
    questions: Sequence[Labelled],
    subject: str,
    ask: Callable[[Card, str], Choose] = about_portrait,
    step: Step = "true",
    quiet: bool = False,
) -> Audit:
    panel = Panel(judges)
    title = f"Checking {', '.join(judge.label for judge in panel.judges)} on {subject}"
    items = await answer_all(
        questions, lambda card, text: panel.rule(ask(card, text), step), title, quiet
    )
    return Audit("judge", subject, items, step)


async def answer_all(
    questions: Sequence[Labelled],
    rule: Callable[[Card, str], Awaitable[Verdict]],
    title: str,
    quiet: bool = False,
) -> tuple[Item, ...]:
    async def answer(each: Labelled) -> Item:
        verdict = await rule(each.card, each.question)
        advance()
        return Item(each.card.name, each.question, each.truth, verdict.answer, verdict.votes)

    with progress(title, len(questions), quiet=quiet) as advance:
        return tuple(await together(map(answer, questions)))


def refuse_weak_judges(audit: Audit, remedy: str) -> None:
    for judge in audit.judges:
        found = accuracy_of(audit, judge)
        if 2 * found.abstained > found.items:
            raise UserError(
                f"The judge {judge} gave no verdict on {found.abstained} of {found.items} "
                "questions: its replies do not start with one. If it reasons first, give it a card "
                f'with thinking = "always"; its reasoning has to end in {THINKING_TOKENS:,} '
                "tokens, with a tag such as </think>. Otherwise use another judge."
            )
        if figures := shortfall(audit, judge):
            raise UserError(
                f"The judge {judge} fails its check on {audit.subject}: {figures}. {remedy}"
            )


def known_facts(deck: Deck) -> list[Labelled]:
    """Everything that is known about the deck's cards."""
    return [
        Labelled(card, question, YES if truth else NO)
        for question, answers in deck.facts.items()
        for card, truth in answers.items()
    ]


def read_labels(path: Path, deck: Deck | None = None) -> list[Labelled]:
    """Questions from a CSV file. With a deck, each secret is one of its cards."""
    cards = {unaccented(card.name): card for card in deck.cards} if deck else {}
    questions = []
    columns = ("secret", "question", "answer")
    for line, row in read_csv(path, columns):
        if empty := [column for column in columns if column not in row]:
            raise UserError(f"{path}, line {line}: the {empty[0]} is empty.")
        truth = _ANSWERS.get(row["answer"].casefold().rstrip("."))
        if truth is None:
            raise UserError(
                f"{path}, line {line}: the answer {row['answer']!r} is not one of "
                f"{', '.join(_WORDS)}."
            )
        if deck and unaccented(row["secret"]) not in cards:
            raise UserError(f"{path}, line {line}: {deck.name} has no card {row['secret']!r}.")
        card = cards.setdefault(unaccented(row["secret"]), Card(row["secret"]))
        questions.append(Labelled(card, row["question"], truth))
    if not questions:
        raise UserError(f"{path} has no questions under its header.")
    return questions
