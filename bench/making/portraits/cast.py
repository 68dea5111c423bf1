"""A language model gives each planned person a name and a description."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from bench.decks.names import loose
from bench.inference.dispatcher import Model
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


class Character(BaseModel):
    name: str
    description: str


@dataclass(frozen=True, slots=True)
class Role:
    person: Person
    name: str
    prompt: str  # for the image model


async def write_cast(writer: Model, people: Sequence[Person], theme: str) -> list[Role]:
    """A role for each person. One whose written name is unfit or taken keeps the planned name."""
    prompts = [prompt("portraits/person.jinja", person=person, theme=theme) for person in people]
    characters = await write_all(
        "Writing characters",
        [
            write_json(writer, text, Character, 100, person.seed, _TEMPERATURE)
            for text, person in zip(prompts, people, strict=True)
        ],
    )
    if unread := characters.count(None):
        warn(f"{writer.label} wrote nothing readable for {unread} cards, which follow the plan.")
    taken = {loose(person.name) for person in people}
    roles = []
    for person, written in zip(people, characters, strict=True):
        character = written or Character(name="", description="")
        name = character.name.strip().partition(" ")[0].capitalize()
        if not (name.isalpha() and 3 <= len(name) <= 12) or loose(name) in taken:
            name = person.name
        taken.add(loose(name))
        clauses = re.split(r"(?<=[.,;])\s", character.description)
        description = " ".join(clause for clause in clauses if not _TRAIT_WORDS.search(clause))
        text = prompt(
            "portraits/portrait.jinja", person=person, theme=theme, description=description
        )
        roles.append(Role(person, name, " ".join(text.split())))
    return roles
