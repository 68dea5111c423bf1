"""Cards from a CSV table, as people and spreadsheets write one."""

import re
from collections.abc import Collection
from pathlib import Path

from bench.decks.deck import ANY_LANGUAGE, Card
from bench.errors import UserError
from bench.files import read_csv
from bench.records import Trait

# A card's fields, and their other headers. Any other column is a trait.
FIELDS = {
    "name": ("term", "word"),
    "description": ("definition", "meaning", "definitions", "descriptions"),
    "aliases": ("alias", "synonyms"),
    "board": (),
}

_TRUTHS = dict.fromkeys(("true", "yes", "y", "1", "1.0"), True)
_TRUTHS |= dict.fromkeys(("false", "no", "n", "0", "0.0"), False)
_UNKNOWN = re.compile(
    r"#?n[/.]a\.?|#na|<na>|nan|null|unknown|[-–—?]+|#(?:ref|value|name|num|null|div/0)[!?]"
)


def cards_from_csv(path: Path) -> list[tuple[int, Card]]:
    """(line, card) pairs."""
    rows = read_csv(path, ["name"], FIELDS)
    columns = dict.fromkeys(column for _, row in rows for column in row if column not in FIELDS)
    traits = {
        column: _trait_values([row[column] for _, row in rows if column in row])
        for column in columns
    }
    cards = []
    for line, row in rows:
        if "name" not in row:
            raise UserError(f"{path}, line {line}: the name is empty.")
        description, aliases, board = (
            row.get(field, "") for field in ("description", "aliases", "board")
        )
        others = tuple(filter(_is_known, map(str.strip, re.split(r"[|;]", aliases))))
        card = Card(
            row["name"],
            description=description if _is_known(description) else "",
            aliases={ANY_LANGUAGE: others} if others else {},
            traits={
                trait: values[row[trait]]
                for trait, values in traits.items()
                if row.get(trait) in values
            },
            board=board if _is_known(board) else "",
        )
        cards.append((line, card))
    return cards


def _is_known(cell: str) -> bool:
    return bool(cell) and not _UNKNOWN.fullmatch(cell.casefold())


def _trait_values(cells: Collection[str]) -> dict[str, Trait]:
    """What each known cell of a column means: a truth value, or the first spelling of its text."""
    known = {cell: cell.casefold() for cell in cells if _is_known(cell)}
    # R writes NA and Python None for a missing value. But NA is also a region's code, and "none"
    # a kind of hat, so the rest of the column decides.
    rest = {cell: folded for cell, folded in known.items() if folded not in ("na", "none")}
    if rest and all(folded in _TRUTHS for folded in rest.values()):
        return {cell: _TRUTHS[folded] for cell, folded in rest.items()}
    if not any(cell.isupper() for cell in rest):
        known.pop("NA", None)
    spellings: dict[str, str] = {}
    if {"yes", "no"} & set(known.values()):  # beside "maybe", y is still yes
        known = {cell: {"y": "yes", "n": "no"}.get(text, text) for cell, text in known.items()}
    return {cell: spellings.setdefault(folded, cell) for cell, folded in known.items()}
