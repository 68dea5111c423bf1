"""Where things go in the page's drawings. The template makes SVG of them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from bench.records import BASELINE
from bench.report.sheet import Column, Line, Sheet
from bench.scoring.leaderboard import Leaderboard

WIDTH, HEIGHT = 440, 250
LEFT, RIGHT, TOP, BOTTOM = 40, 430, 10, 212


@dataclass(frozen=True, slots=True)
class Whisker:
    """An estimate and its interval, in percent of the drawing's width."""

    low: float
    value: float
    high: float
    zero: float | None  # where a difference changes sign


@dataclass(frozen=True, slots=True)
class Curve:
    name: str
    points: str
    reference: bool


@dataclass(frozen=True, slots=True)
class Chart:
    title: str
    note: str
    curves: Sequence[Curve]
    turns: Sequence[tuple[float, int]]  # x and label
    levels: Sequence[tuple[float, str]]  # y and label


def whiskers(sheet: Sheet) -> dict[str, list[Whisker | None]]:
    """By the key of each column that is drawn: one for each line that has a value."""
    return {column.key: _whiskers(sheet, column) for column in sheet.columns if column.drawn}


def _whiskers(sheet: Sheet, column: Column) -> list[Whisker | None]:
    """Shares and scores are drawn from 0 to 1, and differences on one scale around zero."""

    def ends(line: Line) -> tuple[float, ...]:
        if (value := line.get(column.drawn)) is None:
            return ()
        low, high = line.get(column.key) or (value, value)
        return low, value, high

    lines = [ends(line) for line in sheet.lines]
    zero = 50 if column.drawn == "gap" else 0
    reach = max((abs(end) for line in lines for end in line), default=0)
    scale = 50 / (reach or 1) if zero else 100

    def whisker(line: Sequence[float]) -> Whisker:
        low, value, high = (round(zero + scale * end, 1) for end in line)
        return Whisker(low, value, high, zero or None)

    return [whisker(line) if line else None for line in lines]


def by_turn(table: Leaderboard) -> Chart:
    """Cards standing by turn where there is a board, and otherwise games solved by turn."""
    if not table.rules.board:
        solved = [(row.model, row.diagnosis.solved_by_turn) for row in table.rows]
        levels = [(level / 4, f"{level / 4:.0%}") for level in range(5)]
        note = "The share of games solved by each turn."
        return _chart("Solved by turn", note, solved, levels, lambda share: share)
    standing = [(f"{BASELINE}perfect", table.perfect_standing)] + [
        (row.model, row.diagnosis.standing_by_turn)
        for row in table.rows
        if not row.model.startswith(BASELINE)
    ]
    sizes = [2**n for n in range(table.cards.bit_length()) if 2**n * 1.3 < table.cards]
    note = (
        "The mean over all hunts, on a scale where halving is a straight line. A hunt that flips "
        "its secret stays at the last board that held it."
    )
    return _chart(
        "Cards standing by turn",
        note,
        standing,
        [(size, str(size)) for size in (*sizes, table.cards)],
        lambda size: math.log(size, table.cards),
    )


def _chart(
    title: str,
    note: str,
    series: Sequence[tuple[str, Sequence[float]]],
    levels: Sequence[tuple[float, str]],
    height: Callable[[float], float],
) -> Chart:
    last = max(1, *(len(values) - 1 for _, values in series))

    def x(turn: int) -> float:
        return round(LEFT + (RIGHT - LEFT) * turn / last, 1)

    def y(value: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * height(value), 1)

    curves = [
        Curve(
            name,
            " ".join(f"{x(n)},{y(values[min(n, len(values) - 1)])}" for n in range(last + 1)),
            name.startswith(BASELINE),
        )
        for name, values in series
    ]
    turns = [(x(turn), turn) for turn in range(0, last + 1, math.ceil(last / 12))]
    return Chart(title, note, curves, turns, [(y(level), label) for level, label in levels])
