"""Where things go in a comparison's curve: the lead over the base, by training step.

Each x is in percent of the drawing's width, so that its text keeps its size on any screen.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bench.scoring.comparison import Candidate, Comparison

HEIGHT, TOP, BOTTOM = 270, 22, 230
_INSET = 5  # keeps the first and last points off the frame


@dataclass(frozen=True, slots=True)
class Point:
    candidate: Candidate
    x: float
    y: float
    ends: tuple[float, float] | None  # of its interval


@dataclass(frozen=True, slots=True)
class LeadCurve:
    series: Mapping[str, Sequence[Point]]  # by training folder, in the order of the steps
    steps: Sequence[tuple[float, str]]  # x and label
    levels: Sequence[tuple[float, str]]  # y and label
    zero: float
    margin: tuple[float, float]  # the y of its top and of its bottom
    apart: float | None  # the x past which stand the candidates that have no step
    undrawn: int  # candidates that have no lead


def series_of(candidate: Candidate) -> str:
    """The checkpoints of a training folder have one name but for their steps."""
    before, step, after = candidate.model.rpartition(str(candidate.step))
    return f"{before}N{after}" if candidate.step is not None and step else candidate.model


def lead_curve(found: Comparison) -> LeadCurve | None:
    """Nothing unless some candidate has both a step and a lead."""
    drawn = [each for each in found.candidates if each.difference is not None]
    steps = sorted({each.step for each in drawn if each.step is not None})
    if not steps:
        return None
    values = [v for each in drawn for v in (each.difference or 0, *(each.interval or ()))]
    low, high = min(-1.5 * found.margin, *values), max(1.5 * found.margin, *values)
    stepless = sum(each.step is None for each in drawn)
    width = 100 - min(40, 12 + 4 * stepless) if stepless else 100

    def x(step: int) -> float:
        along = (step - steps[0]) / (steps[-1] - steps[0]) if len(steps) > 1 else 0.5
        return round(_INSET + (width - 2 * _INSET) * along, 2)

    def y(lead: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * (lead - low) / (high - low), 1)

    abreast: defaultdict[int | None, list[Candidate]] = defaultdict(list)
    for each in drawn:
        abreast[each.step].append(each)
    series: defaultdict[str, list[Point]] = defaultdict(list)
    for step in (*steps, None):
        group = abreast[step]
        middle = 50 + width / 2 if step is None else x(step)
        room = 100 - width if step is None else min(2 * len(group), 2 * _INSET, width / len(steps))
        for place, each in enumerate(group):
            at = round(middle + room * ((place + 0.5) / len(group) - 0.5), 2)
            ends = each.interval and (y(each.interval[0]), y(each.interval[1]))
            series[series_of(each)].append(Point(each, at, y(each.difference or 0), ends))
    labelled = steps[:1]
    for step in steps:
        if x(step) - x(labelled[-1]) >= 4 + 2.5 * len(f"{step:,}"):
            labelled.append(step)
    return LeadCurve(
        series=dict(series),
        steps=[(x(step), f"{step:,}") for step in labelled],
        levels=[(y(level), f"{level:+g}" if level else "0") for level in _round_numbers(low, high)],
        zero=y(0),
        margin=(y(found.margin), y(-found.margin)),
        apart=width if stepless else None,
        undrawn=len(found.candidates) - len(drawn),
    )


def _round_numbers(low: float, high: float) -> list[float]:
    unit = 10.0 ** math.floor(math.log10((high - low) / 6))
    stride = next(unit * times for times in (1, 2, 5, 10) if (high - low) / (unit * times) <= 6)
    return [n * stride for n in range(math.ceil(low / stride), math.floor(high / stride) + 1)]
