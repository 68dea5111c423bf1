"""Decks, and what their checks found, in the terminal."""

import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path

from bench.decks.board import BOARD_SIZES
from bench.decks.deck import Card, Deck
from bench.decks.loading import load_deck, shipped_decks
from bench.games.baselines import SCRIPT
from bench.making.checking import (
    equal_traits,
    even_score,
    fixed_list_of,
    problems,
    questions_needed,
    takes_a_list,
)
from bench.making.folder import contact_sheets
from bench.records import Audit
from bench.report.audit import print_disputes
from bench.report.layout import print_line, print_paragraph, print_rows
from bench.terminal import tell, warn


def list_decks() -> None:
    decks = map(load_deck, shipped_decks())
    rows = [(deck.name, deck.kind, len(deck.cards), len(deck.boards), deck.title) for deck in decks]
    print_rows(("deck", "kind", "cards", "boards", "title"), rows)


def show_deck(deck: Deck) -> None:
    _heading(deck)
    if deck.credit:
        print_line(deck.credit)
    for board, cards in deck.boards.items():
        if len(deck.boards) > 1:
            print_line(f"Board {board}")
        rows = [(c.name, _traits(c), _aliases(c), c.description, c.source) for c in cards]
        print_rows(("card", "traits", "aliases", "description", "source"), rows)
    _splits(deck)
    for paragraph in deck.knowledge.splitlines():
        print_paragraph(paragraph)


def show_check(deck: Deck, audit: Audit | None = None) -> None:
    _heading(deck)
    _splits(deck)
    if not deck.has_images:
        described = sum(bool(card.description) for card in deck.cards)
        print_line(f"Cards with a description for the judge: {described:,}.")
        print_line(f"Background text: {'yes' if deck.knowledge else 'none'}.")
    elif not any(deck.facts.values()):
        print_line("No traits are known, so judges are checked on the default deck.")
    elif deck.board_size <= BOARD_SIZES[-1] and not equal_traits(deck):
        print_line(f"The most even questions find any card in {questions_needed(deck)} or fewer.")
    _scores(deck)
    found = problems(deck)
    if audit and (disputed := print_disputes(audit)):
        remedy = "Look at those cards: either the deck or the judges are wrong."
        found.append(f"Disputed facts: {disputed}. {remedy}")
    for problem in found:
        print_line(f"Problem: {problem}")
    if not found:
        print_line("No problems found.")


def announce(deck: Deck, folder: Path) -> None:
    """Say what was made and what is wrong with it, and end with the command that plays it."""
    for problem in problems(deck):
        warn(problem)
    _splits(deck)
    _scores(deck)
    first, *more = contact_sheets(deck)
    sheets = f"{folder / first}{f' to {more[-1]}' if more else ''}"
    look = f"Look at {sheets}" if deck.has_images else "Read them with `deck show`"
    tell(f"Wrote {len(deck.cards)} cards to {folder}. {look}, then play:")
    # A bare name could be taken for a shipped deck's, or for an option.
    path = str(folder) if folder.is_absolute() else f"./{folder}"
    game = "guess-who" if deck.has_images else "guess-arena"
    print_line(f"python -m bench run --game {game} --deck {shlex.quote(path)}")


def _heading(deck: Deck) -> None:
    title = f" ({deck.title})" if deck.title else ""
    print_line(f"{deck.name}{title}: {_size(deck)} cards, {deck.kind}")


def _size(deck: Deck) -> str:
    boards = f"{len(deck.boards):,} boards of " if len(deck.boards) > 1 else ""
    return f"{boards}{deck.board_size:,}"


def _splits(deck: Deck) -> None:
    rows = [
        (question, (yes := sum(known.values())), len(known) - yes, len(deck.cards) - len(known))
        for question, known in deck.facts.items()
    ]
    if len(deck.boards) == 1:
        print_rows(("question", "yes", "no", "unknown"), rows)
        return
    split = [", ".join(_boards_split_by(known, deck)) or "none" for known in deck.facts.values()]
    print_rows(
        ("question", "yes", "no", "unknown", "splits boards"),
        [(*row, boards) for row, boards in zip(rows, split, strict=True)],
    )


def _boards_split_by(known: Mapping[Card, bool], deck: Deck) -> Iterator[str]:
    """Those on which either answer rules out a quarter of the cards, or more."""
    for board, cards in deck.boards.items():
        answers = [known.get(card) for card in cards]
        if 4 * min(answers.count(True), answers.count(False)) >= len(cards):
            yield board


def _scores(deck: Deck) -> None:
    if takes_a_list(deck):
        questions, score = fixed_list_of(deck)
        print_line(
            f"With perfect eyes, the most even question at each turn scores {even_score(deck):.3f}."
        )
        print_line(f"The best fixed list, which {SCRIPT} plays, scores {score:.3f}:")
        print_paragraph(" ".join(questions) or "It guesses at once.")


def _traits(card: Card) -> str:
    return ", ".join(
        trait if value is True else f"no {trait}" if value is False else f"{trait}: {value}"
        for trait, value in card.traits.items()
    )


def _aliases(card: Card) -> str:
    return ", ".join(dict.fromkeys(name for names in card.aliases.values() for name in names))
