"""A plan of several boards. A few traits split each board, and most of its cards share the rest."""

import itertools
import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from bench.decks.deck import Card, Deck
from bench.errors import UserError
from bench.making.checking import MOST_FOR_A_LIST, fixed_list_of, questions_needed
from bench.making.portraits.invented_names import MOST_NAMES, invented_names
from bench.making.portraits.plan import (
    CROWD_QUESTIONS,
    HAIR_COLOURS,
    SKINS,
    DeckPlan,
    Look,
    Person,
    check_size,
    plan_people,
    questions_for,
)

_BOTH = (False, True)
_COLOURS = {
    "hair": HAIR_COLOURS,
    "shirt": ("blue", "green", "red", "yellow"),
    "background": ("blue", "green", "pink", "white"),
}
_TRAITS = {trait: _COLOURS.get(trait, _BOTH) for trait in CROWD_QUESTIONS}
# These have no question. They never split a board, or a fixed list could ask about them.
_UNRECORDED: dict[str, Sequence[Any]] = {
    "skin": [skin for skin in SKINS if skin != "brown"],  # on which a red beard is lost
    "woman": _BOTH,
    "age": (25, 35, 45, 55),
}
_HAT_COLOUR = "brown"  # which nothing else has
# Of a board's cards, this share strays from each trait that the others share. With none, any
# question that splits a board at all would be a best one.
_STRAYS = 1 / 12
# The strays all come from this share. Spread over the board, they would let any list finish early.
_ODD = 1 / 8
_TRIES = 10

_Value = TypeVar("_Value")


def plan_deck(boards: int | None, cards: int, seed: int) -> DeckPlan:
    """With `boards` None, the simple plan: one board, which the same few questions always split."""
    if boards is not None:
        return plan_crowds(boards, cards, seed)
    people = plan_people(cards, seed)
    return DeckPlan(people, questions_for(people))


def plan_crowds(boards: int, cards: int, seed: int) -> DeckPlan:
    """The most even questions find every card at par, and a fixed list does badly.

    With few or large boards no plan holds a list to `MOST_FOR_A_LIST`, and the best one is taken.
    """
    check_size(cards)
    most = MOST_NAMES // cards
    if not 1 <= boards <= most:
        raise UserError(f"--boards takes 1 to {most} for boards of {cards} cards, not {boards:,}.")
    dice = random.Random(f"crowds {seed}")
    scores: dict[DeckPlan, float] = {}
    for _ in range(_TRIES):
        plan = DeckPlan(tuple(_people(boards, cards, dice)), CROWD_QUESTIONS)
        scores[plan] = fixed_list_of(_deck_of(plan.people)).score
        if scores[plan] <= MOST_FOR_A_LIST:
            break
    return min(scores, key=scores.__getitem__)


def _people(boards: int, cards: int, dice: random.Random) -> Iterator[Person]:
    # Names are drawn apart from the traits, and a board lists its cards by name.
    names, par = invented_names(boards * cards, dice), (cards - 1).bit_length()
    used: Counter[object] = Counter()
    for number in range(boards):
        splits, own = _splits(par, used, dice), sorted(names[number * cards :][:cards])
        usual = {
            trait: _least_used(trait, values, used, dice)
            for trait, values in (_TRAITS | _UNRECORDED).items()
            if trait not in splits
        }
        # A stray trait can tempt the most even question off the shortest path.
        while questions_needed(_deck_of(board := _board(own, splits, usual, dice))) > par:
            pass
        style = dice.getrandbits(31)
        yield from (replace(person, board=str(number + 1), style=style) for person in board)


def _splits(count: int, used: Counter[object], dice: random.Random) -> dict[str, Sequence[Any]]:
    """The traits that split the next board, with two values each: those least used so far."""
    choices = list(itertools.combinations(_TRAITS, count))
    dice.shuffle(choices)

    def overlap(traits: Sequence[str]) -> tuple[int, int]:
        pairs = itertools.combinations(traits, 2)
        return sum(used[trait] for trait in traits), sum(used[pair] for pair in pairs)

    traits = min(choices, key=overlap)
    used.update([*traits, *itertools.combinations(traits, 2)])
    return {
        trait: _least_used(trait, list(itertools.combinations(_TRAITS[trait], 2)), used, dice)
        for trait in traits
    }


def _least_used(
    trait: str, values: Sequence[_Value], used: Counter[object], dice: random.Random
) -> _Value:
    value = min(dice.sample(values, len(values)), key=lambda each: used[trait, each])
    used[trait, value] += 1
    return value


def _board(
    names: Sequence[str],
    splits: Mapping[str, Sequence[Any]],
    usual: Mapping[str, Any],
    dice: random.Random,
) -> list[Person]:
    # Each card has a bit for each split. Of all sets of codes, the lowest have the most pairs that
    # differ in one bit alone, so a list that misses one split finds the fewest cards.
    bits = [(trait, dice.sample(splits[trait], 2)) for trait in dice.sample([*splits], len(splits))]
    cards = [
        {**usual, **{trait: pair[code >> bit & 1] for bit, (trait, pair) in enumerate(bits)}}
        for code in dice.sample(range(len(names)), len(names))
    ]
    odd = dice.sample(cards, round(len(cards) * _ODD))
    for trait, shared in usual.items():
        others = [value for value in (_TRAITS | _UNRECORDED)[trait] if value != shared]
        for card in dice.sample(odd, round(len(cards) * _STRAYS)):
            card[trait] = dice.choice(others)
    return [
        _person(name, dice.getrandbits(31), **card) for name, card in zip(names, cards, strict=True)
    ]


def _person(
    name: str, seed: int, woman: bool, age: int, skin: str, shirt: str, hat: bool, **traits: Any
) -> Person:
    look = Look(**traits, hat_colour=_HAT_COLOUR if hat else None)
    return Person(name, look, woman and not look.beard, age, skin, shirt, seed)


def _deck_of(people: Sequence[Person]) -> Deck:
    cards = (Card(each.name, traits=each.traits, board=each.board) for each in people)
    return Deck("the plan", "portraits", tuple(cards), questions=CROWD_QUESTIONS)
