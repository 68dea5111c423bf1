"""Putting questions with known answers to judges: before play, on a deck, or on labels."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar

from bench.blocking import together
from bench.decks.deck import Card, Deck
from bench.decks.names import loose, unaccented
from bench.errors import UserError
from bench.files import read_csv
from bench.inference.dispatch.dispatcher import Model
from bench.inference.dispatch.requests import THINKING_TOKENS, Choose
from bench.judging.panel import Panel
from bench.judging.questions import about_portrait
from bench.progress import progress
from bench.records import END, INVALID, MAYBE, NO, YES, Audit, Item, Step
from bench.report.labels import IDS_COLUMN, RUN_COLUMN, STEP_COLUMN, STEP_WORDS, from_cell
from bench.scoring.audit import accuracy_of
from bench.scoring.disagreements import TablePlace
from bench.scoring.standards import shortfall

_WORDS = (YES, NO, MAYBE, INVALID, END)
_ANSWERS = {word.casefold(): word for word in _WORDS}
_ANSWERS |= {"true": YES, "y": YES, "1": YES, "false": NO, "n": NO, "0": NO}
_STEPS = {loose(name): step for step, words in STEP_WORDS.items() for name in (step, words)}
# What a label may say in each step, and the verdict that this stands for.
_VERDICTS: Mapping[Step, Mapping[str, str]] = {
    "fair": {YES: YES, NO: NO, INVALID: NO},
    "true": {YES: YES, NO: NO, MAYBE: MAYBE},
    "same": {YES: YES, NO: NO, END: YES},
}
_SPACED = {name: [name.replace("_", " ")] for name in (STEP_COLUMN, RUN_COLUMN, IDS_COLUMN)}
_AT_ONCE = 10_000  # enough to keep any engine full

T = TypeVar("T")
R = TypeVar("R")


class Source(NamedTuple):
    """The table at which a label's question was played."""

    run: Path
    place: TablePlace


@dataclass(frozen=True)
class Labelled:
    card: Card
    question: str
    truth: str
    step: Step | None = None  # None: the truth is what a player should hear
    source: Source | None = None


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

    async def answer(each: Labelled) -> Item:
        verdict = await panel.rule(ask(each.card, each.question), step)
        return Item(each.card.name, each.question, each.truth, verdict.answer, verdict.votes)

    return Audit("judge", subject, tuple(await ask_all(questions, answer, title, quiet)), step)


async def ask_all(
    questions: Sequence[T], ask: Callable[[T], Awaitable[R]], title: str, quiet: bool = False
) -> list[R]:
    """The answers, in order. Only so many are waited for at a time, to spare memory."""
    waiting, answers = enumerate(questions), dict[int, R]()
    errors: list[Exception] = []

    async def keep_asking() -> None:
        for number, question in waiting:
            if errors:
                return
            try:
                answers[number] = await ask(question)
            except Exception as error:  # cancelling the others would end games that share a request
                errors.append(error)
                return
            advance()
            await asyncio.sleep(0)  # a cached answer never waits, and Ctrl-C has to get through

    with progress(title, len(questions), quiet=quiet) as advance:
        await together(keep_asking() for _ in range(min(_AT_ONCE, len(questions))))
    if errors:
        raise errors[0]
    return [answers[number] for number in range(len(questions))]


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


def read_labels(
    path: Path, deck: Deck | None = None, deck_of: Callable[[Source], Deck] | None = None
) -> list[Labelled]:
    """Questions from a CSV file. A secret is a card of its run's deck, or else of any `deck`."""

    @cache
    def cards_of(deck: Deck | None) -> dict[str, Card]:
        return {unaccented(card.name): card for card in deck.cards} if deck else {}

    def labelled(row: dict[str, str]) -> Labelled:
        if STEP_COLUMN in row or RUN_COLUMN in row:  # as `audit --out` writes them
            row = {column: from_cell(cell) for column, cell in row.items()}
        step = _step_in(row)
        needed = columns[1:] if step == "fair" else columns
        for column in (*needed, *(TablePlace._fields if RUN_COLUMN in row else ())):
            if column not in row:
                raise UserError(f"the {column} is empty.")
        truth, source, secret = _truth_in(row, step), None, row.get("secret", "")
        if RUN_COLUMN in row:
            place = TablePlace(row["game"].casefold(), row["deck"], row["language"].casefold())
            source = Source(path.parent / row[RUN_COLUMN], place)
        home = deck_of(source) if source and deck_of else deck
        if home and secret and unaccented(secret) not in cards_of(home):
            raise UserError(f"{home.name} has no card {secret!r}.")
        card = cards_of(home if secret else None).setdefault(unaccented(secret), Card(secret))
        return Labelled(card, row["question"], truth, step, source)

    questions, columns = [], ("secret", "question", "answer")
    for line, row in read_csv(path, columns, _SPACED):
        if row.keys() == {IDS_COLUMN}:  # those that did not fit in the cell above
            continue
        try:
            questions.append(labelled(row))
        except UserError as error:
            raise UserError(f"{path}, line {line}: {error}") from None
    if not questions:
        raise UserError(f"{path} has no questions under its header.")
    return questions


def _step_in(row: Mapping[str, str]) -> Step | None:
    step = _STEPS.get(loose(row.get(STEP_COLUMN, "")))
    if STEP_COLUMN in row and not step:
        choices = ", ".join(map(repr, STEP_WORDS.values()))
        raise UserError(f"the {STEP_COLUMN} {row[STEP_COLUMN]!r} is not one of {choices}.")
    return step


def _truth_in(row: Mapping[str, str], step: Step | None) -> str:
    allowed = _VERDICTS[step] if step else dict(zip(_WORDS, _WORDS, strict=True))
    word = _ANSWERS.get(row["answer"].casefold().rstrip("."), "")
    if word not in allowed:
        remedy = f" For what a player should hear, empty its {STEP_COLUMN}." if word else ""
        raise UserError(f"the answer {row['answer']!r} is not one of {', '.join(allowed)}.{remedy}")
    return allowed[word]
