"""Scripted players that show what the scale means. Code answers them, so they need no judge."""

from collections.abc import Callable

from bench.decks.deck import Card
from bench.games.table import Round, Table
from bench.records import BASELINE, END, NO, YES, Outcome, Turn


def perfect(table: Table, round_: Round, secret: Card, turns: list[Turn]) -> Outcome:
    """Halves the candidates each turn."""
    standing = round_.order
    while len(standing) > 1 and len(turns) < table.max_turns:
        half, rest = standing[: len(standing) // 2], standing[len(standing) // 2 :]
        question = f"Is it among the first {len(half)} of the {len(standing)} cards left?"
        answer, standing = (YES, half) if secret in half else (NO, rest)
        turns.append(Turn(question, answer, (), decided_by="code", board=_board(table, standing)))
    if len(standing) == 1 and table.rules.board:
        return "solved"
    if len(turns) == table.max_turns:
        return "out_of_turns"
    return _guess(table, standing, standing[0], secret, turns)


def blind(table: Table, round_: Round, secret: Card, turns: list[Turn]) -> Outcome:
    """Guesses the deck's first card at once."""
    return _guess(table, round_.order, table.deck.cards[0], secret, turns)


def _guess(
    table: Table, standing: tuple[Card, ...], card: Card, secret: Card, turns: list[Turn]
) -> Outcome:
    answer, board = END if card is secret else NO, _board(table, standing)
    turns.append(Turn(f"Guess: {card.name}", answer, (), "guess", "code", card.name, board))
    return "solved" if card is secret else "wrong_guess"


def _board(table: Table, standing: tuple[Card, ...]) -> tuple[str, ...] | None:
    return tuple(card.name for card in standing) if table.rules.board else None


BASELINES: dict[str, Callable[[Table, Round, Card, list[Turn]], Outcome]] = {
    f"{BASELINE}perfect": perfect,
    f"{BASELINE}blind": blind,
}
