"""The questions of the judge check. Those in `check/` are model-labelled."""

import random
from functools import cache, lru_cache
from itertools import chain, zip_longest
from pathlib import Path

from bench.decks.deck import Card, Deck
from bench.decks.loading import DEFAULT_DECK, load_deck
from bench.files import read_csv
from bench.judging.audit import Labelled
from bench.languages.language import ENGLISH
from bench.records import NO, YES

PORTRAIT_QUESTIONS = 150
FEWEST_OF_A_DECK = 24
_FOLDER = Path(__file__).with_name("check")
_NO_SECRET = Card("")


@cache
def written_questions(name: str, language: str) -> list[Labelled]:
    """A file of `check/`, in English where it lacks the language."""
    cards = {card.name: card for card in load_deck(_FOLDER / "cards.csv").cards}
    return [
        Labelled(
            cards[row["secret"]] if "secret" in row else _NO_SECRET,
            row.get(language, row[ENGLISH]),
            row["answer"],
        )
        for _, row in read_csv(_FOLDER / f"{name}.csv", ("answer", ENGLISH))
    ]


@lru_cache(maxsize=8)  # it may load two decks, and is asked for each player
def check_questions(deck: Deck | None) -> tuple[str, list[Labelled]]:
    """About portraits, and the decks that they are from. Shipped decks add what this one lacks."""
    found: dict[str, list[Labelled]] = {}
    hashes = set()
    for each in chain(filter(None, [deck]), map(load_deck, (DEFAULT_DECK, "crowds"))):
        missing = PORTRAIT_QUESTIONS - sum(map(len, found.values()))
        if each.hash not in hashes and (more := trait_questions(each)[:missing]):
            found.setdefault(each.name, []).extend(more)
            hashes.add(each.hash)
            if len(more) == missing:
                break
    return " and ".join(found), [*chain.from_iterable(found.values())]


def trait_questions(deck: Deck) -> list[Labelled]:
    """Each is true as often as it is false, so that the question alone gives nothing away."""
    draw = random.Random(0)
    columns = []
    for question, answers in deck.facts.items():
        cards = draw.sample(list(answers), len(answers))
        true = [Labelled(card, question, YES) for card in cards if answers[card]]
        false = [Labelled(card, question, NO) for card in cards if not answers[card]]
        columns.append(list(zip(true, false, strict=False)))
    pairs = filter(None, chain.from_iterable(zip_longest(*columns)))
    return list(chain.from_iterable(pairs))[:PORTRAIT_QUESTIONS]
