"""A language model gives each planned person a name and a description."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from bench.decks.names import loose
from bench.inference.dispatch.dispatcher import Model
from bench.making.portraits.plan import Person
from bench.making.writing import prompt, write_all, write_json
from bench.terminal import warn

_TEMPERATURE = 0.9
# A description that speaks of a planned trait may contradict the plan.
_TRAIT_WORDS = re.compile(
    r"\b(?:\w*glasses|spectacles|beard\w*|mo?ustache\w*|smil\w+|grin(?:s|ning)?|hair(?:ed)?|bald"
    r"|hats?|caps?|helmets?)\b",
    re.IGNORECASE,
)
_CROWD_TRAIT_WORDS = re.compile(
    r"\b(?:head(?:phones|sets?)|(?:bow ?)?ties?|flowers?|\w*shirts?|cloth\w+|wear\w*|dressed"
    r"|background|backdrop|behind)\b",
    re.IGNORECASE,
)


class WrittenCharacter(BaseModel):
    name: str
    description: str


@dataclass(frozen=True, slots=True)
class Character:
    person: Person
    name: str
    prompt: str  # for the image model


async def write_characters(writer: Model, people: Sequence[Person], theme: str) -> list[Character]:
    """One for each person. A written name that is unfit or taken gives way to the planned one.

    So does any name in a crowd: it would tell a player who can have a beard.
    """
    prompts = [
        prompt(f"portraits/{'crowd_' if each.board else ''}person.jinja", person=each, theme=theme)
        for each in people
    ]
    replies = await write_all(
        "Writing characters",
        [
            write_json(writer, text, WrittenCharacter, 100, person.seed, _TEMPERATURE)
            for text, person in zip(prompts, people, strict=True)
        ],
    )
    if unread := replies.count(None):
        warn(f"{writer.label} wrote nothing readable for {unread} cards, which follow the plan.")
    taken = {loose(person.name) for person in people}
    characters = []
    for person, reply in zip(people, replies, strict=True):
        written = reply or WrittenCharacter(name="", description="")
        name = written.name.strip().partition(" ")[0].capitalize()
        if person.board or not (name.isalpha() and 3 <= len(name) <= 12) or loose(name) in taken:
            name = person.name
        taken.add(loose(name))
        clauses = re.split(r"(?<=[.,;])\s", written.description)
        barred = (_TRAIT_WORDS, _CROWD_TRAIT_WORDS) if person.board else (_TRAIT_WORDS,)
        description = " ".join(c for c in clauses if not any(words.search(c) for words in barred))
        text = prompt(
            "portraits/portrait.jinja", person=person, theme=theme, description=description
        )
        characters.append(Character(person, name, " ".join(text.split())))
    return characters
