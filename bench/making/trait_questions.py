"""The question that asks about each column of a user's table of traits."""

import re
from collections.abc import Sequence
from pathlib import Path

from bench.decks.deck import Card
from bench.decks.names import loose
from bench.errors import UserError
from bench.making.portraits.plan import QUESTIONS
from bench.records import Trait
from bench.terminal import warn

MAX_VALUES = 8

_TRUTHS = ("yes", "no", "true", "false", "y", "n")

# (header, question) for a column of yes and no. The first header that fits is used.
_YES_OR_NO = (
    (r"(?:is )?(?:wears|wearing) (hat|cap|scarf|tie|necklace)", r"Is this person wearing a \1?"),
    (r"(?:is )?(?:wears|wearing) (.+)", r"Is this person wearing \1?"),
    (r"(?:has )?(hat|cap|scarf|tie|necklace|headscarf)", r"Is this person wearing a \1?"),
    (r"(?:has )?((?:sun)?glasses|earrings|lipstick|make-?up)", r"Is this person wearing \1?"),
    (r"(?:has )?(beard|mo?ustache|fringe|ponytail|tattoo)", r"Does this person have a \1?"),
    (r"(?:has )?(.+ (?:hair|eyes)|freckles|bangs)", r"Does this person have \1?"),
    (r"smiles?", QUESTIONS["smile"]),
    (r"has (.+)", r"Does this person have \1?"),
    (r"(?:is )?(man|woman|child|boy|girl)", r"Is this person a \1?"),
    (r"(bald|blonde?|smiling|young|old|male|female|outdoors|indoors)", r"Is this person \1?"),
    (r"is (.+)", r"Is this person \1?"),
    (r"(.+)", r'Does "\1" describe this person?'),
)
_ONE_OF_SEVERAL = (
    (r"(hair|eyes)(?: colou?r)?", r"Does this person have {} \1?"),
    (r"(.+)", r"Is this person's \1 {}?"),
)


def trait_questions(cards: Sequence[Card], table: Path) -> dict[str, str]:
    questions = {}
    for trait in dict.fromkeys(trait for card in cards for trait in card.traits):
        values = {card.name: card.traits[trait] for card in cards if trait in card.traits}
        if question := _question(trait, values, table):
            questions[trait] = question
        else:
            warn(
                f"Column {trait!r} gets no question: that takes yes and no, or 2 to "
                f"{MAX_VALUES} different values that are not numbers."
            )
    return questions


def _question(trait: str, values: dict[str, Trait], table: Path) -> str | None:
    words = " ".join(trait.replace("_", " ").split())
    written_out = words.capitalize() if words.endswith("?") and len(words.split()) > 2 else None
    if all(isinstance(value, bool) for value in values.values()):
        return written_out or _worded(words.removesuffix("?"), _YES_OR_NO)
    texts = {name: str(value) for name, value in values.items()}
    column = f"{table}: column {trait!r}"
    others = [name for name, text in texts.items() if loose(text) not in _TRUTHS]
    if len(others) < len(texts) or (written_out and "{}" not in written_out):
        name = (others or list(texts))[0]
        raise UserError(
            f"{column} is answered by yes or no, but {name} has {texts[name]!r}. "
            "Write yes or no, or leave the cell empty if it is unknown."
        )
    different = set(texts.values())
    if not 1 < len(different) <= MAX_VALUES or any(loose(text).isdigit() for text in different):
        return None
    _refuse_false_values(texts, column)
    return written_out or _worded(words.removesuffix("?"), _ONE_OF_SEVERAL)


def _refuse_false_values(texts: dict[str, str], column: str) -> None:
    """Beside "red", a cell of "red." or "na" would record that the card is known not to be red."""
    spellings: dict[str, str] = {}
    for name, text in texts.items():
        if loose(text) in ("", "na"):
            raise UserError(f"{column} has {text!r} for {name}. Leave an unknown cell empty.")
        if (first := spellings.setdefault(loose(text), text)) != text:
            raise UserError(f"{column} has both {first!r} and {text!r} ({name}). Spell them alike.")


def _worded(words: str, forms: Sequence[tuple[str, str]]) -> str | None:
    matches = ((re.fullmatch(header, words), question) for header, question in forms)
    return next((match.expand(question) for match, question in matches if match), None)
