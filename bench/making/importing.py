"""`deck import`: a deck from the user's own pictures, named by their files."""

import re
import unicodedata
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from bench.decks.board import BOARD_LIMITS, BOARD_SIZES
from bench.decks.columns import cards_from_csv
from bench.decks.deck import Card, Deck
from bench.decks.loading import check_boards, check_names
from bench.decks.names import unaccented
from bench.decks.pictures import check_picture, jpeg, read_picture
from bench.errors import UserError
from bench.making.folder import drafts_in, save_deck
from bench.making.trait_questions import trait_questions
from bench.terminal import printable, warn

_PICTURES = (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".avif", ".gif", ".bmp", ".tif", ".tiff")
_UNREADABLE = (".heic", ".heif")
_READERS = 4  # each may hold a decoded picture of several hundred megabytes


def imported_deck(folder: Path, out: Path, traits: Path | None = None) -> Deck:
    pictures = _pictures(folder, traits)
    cards = [Card(_name(picture.name), picture) for picture in pictures]
    if len(cards) < BOARD_SIZES[0] or not traits:
        _check_size(cards, folder)
    check_names([(path.name, _name(path.name)) for path in pictures], folder)
    for picture in pictures:
        check_picture(picture)
    if traits:
        cards = _with_traits(cards, traits)
        check_boards(cards, traits)
        _check_size(cards, folder)
    questions = trait_questions(cards, traits) if traits else {}
    with drafts_in(out) as drafts, ThreadPoolExecutor(_READERS) as readers:
        # Only pixels are copied: a photo's EXIF can say where and when it was taken.
        shrunk = readers.map(lambda picture: jpeg(read_picture(picture)), pictures)
        for number, data in enumerate(list(shrunk)):
            copy = drafts / f"{number}.jpg"
            copy.write_bytes(data)
            cards[number] = replace(cards[number], image=copy)
        provenance = {"command": "deck import"}
        deck = Deck(out.name, "portraits", tuple(cards), questions=questions, provenance=provenance)
        return save_deck(deck, out)


def _pictures(folder: Path, traits: Path | None) -> list[Path]:
    try:
        files = sorted(file for file in folder.iterdir() if not file.name.startswith("."))
    except OSError as error:
        raise UserError(f"Cannot read the folder {folder}: {error.strerror}.") from None
    pictures, others = [], []
    for file in files:
        if file.suffix.lower() in _UNREADABLE:
            raise UserError(f"{file} is in HEIC format, which cannot be read. Export it as JPEG.")
        if file.suffix.lower() in _PICTURES and file.is_file():
            pictures.append(file)
        elif not traits or file.resolve() != traits.resolve():
            others.append(file.name)
    if others:
        more = f" and {len(others) - 5:,} more" if len(others) > 5 else ""
        hint = " Give a CSV with --traits." if any(n.endswith(".csv") for n in others) else ""
        warn(f"Not pictures, so left out: {', '.join(others[:5])}{more}.{hint}")
    return pictures


def _check_size(cards: Sequence[Card], folder: Path) -> None:
    boards = len({card.board for card in cards})
    if boards > 1 and len(cards) // boards not in BOARD_SIZES:
        raise UserError(f"{BOARD_LIMITS}, and each of these has {len(cards) // boards:,}.")
    if boards <= 1 and len(cards) not in BOARD_SIZES:
        remedy = "Folders inside it are not searched."
        if len(cards) > BOARD_SIZES[-1]:
            remedy = "A `board` column in --traits divides them among several."
        raise UserError(f"{BOARD_LIMITS}, and {folder} has {len(cards):,} pictures. {remedy}")


def _name(file_name: str) -> str:
    """`Mary_Ann.jpg` is Mary Ann."""
    stem, dot, suffix = file_name.rpartition(".")
    name = stem if (dot + suffix).lower() in _PICTURES else file_name
    name = unicodedata.normalize("NFC", re.sub(r"[\s_]+", " ", name).strip())
    if printable(name.encode(errors="replace").decode()) != name:
        raise UserError(f"The name {file_name!r} has characters that cannot be shown. Rename it.")
    return name


def _with_traits(cards: Sequence[Card], table: Path) -> list[Card]:
    by_name = {unaccented(card.name): card for card in cards}
    lines: dict[str, int] = {}
    for line, row in cards_from_csv(table):
        key = unaccented(_name(row.name))
        if key not in by_name:
            raise UserError(
                f"{table}, line {line}: no picture is named {row.name!r}. "
                "Correct the name, or remove the line."
            )
        if lines.setdefault(key, line) != line:
            raise UserError(f"{table}: lines {lines[key]} and {line} both describe {row.name!r}.")
        by_name[key] = replace(row, name=by_name[key].name, image=by_name[key].image)
    if missing := [card.name for key, card in by_name.items() if key not in lines]:
        warn(f"{table} has no line for: {', '.join(missing)}. Their traits are unknown.")
    return list(by_name.values())
