"""Who is on the cards of a portrait deck, decided by the seed before anything is drawn."""

import itertools
import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bench.decks.board import BOARD_LIMITS, BOARD_SIZES
from bench.errors import UserError
from bench.making.portraits.first_names import MEN, WOMEN
from bench.records import Trait

QUESTIONS = {
    "glasses": "Is this person wearing glasses?",
    "beard": "Does this person have a beard?",
    "smile": "Is this person smiling?",
    "hat": "Is this person wearing a hat?",
    "hair": "Does this person have {} hair?",
    "long_hair": "Does this person have long hair?",
    "hat_colour": "Is this person wearing a {} hat?",
}
# On a crowd's cards a hat leaves the hair in sight, so every card has an answer to each of these.
CROWD_QUESTIONS = {
    **{trait: question for trait, question in QUESTIONS.items() if trait != "hat_colour"},
    "headphones": "Is this person wearing headphones?",
    "bow_tie": "Is this person wearing a bow tie?",
    "flower": "Is this person wearing a flower?",
    "shirt": "Is this person's shirt {}?",
    "background": "Is the background {}?",
}
SKINS = ("pale", "light", "olive", "brown", "dark brown")
SHIRTS = ("blue", "green", "red", "purple", "yellow", "grey")
_HAT_COLOURS = ("blue", "green", "red", "purple")
HAIR_COLOURS = ("black", "blond", "red", "grey")


@dataclass(frozen=True, slots=True)
class Look:
    """What tells a card from every other. None is hidden, as hair may be by a hat, or unplanned."""

    glasses: bool
    beard: bool
    smile: bool
    hat_colour: str | None = None
    hair: str | None = None
    long_hair: bool | None = None
    headphones: bool | None = None
    bow_tie: bool | None = None
    flower: bool | None = None
    background: str | None = None

    @property
    def face(self) -> tuple[bool, bool, bool]:
        return self.glasses, self.beard, self.smile

    @property
    def head(self) -> str:
        """The differences above the face that even small models see."""
        return "fair" if self.hair in ("blond", "red") else self.hair or "hat"

    @property
    def hat(self) -> bool:
        return self.hat_colour is not None

    @property
    def traits(self) -> dict[str, Trait]:
        values = {trait: getattr(self, trait, None) for trait in QUESTIONS | CROWD_QUESTIONS}
        return {trait: value for trait, value in values.items() if value is not None}


@dataclass(frozen=True, slots=True)
class Person:
    name: str
    look: Look
    woman: bool
    age: int
    skin: str
    shirt: str
    seed: int  # for everything that the plan leaves open
    board: str = ""
    style: int = 0  # a seed for what a board's drawings have in common

    @property
    def traits(self) -> dict[str, Trait]:
        return {**self.look.traits, "shirt": self.shirt}


@dataclass(frozen=True, eq=False)
class DeckPlan:
    people: Sequence[Person]
    questions: Mapping[str, str]


def check_size(cards: int) -> None:
    if cards not in BOARD_SIZES:
        raise UserError(f"{BOARD_LIMITS}, not {cards:,}.")


def plan_people(count: int, seed: int) -> list[Person]:
    """`count` people, no two of whom look the same, in the order of their names."""
    check_size(count)
    dice = random.Random(f"people {seed}")
    looks = _balanced_looks(count, dice)
    dice.shuffle(looks)
    # Half have beards, so most of the rest are women.
    beardless = sorted((look for look in looks if not look.beard), key=lambda x: bool(x.long_hair))
    women = set(beardless[len(beardless) // 4 :])
    names = {True: iter(WOMEN), False: iter(MEN)}
    people = [
        Person(next(names[look in women]), look, look in women, _age(look, dice), skin, shirt, own)
        for look, skin, shirt, own in zip(
            looks,
            _evenly(SKINS, count, dice),
            _evenly(SHIRTS, count, dice),
            dice.sample(range(2**31), count),
            strict=True,
        )
    ]
    return sorted(people, key=lambda person: person.name)


def questions_for(people: Sequence[Person]) -> dict[str, str]:
    """Small models take a hat's colour for the shirt's, so it is asked only where it must be."""
    hatted = [person.look.face for person in people if person.look.hat]
    needed = len(set(hatted)) < len(hatted)
    return {trait: text for trait, text in QUESTIONS.items() if needed or trait != "hat_colour"}


def _balanced_looks(count: int, dice: random.Random) -> list[Look]:
    """Take, each time, the look that the deck is shortest of."""
    both = (False, True)
    faces = list(itertools.product(both, both, both))
    spare = [Look(*face, hat_colour=colour) for face in faces for colour in _HAT_COLOURS] + [
        Look(*face, hair=colour, long_hair=long)
        for face, colour, long in itertools.product(faces, HAIR_COLOURS, both)
    ]
    dice.shuffle(spare)
    taken: Counter[object] = Counter()

    def ranks(look: Look) -> list[list[object]]:
        return [
            [look.face],
            list(enumerate(look.face)),
            [(look.face, look.head)],
            [look.head],
            [
                (look.face, "long", look.long_hair),
                *look.traits.items(),
                (look.hair, look.long_hair),
            ],
        ]

    def surplus(look: Look) -> list[float]:
        counts: list[float] = [sum(taken[key] for key in keys) for keys in ranks(look)]
        if look.head == "grey":  # easily taken for blond, so it waits until the others are used
            counts[2] += 0.5
        return counts

    looks = []
    for _ in range(count):
        looks.append(min(spare, key=surplus))
        spare.remove(looks[-1])
        taken.update(itertools.chain(*ranks(looks[-1])))
    return looks


def _age(look: Look, dice: random.Random) -> int:
    youngest, oldest = (60, 80) if look.hair == "grey" else (20, 80 if look.hat else 55)
    return dice.randrange(youngest, oldest + 1, 5)


def _evenly(values: Sequence[str], count: int, dice: random.Random) -> list[str]:
    return dice.sample(list(itertools.islice(itertools.cycle(values), count)), count)
