"""The conversation of a text game. It grows only at its end, so an engine reads each part once."""

from bench.games.table import Table
from bench.inference.requests import Message
from bench.judging.questions import inert
from bench.records import Turn


def begin(table: Table, opening: str) -> tuple[Message, ...]:
    return (_prompt(table, opening, turn=1),)


def carry_on(table: Table, messages: tuple[Message, ...], turn: Turn) -> tuple[Message, ...]:
    """Add the move without its reasoning, and the answer to it."""
    move = Message("assistant", inert(turn.question) or "...")
    answer = table.language.file.answers[turn.answer]
    return (*messages, move, _prompt(table, answer, turn=len(messages) // 2 + 2))


def guided_pattern(table: Table, turn: int, guessable: str) -> str | None:
    """The fixed form of a guided move: a question or a guess, and on the last turn a guess."""
    if table.moves != "guided":
        return None
    file = table.language.file
    guess = f"{file.guess}{guessable}"
    move = guess if turn == table.max_turns else f"({file.guided_question}|{guess})"
    return rf"([^\n.。।]+[.。।]){{1,3}}\n{move}" if table.strategy == "cot" else move


def _prompt(table: Table, text: str, turn: int) -> Message:
    prompts = table.language.file.prompts
    lines = [text]
    if table.strategy == "cot":
        lines.append(prompts.reason_first.strip())
    if turn == table.max_turns:
        lines.append(prompts.last_turn)
    return Message("user", "\n".join(lines))
