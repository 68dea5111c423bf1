"""Decks on disk: folders with `deck.toml`, and plain lists."""

import json
import re
import shutil
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import tomli_w
from pydantic import StrictInt, StringConstraints

from bench.decks.columns import FIELDS, cards_from_csv
from bench.decks.deck import ANY_LANGUAGE, Card, Deck, DeckKind
from bench.decks.names import unaccented
from bench.decks.pictures import check_picture
from bench.errors import UserError
from bench.files import (
    SHIPPED,
    Strict,
    is_inside,
    read_rows,
    read_toml,
    validate,
    write_atomically,
)
from bench.records import FORMAT

DEFAULT_DECK = "classic"
MAX_CARDS = 10_000
MAX_NAME_LENGTH = 200

_HEADER = re.compile(rf'(?i)\s*"?(?:name|{"|".join(FIELDS["name"])})"?[,;\t]')
_Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class _CardEntry(Strict):
    name: _Name
    image: str | None = None
    description: str = ""
    aliases: list[_Name] | dict[str, list[_Name]] = []
    traits: dict[str, bool | str | int] = {}
    source: str = ""
    board: _Name | StrictInt | None = None


class _DeckFile(Strict):
    format: Literal[1] = 1
    kind: DeckKind | None = None
    title: str = ""
    language: str = "english"
    credit: str = ""
    knowledge: str = ""
    questions: dict[str, str] = {}
    provenance: dict[str, Any] = {}
    cards: list[_CardEntry] = []


def shipped_decks() -> list[str]:
    return sorted(path.parent.name for path in (SHIPPED / "characters").glob("*/deck.toml"))


def load_deck(name: str | Path) -> Deck:
    """Load a shipped deck by name, a deck folder, or a plain list."""
    shipped = isinstance(name, str) and name in shipped_decks()
    path = SHIPPED / "characters" / name if shipped else Path(name).expanduser()
    if not path.exists():
        raise UserError(f"No deck at {str(name)!r}. Shipped decks: {', '.join(shipped_decks())}.")
    if path.is_dir():
        path /= "deck.toml"
        if not path.exists():
            raise UserError(f"{name} has no deck.toml. `deck import` makes one from pictures.")
    if not is_inside(path, path.parent):
        raise UserError(f"{path} is a link out of the deck's folder. Copy the file there.")
    return _folder_deck(path) if path.suffix.lower() == ".toml" else _list_deck(path)


def refuse_namesake(name: str, folder: Path = Path()) -> str:
    """`name`, unless it could mean both a shipped deck and the user's own in `folder`."""
    own = folder / name / "deck.toml"
    if name in shipped_decks() and own.exists() and not is_inside(own, SHIPPED / "characters"):
        raise UserError(
            f"{name!r} is a shipped deck, and also the folder {own.parent.resolve()}. Write "
            f"./{name} for yours, or rename it."
        )
    return name


def write_deck(deck: Deck, folder: Path) -> None:
    """Write `deck.toml` last, after copying in any images that lie elsewhere."""
    folder.mkdir(parents=True, exist_ok=True)
    cards = []
    for number, card in enumerate(deck.cards, 1):
        image = card.image
        if image and not image.resolve().is_relative_to(folder.resolve()):
            image = shutil.copyfile(image, folder / f"{number:02}{image.suffix.lower()}")
        entry = {
            "name": card.name,
            "board": card.board,
            "image": image and image.resolve().relative_to(folder.resolve()).as_posix(),
            "description": card.description,
            "source": card.source,
            "aliases": card.aliases,
            "traits": card.traits,
        }
        cards.append({key: value for key, value in entry.items() if value})
    keys = ("kind", "title", "language", "credit", "knowledge", "questions", "provenance")
    head = {key: value for key in keys if (value := getattr(deck, key))}
    text = tomli_w.dumps({"format": FORMAT, **head, "cards": cards})
    write_atomically(folder / "deck.toml", text)


def check_names(names: Sequence[tuple[str, str]], where: object) -> None:
    """Refuse cards that cannot be played. Each is a (place, name) pair, such as ("line 3", …)."""
    if not 2 <= len(names) <= MAX_CARDS:
        found = f"1 card ({names[0][0]})" if len(names) == 1 else f"{len(names):,} cards"
        raise UserError(f"{where} has {found}, and a deck needs from 2 to {MAX_CARDS:,}.")
    seen: dict[str, tuple[str, str]] = {}
    for place, name in names:
        if not 0 < len(name) <= MAX_NAME_LENGTH:
            raise UserError(f"{where}, {place}: a name has 1 to {MAX_NAME_LENGTH} characters.")
        first = seen.setdefault(unaccented(name), (place, name))
        if first != (place, name):
            raise UserError(
                f"{where}: {first[1]!r} ({first[0]}) and {name!r} ({place}) are the same name "
                "apart from case or accents. Remove or rename one."
            )


