"""A player that never makes a move is set up wrongly. It has no score, and not one of 0."""

from collections.abc import Sequence

from bench.errors import UserError
from bench.games.hunt import Hunt
from bench.games.moves import read_move
from bench.games.table import Table
from bench.records import END, GameRecord, Turn
from bench.report.words import table_name

_NO_MOVE = ("cut_off", "not_a_question", "refusal")
_ROUNDS, _TURNS = 5, 3  # this many rounds, each with this many turns and no move, show it


class Silent(UserError):
    """It stops the player's games at one table."""


class Silence:
    """Watches one player at one table until its first move, and holds its games back till then."""

    def __init__(self, table: Table, budget: int, has_moved: bool) -> None:
        self._table, self.budget, self._has_moved = table, budget, has_moved
        self._rounds: set[int] = set()
        self._bare: set[str] = set()
        self._held: list[GameRecord] = []
        self._last: Turn | None = None

    @property
    def is_proven(self) -> bool:
        return not self._has_moved and len(self._rounds) >= _ROUNDS

    def check(self, hunt: Hunt) -> None:
        """Before each move. Raises once the player has shown that it makes none."""
        self._see(hunt.round.number, hunt.turns, len(hunt.turns) >= _TURNS)
        if self.is_proven and (error := self.error()):
            raise error

    def release(self, game: GameRecord) -> list[GameRecord]:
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
        guide = ", or try --moves guided" if self._table.moves == "free" else ""
        cause = self._cause(self._last)
        table = table_name(self._table.key, self._table.rules)
        return Silent(f"It never made a move in {table}. {cause}{guide}.")

    def _see(self, round_: int, turns: Sequence[Turn], is_enough: bool) -> None:
        if self._has_moved or self.is_proven or not turns:
            return
        self._has_moved = self._is_move(turns[-1])
        if is_enough:
            self._rounds.add(round_)
            self._last = turns[-1]

    def _is_move(self, turn: Turn) -> bool:
        """With no list, any few words pass for a guess. A "Hmm" or an error is always the same."""
        table = self._table
        if turn.kind == "guess" and turn.decided_by != "code" and turn.answer != END:
            is_bare = read_move(turn.question, table.language).kind == "not_a_question"
            self._bare.add(turn.question)
            return (
                not is_bare
                or len(self._bare) >= _TURNS
                or bool(table.names.mentioned(turn.question))
            )
        return turn.kind not in _NO_MOVE

    def _cause(self, turn: Turn) -> str:
        only_reasons = turn.reasoning and not turn.question
        if turn.kind == "cut_off":
            what = "reasoning" if only_reasons else "reply"
            tokens = turn.tokens or self.budget
            return f"Its {what} is cut off after {tokens:,} tokens. Raise --max-tokens"
        if only_reasons:
            return "Its replies hold only reasoning. Check its server's reasoning parser"
        wrote = f"It writes {turn.question[:80]!r}" if turn.question else "Its replies are empty"
        return f"{wrote}. Check its chat template"
