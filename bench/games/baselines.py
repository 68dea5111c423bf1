"""Scripted players that show what the scale means. Code answers them, so they need no judge."""

from bench.decks.deck import Card, Deck
from bench.games.fixed_list import best_fixed_list
from bench.games.table import Round, Table
from bench.records import BASELINE, END, INVALID, NO, YES, Outcome, Rules, Turn

SCRIPT = f"{BASELINE}script"

_Played = tuple[Outcome, list[Turn]]


def perfect(table: Table, round_: Round, secret: Card) -> _Played:
    """Halves the candidates each turn."""
    standing, turns = round_.order, list[Turn]()
    while len(standing) > 1 and len(turns) < table.max_turns:
        half, rest = standing[: len(standing) // 2], standing[len(standing) // 2 :]
        question = f"Is it among the first {len(half)} of the {len(standing)} cards left?"
        answer, standing = (YES, half) if secret in half else (NO, rest)
        turns.append(Turn(question, answer, (), decided_by="code", board=_board(table, standing)))
    return _finish(table, standing, turns, standing[0], secret)


def blind(table: Table, round_: Round, secret: Card) -> _Played:
    """Guesses the board's first card at once."""
    return _finish(table, round_.order, [], round_.cards[0], secret)


def script(table: Table, round_: Round, secret: Card) -> _Played:
    """Asks the deck's best fixed list with perfect eyes, whatever is on the board."""
    standing, turns = round_.order, list[Turn]()
    for question in best_fixed_list(table).questions:
        if len(standing) == 1:
            break
        answers, answer = table.deck.facts[question], INVALID
        if (truth := answers.get(secret)) is not None:
            answer = YES if truth else NO
            standing = tuple(card for card in standing if answers.get(card, truth) == truth)
        turns.append(Turn(question, answer, (), decided_by="code", board=_board(table, standing)))
    return _finish(table, standing, turns, min(standing, key=round_.cards.index), secret)


def can_play(model: str, rules: Rules, deck: Deck) -> bool:
    """A script needs questions whose answers are known, and a list of cards to rule out."""
    return model != SCRIPT or (rules.listed and any(deck.facts.values()))


def _finish(
    table: Table, standing: tuple[Card, ...], turns: list[Turn], card: Card, secret: Card
) -> _Played:
    """Guess `card`, unless the game is over already."""
    if len(standing) == 1 and table.rules.board:
        return "solved", turns
    if len(turns) == table.max_turns:
        return "out_of_turns", turns
    answer, board = END if card is secret else NO, _board(table, standing)
    guess = Turn(f"Guess: {card.name}", answer, (), "guess", "code", card.name, board)
    return "solved" if card is secret else "wrong_guess", [*turns, guess]


def _board(table: Table, standing: tuple[Card, ...]) -> tuple[str, ...] | None:
    return tuple(card.name for card in standing) if table.rules.board else None


BASELINES = {f"{BASELINE}{player.__name__}": player for player in (perfect, script, blind)}
