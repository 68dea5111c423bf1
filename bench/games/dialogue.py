"""The conversation of a text game. It grows only at its end, so an engine reads each part once."""

from functools import lru_cache

from bench.games.hunt import Hunt
from bench.games.moves import Move
from bench.games.table import Round, Table
from bench.inference.dispatch.constraints import one_of
from bench.inference.dispatch.requests import Message
from bench.judging.questions import inert


class Dialogue:
    def __init__(self, hunt: Hunt) -> None:
        self._hunt = hunt
        self._messages: tuple[Message, ...] = ()

    async def move(self, text: str | None = None) -> Move:
        """Say `text`, by default the opening or the last turn's answer. Returns the reply."""
        hunt, table = self._hunt, self._hunt.table
        if text is None and hunt.turns:
            text = table.language.file.answers.get(answer := hunt.turns[-1].answer, answer)
        elif text is None:
            text = text_opening(table, hunt.round)
        is_last = hunt.moves + 1 == table.max_turns
        messages = (*self._messages, Message("user", text + _reminders(table, is_last)))
        move = await hunt.move(messages, pattern=guided_pattern(table, is_last, hunt.round.board))
        self._messages = (*messages, Message("assistant", inert(move.text) or "..."))
        return move


@lru_cache(maxsize=256)
def text_opening(table: Table, round_: Round) -> str:
    names = {"names": [card.name for card in round_.order]} if table.rules.listed else {}
    return table.prompt(
        "opening",
        **names,
        turns=table.max_turns,
        knowledge=table.deck.knowledge if table.strategy == "knowledge" else "",
        person=table.deck.kind == "celebrities",
    )


@lru_cache(maxsize=512)
def guided_pattern(table: Table, is_last: bool, board: str = "") -> str | None:
    """The fixed form of a guided move: a question or a guess, and on the last turn a guess."""
    if table.moves != "guided":
        return None
    file, cards = table.language.file, table.deck.boards[board]
    guessable = one_of(card.name for card in cards) if table.rules.listed else file.guided_guess
    guess = f"{file.guess}{guessable}"
    move = guess if is_last else f"({file.guided_question}|{guess})"
    return rf"([^\n.。।]+[.。।]){{1,3}}\n{move}" if table.strategy == "cot" else move


@lru_cache(maxsize=512)
def _reminders(table: Table, is_last: bool) -> str:
    wanted = {"reason_first": table.strategy == "cot", "last_turn": is_last}
    texts = (table.prompt(name) for name in wanted if wanted[name])
    return "".join(f"\n{text}" for text in texts if text)
