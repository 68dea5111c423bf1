"""The games that a run has yet to play."""

import hashlib
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from bench.decks.deck import Card
from bench.games.table import Round, Table
from bench.records import GameRecord, Outcome, Turn
from bench.runs.setup import Setup


@dataclass(frozen=True, slots=True)
class PlannedGame:
    id: str
    model: str
    table: Table
    round: Round
    seat: int

    @property
    def secret(self) -> Card:
        return self.round.secrets[self.seat]

    def record(self, outcome: Outcome, turns: list[Turn], **more: Any) -> GameRecord:
        return GameRecord(
            self.id,
            **self.table.key._asdict(),
            model=self.model,
            round=self.round.number,
            seat=self.seat,
            secret=self.secret.name,
            outcome=outcome,
            turns=tuple(turns),
            board=tuple(card.name for card in self.round.order) if self.table.rules.board else None,
            **more,
        )


@dataclass(frozen=True)
class Schedule:
    setup: Setup
    played: Collection[str]

    @cached_property
    def waiting(self) -> dict[str, dict[Table, int]]:
        """How many games each model has left at each table, where it has any."""
        counts: dict[str, dict[Table, int]] = {}
        for table in self.setup.tables:
            for model in self.setup.models_at(table):
                if left := sum(1 for _ in self._at(table, model)):
                    counts.setdefault(model, {})[table] = left
        return counts

    @property
    def total(self) -> int:
        return sum(sum(tables.values()) for tables in self.waiting.values())

    def games(self, model: str) -> Iterator[PlannedGame]:
        """A round's games come together, so that they can share requests."""
        for table in self.waiting[model]:
            yield from self._at(table, model)

    def _at(self, table: Table, model: str) -> Iterator[PlannedGame]:
        deck = re.sub(r"[^a-z0-9]+", "-", table.deck.name.lower()).strip("-")[:40] or "deck"
        row = hashlib.sha256(repr((*table.key.columns.values(), model)).encode()).hexdigest()[:8]
        for round_ in self.setup.rounds(table, model):
            for seat in range(len(round_.secrets)):
                id_ = f"{table.game}.{deck}.{row}.r{round_.number}.s{seat}"
                if id_ not in self.played:
                    yield PlannedGame(id_, model, table, round_, seat)
