"""The pictures that models see: one card's portrait, and the board."""

import hashlib
import math
import re
from collections.abc import Collection, Sequence
from functools import cache, lru_cache

from PIL import Image, ImageDraw, ImageFont, ImageOps

from bench.decks.deck import Card
from bench.decks.names import unaccented
from bench.decks.pictures import jpeg, read_picture
from bench.inference.dispatch.requests import Picture

DRAWING = 1  # part of every picture's digest: raise it when the same cards come to look different

BOARD_SIZES = range(8, 97)
BOARD_LIMITS = f"A board takes {BOARD_SIZES[0]} to {BOARD_SIZES[-1]} cards"

# A tile's sides are whole JPEG blocks of 16 pixels, and whole 32-pixel patches of most models.
_WIDTH, _HEIGHT, _LABEL, _GAP = 128, 160, 26, 3
_BLOCK = 16
_TABLE, _BLANK = "#39424e", "#59636f"
_RESTARTS = [bytes((0xFF, 0xD0 + n)) for n in range(8)]


@lru_cache(maxsize=1024)
def portrait(card: Card) -> Picture:
    return Picture(f"{DRAWING}:{card.image_hash}", cache(lambda: jpeg(_picture_of(card))))


def board_picture(order: Sequence[Card], standing: Collection[Card]) -> Picture:
    """Every card in its place with its name, and blank where it has been flipped."""
    shown = [card if card in standing else None for card in order]
    recipe = "\n".join(f"{card.image_hash} {card.name}" if card else "" for card in shown)
    return Picture(f"{DRAWING}:{hashlib.sha256(recipe.encode()).hexdigest()}", lambda: _join(shown))


def contact_sheet(cards: Sequence[Card]) -> bytes:
    return _join(cards)


def _join(cards: Sequence[Card | None]) -> bytes:
    """Join tiles that are already compressed, some fifty times faster than compressing a board.

    JPEG restart markers make each strip of a tile independent of all else, so a board is its
    tiles' strips in reading order, under a header with the board's size.
    """
    columns = math.ceil(math.sqrt(len(cards) * _HEIGHT / _WIDTH))
    rows = math.ceil(len(cards) / columns)
    tiles = [_tile(card)[1] for card in (*cards, *[None] * (rows * columns - len(cards)))]
    strips = [
        strip
        for row in range(rows)
        for line in zip(*tiles[row * columns : (row + 1) * columns], strict=True)
        for strip in line
    ]
    parts = [b""] * (2 * len(strips))
    parts[::2], parts[1::2] = strips, (_RESTARTS * len(strips))[: len(strips)]
    parts[-1] = b"\xff\xd9"
    header = _tile(None)[0]
    at = header.index(b"\xff\xc0") + 5
    size = (rows * _HEIGHT).to_bytes(2) + (columns * _WIDTH).to_bytes(2)
    return b"".join((header[:at], size, header[at + 4 :], *parts))


@lru_cache(maxsize=1024)
def _tile(card: Card | None) -> tuple[bytes, list[bytes]]:
    """A tile's JPEG header, which all tiles share, and its strips."""
    data = jpeg(_draw_tile(card), 85, subsampling="4:2:0", restart_marker_blocks=_WIDTH // _BLOCK)
    scan = data.index(b"\xff\xda")
    start = scan + 2 + int.from_bytes(data[scan + 2 : scan + 4])
    return data[:start], re.split(rb"\xff[\xd0-\xd7]", data[start:-2])


def _draw_tile(card: Card | None) -> Image.Image:
    tile = Image.new("RGB", (_WIDTH, _HEIGHT), _TABLE)
    draw = ImageDraw.Draw(tile)
    inner = _WIDTH - 2 * _GAP
    draw.rectangle((_GAP, _GAP, _WIDTH - _GAP - 1, _HEIGHT - _GAP - 1), "white" if card else _BLANK)
    if card:
        face = ImageOps.pad(_picture_of(card), (inner, _HEIGHT - 2 * _GAP - _LABEL), color="white")
        tile.paste(face, (_GAP, _GAP))
        name, font = _label(card.name, inner - 4)
        draw.text((_WIDTH / 2, _HEIGHT - _GAP - _LABEL / 2), name, "black", font, anchor="mm")
    return tile


def _label(name: str, width: int) -> tuple[str, ImageFont.FreeTypeFont | ImageFont.ImageFont]:
    """The name as large as fits. Pillow's own font draws alike everywhere, but only ASCII."""
    name = name if name.isascii() else unaccented(name).title()
    name = name if name.isascii() else ""  # the prompt lists the names in board order too
    for size in range(19, 10, -1):
        if (font := ImageFont.load_default(size)).getlength(name) <= width:
            return name, font
    while font.getlength(f"{name}...") > width:
        name = name[:-1]
    return f"{name}...", font


@lru_cache(maxsize=128)
def _picture_of(card: Card) -> Image.Image:
    assert card.image, "only decks with images have boards"
    return read_picture(card.image)
