"""A cartoon deck from DiceBear. Code draws it, so its traits are exact and need no check."""

import json
import random
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

from dicebear import Avatar, Style
from resvg_py import svg_to_bytes

from bench.decks.deck import Card, Deck
from bench.decks.pictures import PORTRAIT_SIDE
from bench.making.folder import drafts_in, save_deck
from bench.making.portraits.plan import SKINS, Person, plan_people, questions_for

CREDIT = (
    "Avataaars by Pablo Stanley (https://avataaars.com/), free for personal and commercial use; "
    "drawn with DiceBear."
)
_SKIN = dict(zip(SKINS, ("#ffdbb4", "#edb98a", "#d08b5b", "#ae5d29", "#8a5a3c"), strict=True))
_HAIR = {"black": "#1c1614", "blond": "#f0cd6a", "red": "#c93305", "grey": "#b9b9bd"}
_CLOTH = {
    "blue": "#2f6fd6",
    "green": "#2f9e55",
    "red": "#d9363c",
    "purple": "#8047c2",
    "yellow": "#f7d53c",
    "grey": "#929598",
}
# Only the variants that leave no doubt: no bob is plainly long or short, and a blazer hides
# the shirt's colour.
_HATS = ("hat", "winterHat03", "winterHat04")
_LONG = ("curvy", "dreads", "straight01", "straight02", "straightAndStrand")
_LONG_BESIDE_A_BEARD = ("straight01", "straight02")
_SHORT = ("dreads01", "shortCurly", "shortFlat", "shortRound", "shortWaved")
_CLOTHES = ("collarAndSweater", "hoodie", "shirtCrewNeck", "shirtScoopNeck", "shirtVNeck")


def drawn_deck(out: Path, cards: int, seed: int) -> Deck:
    people = plan_people(cards, seed)
    style = Style(json.loads(files("dicebear_styles").joinpath("avataaars.json").read_bytes()))
    with drafts_in(out) as drafts:
        drawn = []
        for person in people:
            image = drafts / f"{person.name}.png"
            svg = Avatar(style, _options(person)).to_string()
            image.write_bytes(svg_to_bytes(svg, width=PORTRAIT_SIDE, skip_system_fonts=True))
            traits = {**person.look.traits, "shirt": person.shirt}
            drawn.append(Card(person.name, image, traits=traits))
        provenance = {
            "command": f"deck portraits --drawn --cards {cards} --seed {seed}",
            "dicebear-styles": version("dicebear-styles"),
        }
        deck = Deck(
            out.name,
            "portraits",
            tuple(drawn),
            title="Drawn portraits",
            credit=CREDIT,
            questions=questions_for(people),
            provenance=provenance,
        )
        return save_deck(deck, out)


def _options(person: Person) -> dict[str, object]:
    look, pick = person.look, random.Random(person.seed).choice
    hair = _HAIR[look.hair or pick(("black", "red"))]
    long = _LONG_BESIDE_A_BEARD if look.beard else _LONG
    return {
        "backgroundColor": "#e4e9ee",
        "skinColor": _SKIN[person.skin],
        "topVariant": pick(_HATS if look.hat else long if look.long_hair else _SHORT),
        "hairColor": hair,
        "hatColor": _CLOTH[look.hat_colour or "blue"],
        "facialHairProbability": 100 * look.beard,
        "facialHairVariant": pick(("beardMedium", "beardMajestic")),
        "facialHairColor": hair,
        "accessoriesProbability": 100 * look.glasses,
        "accessoriesVariant": pick(("prescription02", "round")),
        "accessoriesColor": "#262e33",
        "mouthVariant": "smile" if look.smile else "sad",
        "eyesVariant": "default",
        "eyebrowsVariant": "defaultNatural" if look.smile else "sadConcernedNatural",
        "clothesVariant": pick(_CLOTHES),
        "clothesColor": _CLOTH[person.shirt],
    }
