"""A player that never makes a move is set up wrongly. It has no score, and not one of 0."""

from collections.abc import Sequence

from bench.errors import UserError
from bench.records import Game, Turn

_NO_MOVE = ("cut_off", "not_a_question", "refusal")
_ROUNDS, _TURNS = 5, 3  # this many rounds, each with this many turns and no move, show it


class Silent(UserError):
    """It stops the player's games at one table."""


class Silence:
    """Watches one player at one table until its first move, and holds its games back till then."""

    def __init__(self, table: str, budget: int, has_moved: bool) -> None:
        self._table, self._budget, self._has_moved = table, budget, has_moved
        self._rounds: set[int] = set()
        self._held: list[Game] = []
        self._last: Turn | None = None

    @property
    def is_proven(self) -> bool:
        return not self._has_moved and len(self._rounds) >= _ROUNDS

    def check(self, round_: int, turns: Sequence[Turn]) -> None:
        """Before each move. Raises once the player has shown that it makes none."""
        self._see(round_, turns, len(turns) >= _TURNS)
        if self.is_proven and (error := self.error()):
            raise error

    def release(self, game: Game) -> list[Game]:
        """The games that can be recorded, now that this one has ended."""
        self._see(game.round, game.turns, True)
        self._held.append(game)
        if not self._has_moved:
            return []
        released, self._held = self._held, []
        return released

    def error(self) -> Silent | None:
        if self._has_moved or not self._last:
            return None
        return Silent(f"It never made a move in {self._table}: {self._cause(self._last)}")

    def _see(self, round_: int, turns: Sequence[Turn], is_enough: bool) -> None:
        if self._has_moved or self.is_proven or not turns:
            return
        self._has_moved = turns[-1].kind not in _NO_MOVE
        if is_enough:
            self._rounds.add(round_)
            self._last = turns[-1]

    def _cause(self, turn: Turn) -> str:
        if turn.kind == "cut_off":
            what = "reasoning" if turn.reasoning and not turn.question else "reply"
            return (
                f"its {what} is cut off after {turn.tokens or self._budget:,} tokens. Raise "
                "--max-tokens, or try --moves guided."
            )
        if turn.reasoning and not turn.question:
            return "its replies hold only reasoning. Check its server's reasoning parser."
        wrote = f"it writes {turn.question[:80]!r}" if turn.question else "its replies are empty"
        return f"{wrote}. Check its chat template, or try --moves guided."
