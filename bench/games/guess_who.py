"""Guess Who: ask, hear the referees, then look at each standing card and flip it or keep it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

from bench.decks.board import DRAWING, MAX_CARDS, MIN_CARDS, board_picture
from bench.decks.deck import Card
from bench.decks.loading import DEFAULT_DECK
from bench.games.player import Player
from bench.games.table import Round, Rulebook, Table
from bench.games.turns import outcome_of, settle
from bench.inference.constraints import one_of
from bench.inference.requests import Message, Picture
from bench.judging.panel import Panel
from bench.judging.questions import LOOK, REFEREE, about_portrait, inert, own_look
from bench.languages.language import fill
from bench.records import NO, YES, Outcome, Turn

_PROMPT = Path(__file__).with_suffix(".jinja").read_text(encoding="utf-8")
_GENERAL = Path(__file__).with_name("guess_who_questions.txt").read_text("utf-8").splitlines()


async def hunt(
    table: Table, round_: Round, secret: Card, player: Player, referees: Panel, turns: list[Turn]
) -> Outcome:
    standing = round_.order
    while len(standing) > 1 and len(turns) < table.max_turns:
        heard = tuple((turn.question, turn.answer) for turn in turns)
        spoken = await player.move(round_, len(turns) + 1, *_prompt(table, round_, standing, heard))
        named = bool(table.names.mentioned(spoken.move.text))
        turn = await settle(spoken, secret, table, referees, partial(about_portrait, named=named))
        looks: dict[Card, str | None] = {}
        if turn.kind == "question" and turn.answer in (YES, NO):
            looks = await _look_at(standing, turn.question, named, player)
            standing = tuple(card for card in standing if looks[card] in (turn.answer, None))
        board = tuple(card.name for card in standing)
        turns.append(replace(turn, board=board, own_look=looks.get(secret)))
        if outcome := outcome_of(turn):
            return outcome
    if len(standing) > 1:
        return "out_of_turns"
    return "solved" if standing == (secret,) else "wrong_guess"


async def _look_at(
    cards: Sequence[Card], question: str, named: bool, player: Player
) -> dict[Card, str | None]:
    looks = [player.model.choose(own_look(card, question, named)) for card in cards]
    return {card: (await look).word for card, look in zip(cards, looks, strict=True)}


@lru_cache(maxsize=4096)  # a round's hunts share their first boards
def _prompt(
    table: Table, round_: Round, standing: tuple[Card, ...], heard: tuple[tuple[str, str], ...]
) -> tuple[tuple[Message, ...], Picture, str | None]:
    """The player's message, its board, and the pattern of a guided move."""
    choices = _not_yet_asked(table, heard) if table.moves == "guided" else []
    text = fill(
        _PROMPT,
        standing=[card.name for card in standing],
        turns=[(inert(question), answer) for question, answer in heard],
        choices=choices,
        left=table.max_turns - len(heard),
    )
    picture = board_picture(round_.order, frozenset(standing))
    return (Message("user", text),), picture, one_of(choices) if choices else None


def _not_yet_asked(table: Table, heard: Sequence[tuple[str, str]]) -> list[str]:
    asked = {question for question, _ in heard}
    for questions in (table.deck.facts, _GENERAL):
        if left := [question for question in questions if question not in asked]:
            return left
    return _GENERAL


RULES = Rulebook(
    play=hunt,
    opening=lambda table, round_: _prompt(table, round_, round_.order, ())[0][0].text,
    asking=lambda table: about_portrait,
    prompts=lambda language: (_PROMPT, _GENERAL, REFEREE, LOOK, DRAWING, language.file.patterns),
    max_turns=lambda cards: 2 * math.ceil(math.log2(cards)) + 2,
    cards=range(MIN_CARDS, MAX_CARDS + 1),
    decks=(DEFAULT_DECK,),
    kinds=("portraits",),
    vision=True,
)
