"""One game in play: a player, its judges, and the secret that it has to find."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from bench.decks.deck import Card
from bench.errors import UserError
from bench.games.moves import QUESTION_MARKS, Move, read_move
from bench.games.table import Round, Table
from bench.games.turns import Judging
from bench.inference.dispatch.dispatcher import Model
from bench.inference.dispatch.requests import (
    THINKING_TOKENS,
    ContextFull,
    Message,
    Picture,
    Said,
    Say,
)
from bench.judging.panel import Panel, Verdict
from bench.records import END, Outcome, Turn

MOVE_TOKENS = 100
REASONING_TOKENS = 1024
_SIMPLE = (
    "Is there a person in this picture?"  # tells a bad question from a player that cannot answer
)


def token_budget(table: Table, always_thinks: bool) -> int:
    if table.max_tokens:
        return table.max_tokens
    if table.thinking or always_thinks:
        return THINKING_TOKENS
    return REASONING_TOKENS if table.strategy == "cot" else MOVE_TOKENS


@dataclass(eq=False, slots=True)
class Hunt:
    table: Table
    round: Round
    secret: Card
    player: Model
    judges: Panel
    system: str = ""  # for the player, and not for the same model as a judge
    before_move: Callable[["Hunt"], None] = lambda hunt: None
    # The game appends each as it is played, so that none is lost if the context fills.
    turns: list[Turn] = field(default_factory=list)
    figures: dict[str, float] = field(default_factory=dict)
    moves: int = 0

    async def move(
        self,
        messages: tuple[Message, ...],
        picture: Picture | None = None,
        pattern: str | None = None,
    ) -> Move:
        """Ask the player for its next move, and read it. `pattern` is for guided moves."""
        if len(self.turns) < self.moves:
            raise RuntimeError("each move needs its turn in hunt.turns")
        self.before_move(self)
        self.moves += 1
        table = self.table
        if self.moves > table.max_turns:
            raise RuntimeError(f"it asks for more moves than its {table.max_turns} turns")
        reasons = table.strategy == "cot"
        request = Say(
            messages,
            picture,
            max_tokens=token_budget(table, self.player.always_thinks),
            temperature=table.temperature,
            seed=self.round.seed_at(self.moves),
            thinking=table.thinking,
            pattern=pattern,
            # Only the first question is read, so what follows it need not be written.
            stop=() if reasons or pattern else QUESTION_MARKS,
            group=f"{table.deck.name} {self.round.number}",
            thinking_tokens=token_budget(table, always_thinks=True),
            system=self.system,
        )
        try:
            said = await self._say(request)
        except ContextFull as error:
            if self.moves > 1:
                raise
            raise UserError(
                f"The first prompt of {table.game} is too long for {self.player.label} ({error}). "
                "Lower --max-tokens, or raise its context."
            ) from None
        move = read_move(said.text, table.language, said.cut_off, last=reasons)
        aside = said.text.replace(move.text, "").strip() if reasons else ""
        reasoning = "\n".join(filter(None, (said.reasoning, aside)))
        return Move(move.kind, move.text, move.candidates, said.text, reasoning, said.tokens)

    async def _say(self, request: Say) -> Said:
        """A large budget must not lose a game for a move that would have fitted the context."""
        budget = request.max_tokens
        while True:
            try:
                said = await self.player.say(request)
            except ContextFull:
                if self.moves == 1 or request.max_tokens <= MOVE_TOKENS:
                    raise
                request = request._replace(max_tokens=max(MOVE_TOKENS, request.max_tokens * 7 // 8))
                continue
            if said.cut_off and request.max_tokens < budget:
                raise ContextFull(f"the context has room for only {request.max_tokens} more tokens")
            return said

    async def look_at(self, cards: Sequence[Card], question: str) -> dict[Card, str | None]:
        """The player's own Yes or No for each card's picture, or None where it gave neither."""
        looks = await self._looks(cards, question)
        if _are_unreadable(looks) and _are_unreadable(await self._looks(self.round.cards, _SIMPLE)):
            raise UserError(
                "Its looks at the cards cannot be read: asked about a picture, it does not start "
                'with Yes or No. Check its chat template, its system prompt and the prompt "look".'
            )
        return looks

    async def _looks(self, cards: Sequence[Card], question: str) -> dict[Card, str | None]:
        looks = [
            self.player.choose(self.table.for_own_look(card, question, self.system))
            for card in cards
        ]
        return {card: (await look).word for card, look in zip(cards, looks, strict=True)}

    async def ask_judges(self, card: Card, question: str) -> Verdict:
        """What a player would hear if `card` were the secret."""
        return await Judging(self.table, card, self.judges).verdict(question)


async def settle(hunt: Hunt, move: Move) -> Turn:
    """The move with its answer: End for a right guess, and No for a wrong one."""
    turn = await Judging(hunt.table, hunt.secret, hunt.judges, hunt.turns).turn(move)
    return replace(turn, reasoning=move.reasoning, tokens=move.tokens)


def outcome_of(turn: Turn) -> Outcome | None:
    """How the turn ends a game in which there is one guess."""
    if turn.kind == "guess":
        return "solved" if turn.answer == END else "wrong_guess"
    return "gave_up" if turn.kind == "give_up" else None


def _are_unreadable(looks: Mapping[Card, str | None]) -> bool:
    return 2 * sum(look is None for look in looks.values()) > len(looks)
