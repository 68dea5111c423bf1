"""A model at a table: how it is asked for a move."""

from collections.abc import Callable
from dataclasses import dataclass

from bench.errors import UserError
from bench.games.moves import QUESTION_MARKS, Move, read_move
from bench.games.table import Round, Table
from bench.inference.dispatcher import Model
from bench.inference.requests import THINKING_TOKENS, ContextFull, Message, Picture, Say

MOVE_TOKENS = 100
REASONING_TOKENS = 1024


@dataclass(frozen=True, slots=True)
class Spoken:
    move: Move
    reasoning: str
    tokens: int


def token_budget(table: Table, always_thinks: bool) -> int:
    if table.max_tokens:
        return table.max_tokens
    if table.thinking or always_thinks:
        return THINKING_TOKENS
    return REASONING_TOKENS if table.strategy == "cot" else MOVE_TOKENS


@dataclass(frozen=True)
class Player:
    model: Model
    table: Table
    before_move: Callable[[], None] = lambda: None

    async def move(
        self,
        round_: Round,
        turn: int,
        messages: tuple[Message, ...],
        picture: Picture | None = None,
        pattern: str | None = None,
    ) -> Spoken:
        """Turns count from 1. `pattern` is for guided moves."""
        self.before_move()
        table = self.table
        reasons = table.strategy == "cot"
        request = Say(
            messages,
            picture,
            max_tokens=token_budget(table, self.model.always_thinks),
            temperature=table.temperature,
            seed=round_.seed_at(turn),
            thinking=table.thinking,
            pattern=pattern,
            # Only the first question is read, so what follows it need not be written.
            stop=() if reasons or pattern else QUESTION_MARKS,
            group=f"{table.deck.name} {round_.number}",
            thinking_tokens=token_budget(table, always_thinks=True),
        )
        try:
            said = await self.model.say(request)
        except ContextFull as error:
            if turn > 1:
                raise
            raise UserError(
                f"The first prompt of {table.game} is too long for {self.model.label} ({error}). "
                "Lower --max-tokens, or raise its context."
            ) from None
        move = read_move(said.text, table.language, said.cut_off, last=reasons)
        aside = said.text.replace(move.text, "").strip() if reasons else ""
        return Spoken(move, "\n".join(filter(None, (said.reasoning, aside))), said.tokens)
