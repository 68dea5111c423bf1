"""Guess Who: ask, hear the referees, then look at each standing card and flip it or keep it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from bench.decks.board import BOARD_SIZES, board_picture
from bench.decks.deck import Card
from bench.decks.loading import DEFAULT_DECK
from bench.games.game import Game
from bench.games.hunt import Hunt, outcome_of, settle
from bench.games.table import Round, Table
from bench.inference.dispatch.constraints import one_of
from bench.inference.dispatch.requests import Message, Picture
from bench.judging.questions import inert
from bench.records import NO, YES, Outcome


async def play(hunt: Hunt) -> Outcome:
    table, turns, standing = hunt.table, hunt.turns, hunt.round.order
    while len(standing) > 1 and len(turns) < table.max_turns:
        heard = tuple((turn.question, turn.answer) for turn in turns)
        turn = await settle(hunt, await hunt.move(*_prompt(table, hunt.round, standing, heard)))
        looks: dict[Card, str | None] = {}
        if turn.kind == "question" and turn.answer in (YES, NO):
            looks = await hunt.look_at(standing, turn.question)
            standing = tuple(card for card in standing if looks[card] in (turn.answer, None))
        board = tuple(card.name for card in standing)
        turns.append(replace(turn, board=board, own_look=looks.get(hunt.secret)))
        if outcome := outcome_of(turn):
            return outcome
    if len(standing) > 1:
        return "out_of_turns"
    return "solved" if standing == (hunt.secret,) else "wrong_guess"


@lru_cache(maxsize=4096)  # a round's hunts share their first boards
def _prompt(
    table: Table, round_: Round, standing: tuple[Card, ...], heard: tuple[tuple[str, str], ...]
) -> tuple[tuple[Message, ...], Picture, str | None]:
    """The player's message, its board, and the pattern of a guided move."""
    choices = _not_yet_asked(table, heard) if table.moves == "guided" else []
    text = table.prompt(
        "move",
        standing=[card.name for card in standing],
        turns=[(inert(question), answer) for question, answer in heard],
        choices=choices,
        left=table.max_turns - len(heard),
    )
    picture = board_picture(round_.order, frozenset(standing))
    return (Message("user", text),), picture, one_of(choices) if choices else None


def _not_yet_asked(table: Table, heard: Sequence[tuple[str, str]]) -> list[str]:
    asked = {question for question, _ in heard}
    general = list(filter(None, map(str.strip, table.prompt("general_questions").splitlines())))
    for questions in (table.deck.facts, general):
        if left := [question for question in questions if question not in asked]:
            return left
    return general


GAME = Game(
    name="guess-who",
    title="Guess Who",
    play=play,
    prompts={
        "move": Path(__file__).with_name("guess_who.jinja").read_text("utf-8"),
        "general_questions": Path(__file__).with_name("guess_who_questions.txt").read_text("utf-8"),
    },
    opening=lambda table, round_: _prompt(table, round_, round_.order, ())[0][0].text,
    max_turns=lambda cards: 2 * (cards - 1).bit_length() + 2,
    par=lambda cards: (cards - 1).bit_length(),
    decks=(DEFAULT_DECK,),
    deck_kinds=("portraits",),
    deck_sizes=BOARD_SIZES,
    listed=True,
    vision=True,
    board=True,
    duels=True,
)