def check_boards(cards: Sequence[Card], where: object) -> None:
    """Refuse boards that could not share a table, which has one par and one turn limit."""
    sizes = Counter(card.board for card in cards)
    if set(sizes) == {""}:
        return
    other_meaning = "If `board` is meant as a trait, give it another name."
    if "" in sizes:
        placed = next(card for card in cards if card.board)
        bare = next(card for card in cards if not card.board)
        raise UserError(
            f"{where}: {placed.name!r} is on board {placed.board!r}, and {bare.name!r} is on none. "
            f"Give every card a board, or no card. {other_meaning}"
        )
    (largest, most), (smallest, fewest) = sizes.most_common()[0], sizes.most_common()[-1]
    if fewest < most:
        raise UserError(
            f"{where}: board {largest!r} has {most:,} cards, and board {smallest!r} has "
            f"{fewest:,}. Boards share a par, so make them of one size. {other_meaning}"
        )
    if most == 1:
        raise UserError(f"{where}: each board has 1 card, and needs 2 or more. {other_meaning}")


def _list_deck(path: Path) -> Deck:
    text = read_rows(path)
    if path.suffix.lower() == ".json" or re.match(r'\s*\[\s*["\]{]', text):
        cards = [(f"item {n}", Card(name)) for n, name in enumerate(_json_names(text, path), 1)]
    elif path.suffix.lower() in (".csv", ".tsv") or _HEADER.match(text):
        cards = [(f"line {line}", card) for line, card in cards_from_csv(path)]
    else:
        lines = enumerate((" ".join(line.split()) for line in text.split("\n")), 1)
        cards = [(f"line {n}", Card(line)) for n, line in lines if line]
    check_names([(place, card.name) for place, card in cards], path)
    deck = Deck(path.stem, "list", tuple(card for _, card in cards))
    check_boards(deck.cards, path)
    return deck


def _json_names(text: str, path: Path) -> list[str]:
    try:
        names = json.loads(text)
    except json.JSONDecodeError as error:
        raise UserError(f"{path} is not a valid JSON list: {error}.") from None
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise UserError(f'{path} must be a JSON list of names, such as ["one", "two"].')
    return [" ".join(name.split()) for name in names if name.strip()]


def _folder_deck(path: Path) -> Deck:
    file = validate(_DeckFile, read_toml(path), path)
    check_names([(f"card {n}", card.name) for n, card in enumerate(file.cards, 1)], path)
    cards = tuple(_card(entry, path) for entry in file.cards)
    check_boards(cards, path)
    for trait, question in file.questions.items():
        values = [card.traits[trait] for card in cards if trait in card.traits]
        if "{}" not in question and not all(isinstance(value, bool) for value in values):
            raise UserError(
                f"{path}: trait {trait!r} is not true or false on every card, so its question "
                "needs {} where the value goes."
            )
    kind = file.kind or ("portraits" if any(card.image for card in cards) else "list")
    if kind == "portraits" and (bare := [card.name for card in cards if not card.image]):
        raise UserError(f"{path}: card {bare[0]!r} has no image.")
    return Deck(
        name=path.resolve().parent.name if path.stem == "deck" else path.stem,
        kind=kind,
        cards=cards,
        title=file.title,
        language=file.language.casefold(),
        credit=file.credit,
        knowledge=file.knowledge.strip(),
        questions=file.questions,
        provenance=file.provenance,
    )


def _card(entry: _CardEntry, path: Path) -> Card:
    image = None
    if entry.image:
        image = path.parent / entry.image
        # Images are sent to models and copied into runs that get shared.
        if not is_inside(image, path.parent):
            raise UserError(
                f"{path}: the image of {entry.name!r} must be a file in the deck's folder, and "
                "not a link out of it."
            )
        check_picture(image)
    aliases = entry.aliases if isinstance(entry.aliases, dict) else {ANY_LANGUAGE: entry.aliases}
    return Card(
        entry.name,
        image,
        entry.description,
        {language.casefold(): tuple(names) for language, names in aliases.items() if names},
        {
            key: value if isinstance(value, bool) else str(value)
            for key, value in entry.traits.items()
        },
        entry.source,
        "" if entry.board is None else str(entry.board),
    )
