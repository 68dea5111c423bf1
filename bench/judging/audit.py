"""Putting questions with known answers to judges: before play, on a deck, or on labels."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, zip_longest
from pathlib import Path

from bench.blocking import together
from bench.decks.deck import Card, Deck
from bench.decks.loading import DEFAULT_DECK, load_deck
from bench.decks.names import unaccented
from bench.errors import UserError
from bench.files import read_csv
from bench.inference.dispatch.dispatcher import Model
from bench.inference.dispatch.requests import THINKING_TOKENS, Choose
from bench.inference.fleet import open_models
from bench.judging.panel import Panel
from bench.judging.questions import VERDICTS, about_name, about_portrait
from bench.progress import progress
from bench.records import MAYBE, NO, YES, Audit, Item
from bench.scoring.audit import beats_a_coin

TEXT_QUESTIONS = Path(__file__).with_name("text_questions.csv")
CHECK_SIZE = 48
_FEWEST_TO_CHECK = 24
_ANSWERS = {word.casefold(): word for word in (*VERDICTS, MAYBE)}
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
    quiet: bool = False,
) -> Audit:
    panel = Panel(judges)
    names = ", ".join(judge.label for judge in panel.judges)

    async def answer(each: Labelled) -> Item:
        verdict = await panel.rule(ask(each.card, each.question))
        advance()
        return Item(each.card.name, each.question, each.truth, verdict.answer, verdict.votes)

    with progress(f"Checking {names} on {subject}", len(questions), quiet=quiet) as advance:
        items = await together(map(answer, questions))
    return Audit("judge", subject, tuple(items))


async def audit_named_judges(
    names: Sequence[str],
    deck: Deck | None,
    labels: Path | None,
    engine: str | None,
    cache: Path | None,
) -> Audit:
    """On a file of labels, or else on all that the deck knows about its cards."""
    if labels:
        subject, questions = labels.name, read_labels(labels, deck)
    elif questions := known_facts(deck := deck or load_deck(DEFAULT_DECK)):
        subject = deck.name
    else:
        raise UserError(f"The deck {deck.name} has no traits with questions to ask the judges.")
    vision = bool(deck and deck.has_images)
    maybe = any(each.truth == MAYBE for each in questions)
    by_name = partial(about_name, maybe=maybe)
    async with open_models(names, engine, vision, cache, remember=bool(cache)) as judges:
        if len({judge.label for judge in judges}) < len(judges):
            raise UserError("Two judges are the same, or share a name. Name them with LABEL=MODEL.")
        return await audit_judges(judges, questions, subject, about_portrait if vision else by_name)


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


def known_facts(deck: Deck) -> list[Labelled]:
    """Everything that is known about the deck's cards."""
    return [
        Labelled(card, question, YES if truth else NO)
        for question, answers in deck.facts.items()
        for card, truth in answers.items()
    ]


def check_questions(deck: Deck | None) -> tuple[str, list[Labelled]]:
    """A few dozen questions, half of them true, and the name of the deck that they are from.

    Each question is true as often as it is false, so that guessing from the question alone gains
    nothing. A deck that knows too little about itself gives way to the default deck.
    """
    draw = random.Random(0)
    columns = []
    for question, answers in (deck.facts if deck else {}).items():
        cards = draw.sample(list(answers), len(answers))
        true = [Labelled(card, question, YES) for card in cards if answers[card]]
        false = [Labelled(card, question, NO) for card in cards if not answers[card]]
        columns.append(list(zip(true, false, strict=False)))
    pairs = filter(None, chain.from_iterable(zip_longest(*columns)))
    questions = list(chain.from_iterable(pairs))[:CHECK_SIZE]
    if deck and len(questions) >= _FEWEST_TO_CHECK:
        return deck.name, questions
    return check_questions(load_deck(DEFAULT_DECK))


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
                f"{', '.join((*VERDICTS, MAYBE))}."
            )
        if deck and unaccented(row["secret"]) not in cards:
            raise UserError(f"{path}, line {line}: {deck.name} has no card {row['secret']!r}.")
        card = cards.setdefault(unaccented(row["secret"]), Card(row["secret"]))
        questions.append(Labelled(card, row["question"], truth))
    if not questions:
        raise UserError(f"{path} has no questions under its header.")
    return questions
