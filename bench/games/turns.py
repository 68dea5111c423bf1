"""From a move to a turn, where the player can see the whole deck. Code decides what code can."""

from collections.abc import Callable
from dataclasses import replace

from bench.decks.deck import Card
from bench.games.moves import is_foul
from bench.games.player import Spoken
from bench.games.table import Table
from bench.inference.requests import Choose
from bench.judging.panel import Panel, Ruling
from bench.records import END, INVALID, NO, Kind, Outcome, Turn

MOST_CARDS_NAMED = 2


async def settle(
    spoken: Spoken, secret: Card, table: Table, panel: Panel, ask: Callable[[Card, str], Choose]
) -> Turn:
    """Whether a move is a guess is settled first, and without the secret."""
    move = spoken.move
    for candidate in move.candidates:
        if len(cards := table.names.named(candidate)) == 1:
            return _guess(spoken, cards[0], secret)
    if move.kind not in ("question", "guess", "not_a_question"):
        return by_code(spoken, move.kind)
    named = table.names.mentioned(move.text)
    if move.kind == "guess" or len(named) > MOST_CARDS_NAMED or is_foul(move.text, table.language):
        return by_code(spoken, "foul")
    if len(named) == 1 and move.candidates:
        [card] = named
        as_if = await panel.rule(ask(card, move.text))
        if as_if.answer == END:
            return replace(_guess(spoken, card, secret), votes=as_if.votes, decided_by="judge")
    if move.kind != "question":
        return by_code(spoken, move.kind)
    ruling = await panel.rule(ask(secret, move.text))
    return by_judges(spoken, ruling, INVALID if ruling.answer == END else ruling.answer)


def outcome_of(turn: Turn) -> Outcome | None:
    """How the turn ends a game in which there is one guess."""
    if turn.kind == "guess":
        return "solved" if turn.answer == END else "wrong_guess"
    return "gave_up" if turn.kind == "give_up" else None


def by_code(spoken: Spoken, kind: Kind, answer: str = INVALID, guess: str | None = None) -> Turn:
    return Turn(
        spoken.move.text,
        answer,
        votes=(),
        kind=kind,
        decided_by="code",
        guess=guess,
        reasoning=spoken.reasoning,
        tokens=spoken.tokens,
    )


def by_judges(spoken: Spoken, ruling: Ruling, answer: str | None) -> Turn:
    """`answer` is what the player hears, or None if every judge abstained."""
    return Turn(
        spoken.move.text,
        answer or INVALID,
        ruling.votes,
        decided_by="judge" if answer else "nobody",
        reasoning=spoken.reasoning,
        tokens=spoken.tokens,
    )


def _guess(spoken: Spoken, card: Card, secret: Card) -> Turn:
    return by_code(spoken, "guess", END if card is secret else NO, card.name)
