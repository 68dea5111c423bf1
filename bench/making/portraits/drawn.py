"""A cartoon deck from DiceBear. Code draws it, so its traits are exact and need no check."""

import io
import json
import random
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

from dicebear import Avatar, Style
from PIL import Image
from resvg_py import svg_to_bytes

from bench.decks.deck import Card, Deck
from bench.decks.pictures import PORTRAIT_SIDE
from bench.making.folder import drafts_in, save_deck
from bench.making.portraits.crowds import plan_deck
from bench.making.portraits.plan import SKINS, Person
from bench.making.portraits.props import dressed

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

# A crowd's cards carry more, and all of it has to show at once.
_CROWD_HAIR = _HAIR | {"blond": "#f5c518"}  # a paler beard is lost on pale skin
_SHORT_UNDER_A_HAT = ("shortCurly", "shortRound")
_LONG_BESIDE_A_SHIRT = "straight02"
_PLAIN_SHIRTS = ("shirtCrewNeck", "shirtScoopNeck", "shirtVNeck")
_BACKGROUND = {"blue": "#8ecbff", "green": "#9be39b", "pink": "#ffb3d9", "white": "#ffffff"}
_CROWD_SIDE, _CROWD_COLOURS = 384, 64  # so that hundreds of cards are a small download


def drawn_deck(out: Path, boards: int | None, cards: int, seed: int) -> Deck:
    """With `boards` None, the simple plan."""
    plan = plan_deck(boards, cards, seed)
    style = Style(json.loads(files("dicebear_styles").joinpath("avataaars.json").read_bytes()))
    with drafts_in(out) as drafts:
        drawn = []
        for person in plan.people:
            image = drafts / f"{person.name}.png"
            image.write_bytes(_draw(person, style))
            traits = person.traits
            if person.board:  # every hat of a crowd has the same colour
                traits.pop("hat_colour", None)
            drawn.append(Card(person.name, image, traits=traits, board=person.board))
        kind = "--simple" if boards is None else f"--boards {boards}"
        provenance = {
            "command": f"deck portraits --drawn {kind} --cards {cards} --seed {seed}",
            "dicebear-styles": version("dicebear-styles"),
        }
        deck = Deck(
            out.name,
            "portraits",
            tuple(drawn),
            title="Drawn portraits" if boards is None else "Drawn crowds",
            credit=CREDIT,
            questions=plan.questions,
            provenance=provenance,
        )
        return save_deck(deck, out)


def _draw(person: Person, style: Style) -> bytes:
    look = person.look
    if not (look.background and look.hair):  # the simple plan
        return _png(Avatar(style, _options(person)).to_string(), PORTRAIT_SIDE)
    hair = _CROWD_HAIR[look.hair]
    svg = Avatar(style, _crowd_options(person, hair)).to_string()
    svg = dressed(svg, look, _SKIN[person.skin], hair, _BACKGROUND[look.background])
    picture, file = Image.open(io.BytesIO(_png(svg, _CROWD_SIDE))), io.BytesIO()
    picture.convert("RGB").quantize(_CROWD_COLOURS, Image.Quantize.FASTOCTREE).save(file, "PNG")
    return file.getvalue()


def _png(svg: str, side: int) -> bytes:
    return bytes(svg_to_bytes(svg, width=side, skip_system_fonts=True))


def _crowd_options(person: Person, hair: str) -> dict[str, object]:
    """A board's cards share their cut of hair and clothes, which would else be one more trait."""
    pick = random.Random(person.style).choice
    short, shirt = pick(_SHORT_UNDER_A_HAT), pick(_PLAIN_SHIRTS)
    return _options(person) | {
        "backgroundColor": "#00000000",
        "topVariant": _LONG_BESIDE_A_SHIRT if person.look.long_hair else short,
        "hairColor": hair,
        "facialHairColor": hair,
        "facialHairVariant": "beardMajestic",
        "accessoriesProbability": 0,
        "mouthProbability": 0,
        "clothesVariant": shirt,
    }


def _options(person: Person) -> dict[str, object]:
    look, pick = person.look, random.Random(person.seed).choice
    hair = _HAIR[look.hair or pick(("black", "red"))]
    long = _LONG_BESIDE_A_BEARD if look.beard else _LONG
    return {
        "backgroundColor": "#e4e9ee",
        "skinColor": _SKIN[person.skin],
        "topVariant": pick(_HATS if look.hat else long if look.long_hair else _SHORT),
        "hairColor": hair,
        "hatColor": _CLOTH.get(look.hat_colour or "", _CLOTH["blue"]),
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
