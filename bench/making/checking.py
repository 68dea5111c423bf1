"""What would make a deck unfair or unplayable."""

import itertools
import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from bench.decks.board import BOARD_LIMITS, BOARD_SIZES
from bench.decks.deck import Card, Deck
from bench.decks.names import loose
from bench.decks.pictures import read_picture

LOOK_ALIKE = 0.98  # correlation of two thumbnails
_THUMBNAIL = (32, 32)
_LISTED = 10


def problems(deck: Deck) -> list[str]:
    """A sentence for each kind of flaw, with its remedy. Needs no model."""
    found = []
    spellings = defaultdict(list)
    for card in deck.cards:
        spellings[loose(card.name)].append(card)
    if close := [cards for cards in spellings.values() if len(cards) > 1]:
        found.append(f"Only punctuation tells these names apart: {_listed(close)}.")
    if not deck.has_images:
        return found
    if len(deck.cards) not in BOARD_SIZES:
        return [*found, f"{BOARD_LIMITS}, not {len(deck.cards)}."]
    if alike := look_alikes(deck.cards):
        found.append(f"Pictures look alike: {_listed(alike)}. Replace one of each pair.")
    if not any(deck.facts.values()):
        return found
    if equal := equal_traits(deck):
        found.append(
            f"No known trait tells these apart: {_listed(equal)}. "
            "Guided moves cannot separate them until one is added."
        )
    elif (needed := questions_needed(deck)) > (par := math.ceil(math.log2(len(deck.cards)))) + 2:
        found.append(
            f"The traits split the deck unevenly: up to {needed} questions, for par {par}."
        )
    return found


def look_alikes(cards: Sequence[Card]) -> list[tuple[Card, Card]]:
    """Pairs of nearly the same picture, whatever their size, brightness or compression."""
    pictures = [read_picture(card.image, 128).resize(_THUMBNAIL) for card in cards if card.image]
    pixels = np.array(pictures, dtype=np.float32).reshape(len(cards), -1)
    pixels -= pixels.mean(axis=1, keepdims=True)
    pixels += 1e-3  # so that two blank pictures are alike, and not undefined
    pixels /= np.linalg.norm(pixels, axis=1, keepdims=True)
    alike = np.argwhere(np.triu(pixels @ pixels.T >= LOOK_ALIKE, k=1))
    return [(cards[one], cards[other]) for one, other in alike]


def equal_traits(deck: Deck) -> list[tuple[Card, Card]]:
    """Pairs for which no question has two different known answers."""
    return [
        (one, other)
        for one, other in itertools.combinations(deck.cards, 2)
        if not any(
            {known.get(one), known.get(other)} == {True, False} for known in deck.facts.values()
        )
    ]


def questions_needed(deck: Deck) -> int:
    """The longest hunt of a player who sees every known trait, and asks the most even question."""
    splits = [
        [{card for card, truth in known.items() if truth is answer} for answer in (True, False)]
        for known in deck.facts.values()
    ]

    def hunt(secret: Card) -> int:
        standing, asked = set(deck.cards), 0
        while useful := [
            (yes & standing, no & standing)
            for yes, no in splits
            if (secret in yes and no & standing) or (secret in no and yes & standing)
        ]:
            yes, no = max(useful, key=lambda sides: min(map(len, sides)))
            standing -= no if secret in yes else yes
            asked += 1
        return asked

    return max(map(hunt, deck.cards))


def _listed(groups: Sequence[Sequence[Card]]) -> str:
    names = [" and ".join(card.name for card in group) for group in groups[:_LISTED]]
    more = [f"{len(groups) - _LISTED:,} more"] if len(groups) > _LISTED else []
    return "; ".join(names + more)
