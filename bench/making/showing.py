"""Decks, and what their checks found, in the terminal."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from rich.table import Table

from bench.decks.board import MAX_CARDS
from bench.decks.deck import Card, Deck
from bench.decks.loading import load_deck, shipped_decks
from bench.making.checking import equal_traits, problems, questions_needed
from bench.making.folder import CONTACT_SHEET
from bench.records import GUESS_ARENA, GUESS_WHO, Audit
from bench.terminal import encodable, out, printable, tell, warn


def list_decks() -> None:
    decks = map(load_deck, shipped_decks())
    rows = [(deck.name, deck.kind, len(deck.cards), deck.title) for deck in decks]
    _table(("deck", "kind", "cards", "title"), rows)


def show_deck(deck: Deck) -> None:
    _heading(deck)
    if deck.credit:
        _line(deck.credit)
    rows = [(c.name, _traits(c), _aliases(c), c.description, c.source) for c in deck.cards]
    _table(("card", "traits", "aliases", "description", "source"), rows)
    _splits(deck)
    if deck.knowledge:
        _line(f"\n{deck.knowledge}")


def show_check(deck: Deck, audit: Audit | None = None) -> None:
    _heading(deck)
    _splits(deck)
    if not deck.has_images:
        described = sum(bool(card.description) for card in deck.cards)
        _line(f"Cards with a description for the judge: {described:,}.")
        _line(f"Background text for the knowledge strategy: {'yes' if deck.knowledge else 'none'}.")
    elif not any(deck.facts.values()):
        _line("No traits are known, so judges are checked on the default deck.")
    elif len(deck.cards) <= MAX_CARDS and not equal_traits(deck):
        _line(f"The most even questions find any card in {questions_needed(deck)} or fewer.")
    found = problems(deck) + (_disputes(audit) if audit else [])
    for problem in found:
        _line(f"Problem: {problem}")
    if not found:
        _line("No problems found.")


def announce(deck: Deck, folder: Path) -> None:
    """Say what was made and what is wrong with it, and end with the command that plays it."""
    for problem in problems(deck):
        warn(problem)
    _splits(deck)
    look = f"Look at {folder / CONTACT_SHEET}" if deck.has_images else "Read them with `deck show`"
    tell(f"Wrote {len(deck.cards)} cards to {folder}. {look}, then play:")
    # A bare name could be taken for a shipped deck's, or for an option.
    path = str(folder) if folder.is_absolute() else f"./{folder}"
    game = GUESS_WHO if deck.has_images else GUESS_ARENA
    _line(f"python -m bench run --game {game} --deck {shlex.quote(path)}")


def _heading(deck: Deck) -> None:
    title = f" ({deck.title})" if deck.title else ""
    _line(f"{deck.name}{title}: {len(deck.cards):,} cards, {deck.kind}")


def _splits(deck: Deck) -> None:
    rows = [
        (question, (yes := sum(known.values())), len(known) - yes, len(deck.cards) - len(known))
        for question, known in deck.facts.items()
    ]
    _table(("question", "yes", "no", "unknown"), rows)


def _disputes(audit: Audit) -> list[str]:
    """Print each fact that the panel did not confirm, and return the problem if there is one."""
    disputed = [item for item in audit.items if item.answer != item.truth]
    _line(f"The judges confirm {len(audit.items) - len(disputed)} of {len(audit.items)} facts.")
    cards = defaultdict(list)
    for item in disputed:
        cards[item.question, item.truth, item.answer or "nothing"].append(item.secret)
    rows = [(*key, ", ".join(names)) for key, names in sorted(cards.items())]
    _table(("question", "the deck says", "the judges say", "cards"), rows)
    remedy = "Look at those cards: either the deck or the judges are wrong."
    return [f"Disputed facts: {len(disputed)}. {remedy}"] if disputed else []


def _traits(card: Card) -> str:
    return ", ".join(
        trait if value is True else f"no {trait}" if value is False else f"{trait}: {value}"
        for trait, value in card.traits.items()
    )


def _aliases(card: Card) -> str:
    return ", ".join(dict.fromkeys(name for names in card.aliases.values() for name in names))


def _table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print the rows, if any, without the columns that are empty in all of them."""
    cells = [[encodable(printable(cell)) for cell in row] for row in rows]
    used = [at for at in range(len(headers)) if any(row[at] for row in cells)]
    table = Table(box=None, pad_edge=False)
    for at in used:
        numbers = all(row[at].isdigit() for row in cells)
        table.add_column(headers[at], justify="right" if numbers else "left", overflow="fold")
    for row in cells:
        table.add_row(*(row[at] for at in used))
    if cells:
        out.print(table)


def _line(text: str) -> None:
    out.print(printable(text), soft_wrap=True)
