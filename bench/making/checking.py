"""What would make a deck unfair or unplayable. Cards are compared within their board."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from statistics import fmean

import numpy as np

from bench.decks.board import BOARD_LIMITS, BOARD_SIZES
from bench.decks.deck import Card, Deck
from bench.decks.names import loose
from bench.decks.pictures import read_picture
from bench.games.baselines import SCRIPT, can_play
from bench.games.catalogue import GAMES
from bench.games.fixed_list import FixedList, best_fixed_list, worth
from bench.games.game import Game
from bench.games.table import Table
from bench.languages.language import ENGLISH, load_language

LOOK_ALIKE = 0.98  # correlation of two thumbnails
MOST_FOR_A_LIST = 0.6  # that a fixed list should score on a deck of several boards
_A_DETAIL = 0.5  # at one pixel of two thumbnails, in standard deviations. Copies differ by less.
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
    if deck.board_size not in BOARD_SIZES:
        return [*found, f"{BOARD_LIMITS}, not {deck.board_size}."]
    if alike := look_alikes(deck):
        found.append(f"Pictures look alike: {_listed(alike)}. Replace one of each pair.")
    if not any(deck.facts.values()):
        return found
    if equal := equal_traits(deck):
        found.append(
            f"No known trait tells these apart: {_listed(equal)}. "
            "Guided moves cannot separate them until one is added."
        )
    elif (needed := questions_needed(deck)) > (par := (deck.board_size - 1).bit_length()) + 2:
        found.append(
            f"The traits split the deck unevenly: up to {needed} questions, for par {par}."
        )
    several = len(deck.boards) > 1 and takes_a_list(deck)
    if several and (score := fixed_list_of(deck).score) > MOST_FOR_A_LIST:
        found.append(
            f"A fixed list of questions scores {score:.3f} without reading the boards. For "
            f"{MOST_FOR_A_LIST} or less, use more boards, each split by other traits."
        )
    return found


def look_alikes(deck: Deck) -> list[tuple[Card, Card]]:
    """Pairs of nearly the same picture, whatever their size, brightness or compression.

    Two that differ in a trait may be drawn alike on purpose, and need only differ in some detail.
    """
    pairs = []
    for cards in deck.boards.values():
        pictures = [read_picture(c.image, 128).resize(_THUMBNAIL) for c in cards if c.image]
        pixels = np.array(pictures, dtype=np.float32).reshape(len(cards), -1)
        pixels -= pixels.mean(axis=1, keepdims=True)
        pixels += 1e-3  # so that two blank pictures are alike, and not undefined
        pixels /= np.sqrt(np.mean(pixels**2, axis=1, keepdims=True))
        correlations = pixels @ pixels.T / pixels.shape[1]
        for one, other in np.argwhere(np.triu(correlations >= LOOK_ALIKE, k=1)):
            has_detail = np.abs(pixels[one] - pixels[other]).max() >= _A_DETAIL
            if not (has_detail and _told_apart(deck, cards[one], cards[other])):
                pairs.append((cards[one], cards[other]))
    return pairs


def equal_traits(deck: Deck) -> list[tuple[Card, Card]]:
    """Pairs for which no question has two different known answers."""
    return [
        (one, other)
        for cards in deck.boards.values()
        for one, other in itertools.combinations(cards, 2)
        if not _told_apart(deck, one, other)
    ]


def questions_needed(deck: Deck) -> int:
    """The longest hunt of a player who sees every known trait, and asks the most even question."""
    return max(asked for asked, _ in _even_hunts(deck))


def even_score(deck: Deck) -> float:
    """What that player scores. It loses where no question tells the last cards apart."""
    table = _table_of(deck)
    return fmean(worth(table, asked) * found for asked, found in _even_hunts(deck))


def takes_a_list(deck: Deck) -> bool:
    """Whether the game that the deck is meant for can be played with its trait questions."""
    game = _game_of(deck)
    return deck.board_size in game.deck_sizes and can_play(SCRIPT, game.rules, deck)


def fixed_list_of(deck: Deck) -> FixedList:
    return best_fixed_list(_table_of(deck))


def _game_of(deck: Deck) -> Game:
    return next(game for game in GAMES.values() if deck.kind in game.deck_kinds)


@lru_cache(maxsize=8)  # the same table, so that its list is searched for once
def _table_of(deck: Deck) -> Table:
    return _game_of(deck).table(deck, load_language(ENGLISH))


def _told_apart(deck: Deck, one: Card, other: Card) -> bool:
    return any({known.get(one), known.get(other)} == {True, False} for known in deck.facts.values())


def _even_hunts(deck: Deck) -> Iterator[tuple[int, bool]]:
    """For each card, the questions that were asked, and whether it alone stands after them."""
    for cards in deck.boards.values():
        splits = [
            [{card for card in cards if known.get(card) is answer} for answer in (True, False)]
            for known in deck.facts.values()
        ]
        for secret in cards:
            standing, asked = set(cards), 0
            while useful := [
                (yes & standing, no & standing)
                for yes, no in splits
                if (secret in yes and no & standing) or (secret in no and yes & standing)
            ]:
                yes, no = max(useful, key=lambda sides: min(map(len, sides)))
                standing -= no if secret in yes else yes
                asked += 1
            yield asked, len(standing) == 1


def _listed(groups: Sequence[Sequence[Card]]) -> str:
    names = [" and ".join(card.name for card in group) for group in groups[:_LISTED]]
    more = [f"{len(groups) - _LISTED:,} more"] if len(groups) > _LISTED else []
    return "; ".join(names + more)
