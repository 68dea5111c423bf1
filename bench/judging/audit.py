"""Putting questions with known answers to judges."""

import asyncio
import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path

from bench.decks.deck import Card, Deck
from bench.decks.loading import DEFAULT_DECK, load_deck
from bench.decks.names import unaccented
from bench.errors import UserError
from bench.files import read_csv
from bench.inference.dispatcher import Model
from bench.judging.panel import Panel
from bench.judging.questions import VERDICTS, Asking, about_card
from bench.progress import progress
from bench.records import MAYBE, NO, YES, Audit, Item

TEXT_QUESTIONS = Path(__file__).with_name("text_questions.csv")
CHECK_SIZE = 48
_FEWEST_TO_CHECK = 24
_ANSWERS = {word.casefold(): word for word in (*VERDICTS, MAYBE)}
_ANSWERS |= {"true": YES, "y": YES, "1": YES, "false": NO, "n": NO, "0": NO}


@dataclass(frozen=True)
class Probe:
    card: Card
    question: str
    truth: str


async def examine(
    judges: Sequence[Model],
    probes: Sequence[Probe],
    subject: str,
    ask: Asking = about_card,
    quiet: bool = False,
) -> Audit:
    panel = Panel(judges)
    names = ", ".join(judge.label for judge in panel.judges)

    async def answer(probe: Probe) -> Item:
        ruling = await panel.rule(ask(probe.card, probe.question))
        advance()
        return Item(probe.card.name, probe.question, probe.truth, ruling.answer, ruling.votes)

    with progress(f"Checking {names} on {subject}", len(probes), quiet=quiet) as advance:
        items = await asyncio.gather(*map(answer, probes))
    return Audit("judge", subject, tuple(items))


def trait_probes(deck: Deck) -> list[Probe]:
    """Everything that is known about the deck's cards."""
    return [
        Probe(card, question, YES if truth else NO)
        for question, answers in deck.facts.items()
        for card, truth in answers.items()
    ]


def check_probes(deck: Deck | None) -> tuple[str, list[Probe]]:
    """A few dozen probes, half of them true, and the name of the deck that they are from.

    Each question is true as often as it is false, so that guessing from the question alone gains
    nothing. A deck that knows too little about itself gives way to the default deck.
    """
    draw = random.Random(0)
    columns = []
    for question, answers in (deck.facts if deck else {}).items():
        cards = draw.sample(list(answers), len(answers))
        true = [Probe(card, question, YES) for card in cards if answers[card]]
        false = [Probe(card, question, NO) for card in cards if not answers[card]]
        columns.append(list(zip(true, false, strict=False)))
    pairs = filter(None, chain.from_iterable(zip_longest(*columns)))
    probes = list(chain.from_iterable(pairs))[:CHECK_SIZE]
    if deck and len(probes) >= _FEWEST_TO_CHECK:
        return deck.name, probes
    return check_probes(load_deck(DEFAULT_DECK))


def label_probes(path: Path, deck: Deck | None = None) -> list[Probe]:
    """Probes from a CSV file. With a deck, each secret is one of its cards."""
    cards = {unaccented(card.name): card for card in deck.cards} if deck else {}
    probes = []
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
        probes.append(Probe(card, row["question"], truth))
    if not probes:
        raise UserError(f"{path} has no questions under its header.")
    return probes
