"""The folder that a new deck goes into. It becomes a deck in one step, at the very end."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from bench.decks.board import contact_sheet
from bench.decks.deck import Deck
from bench.decks.loading import load_deck, write_deck
from bench.decks.names import loose
from bench.errors import Failure, UserError

_DRAFTS = ".unfinished"


@contextmanager
def drafts_in(out: Path) -> Iterator[Path]:
    """Claim `out`, and yield a folder for drafts, which outlives an interrupted command."""
    drafts = out / _DRAFTS
    try:
        if (out / "deck.toml").exists():
            raise UserError(f"{out} already holds a deck. Choose another --out, or remove it.")
        if out.exists() and not drafts.exists() and any(out.iterdir()):
            raise UserError(f"{out} is not empty. Choose a new folder for --out.")
        drafts.mkdir(parents=True, exist_ok=True)
        lock = FileLock(drafts / "lock")
        lock.acquire(blocking=False)
    except Timeout:
        raise UserError(f"Another command is making a deck in {out}. Wait for it.") from None
    except OSError as error:
        raise UserError(f"Cannot use {out}: {error.strerror}. Choose another --out.") from None
    try:
        yield drafts
    except OSError as error:
        raise Failure(f"The deck in {out} is unfinished: {error}.") from None
    finally:
        lock.release()
        if (out / "deck.toml").exists() or all(file.name == "lock" for file in drafts.iterdir()):
            shutil.rmtree(drafts)
            with suppress(OSError):
                out.rmdir()  # succeeds only if nothing was made


def contact_sheets(deck: Deck) -> list[str]:
    """A file's name for each board."""
    if len(deck.boards) == 1:
        return ["contact-sheet.jpg"]
    return [f"contact-sheet-{number:02}.jpg" for number in range(1, len(deck.boards) + 1)]


def save_deck(deck: Deck, out: Path) -> Deck:
    """Write the deck with its pictures, and return it as a game would load it."""
    cards, digits = [], max(2, len(str(len(deck.cards))))
    for number, card in enumerate(deck.cards, 1):
        if card.image:
            image = out / f"{number:0{digits}}-{loose(card.name)[:40]}{card.image.suffix}"
            card = replace(card, image=shutil.copyfile(card.image, image))
        cards.append(card)
    deck = replace(deck, cards=tuple(cards), provenance=_for_toml(deck.provenance))
    if deck.has_images:
        for name, board in zip(contact_sheets(deck), deck.boards.values(), strict=True):
            (out / name).write_bytes(contact_sheet(board))
    write_deck(deck, out)
    return load_deck(out)


def _for_toml(value: Any) -> Any:
    """The value without its nulls, which TOML cannot hold."""
    if isinstance(value, dict):
        return {key: _for_toml(each) for key, each in value.items() if each is not None}
    return [_for_toml(each) for each in value] if isinstance(value, list) else value
