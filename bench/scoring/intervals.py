"""95% intervals. Games in a round share a seed and a board, so the round is the unit of chance."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from bench.scoring import student

ALPHA = 0.05
MIN_ROUNDS = 5
_Z = 1.959963984540054

Interval = tuple[float, float]
Rounds = Mapping[int, tuple[float, int]]  # round -> (the sum of its games' values, its games)
Sample = Sequence[Rounds]  # one for each deck; decks weigh the same, whatever their sizes


@dataclass(frozen=True, slots=True)
class Estimate:
    value: float
    interval: Interval | None = None
    p: float | None = None  # two-sided, against a true value of zero


def by_round(values: Iterable[tuple[int, float]]) -> Rounds:
    """Total (round, value) pairs."""
    rounds: dict[int, tuple[float, int]] = {}
    for number, value in values:
        total, games = rounds.get(number, (0.0, 0))
        rounds[number] = (total + value, games + 1)
    return rounds


def minus(first: Sample, second: Sample) -> Sample:
    """The paired differences of two samples of the same deals."""
    return [
        {number: (total - theirs[number][0], games) for number, (total, games) in ours.items()}
        for ours, theirs in zip(first, second, strict=True)
    ]


def estimate(sample: Sample, limits: Interval = (0, 1), independent: bool = True) -> Estimate:
    """The mean of values within `limits`, by a delete-one-round jackknife with Student's t.

    It has no interval if the rounds are too few, or are not `independent` of each other.
    """
    wholes = [
        (math.fsum(total for total, _ in deck.values()), sum(games for _, games in deck.values()))
        for deck in sample
    ]
    mean = sum(total / games for total, games in wholes) / len(sample)
    if not independent or min(map(len, sample)) < MIN_ROUNDS:
        return Estimate(mean)

    without = dict.fromkeys(sorted(set().union(*sample)), mean)
    for deck, (total, games) in zip(sample, wholes, strict=True):
        for number, (part, some) in deck.items():
            without[number] += ((total - part) / (games - some) - total / games) / len(sample)
    rounds = len(without)
    centre = sum(without.values()) / rounds
    error = math.sqrt((rounds - 1) / rounds * sum((v - centre) ** 2 for v in without.values()))
    if error < 1e-10:
        return _unanimous(mean, rounds, limits)
    reach = student.critical(ALPHA, rounds - 1) * error
    interval = (max(limits[0], mean - reach), min(limits[1], mean + reach))
    return Estimate(mean, interval, student.tail(mean / error, rounds - 1))


def _unanimous(mean: float, rounds: int, limits: Interval) -> Estimate:
    """Every round gave `mean`. Bound the share of rounds that would not, and fear the worst."""
    if math.isinf(limits[1]):
        return Estimate(mean)
    unseen = 1 - (ALPHA / 2) ** (1 / rounds)  # Clopper-Pearson, for none in `rounds`
    interval = (mean + unseen * (limits[0] - mean), mean + unseen * (limits[1] - mean))
    sign_test = 2 * 0.5**rounds if abs(mean) > 1e-10 else 1.0
    return Estimate(mean, interval, sign_test)


def wilson(hits: int, trials: int) -> Interval:
    """The interval of a share of independent trials."""
    if not trials:
        return (0.0, 1.0)
    centre = (hits + _Z**2 / 2) / (trials + _Z**2)
    reach = _Z * math.sqrt(hits * (trials - hits) / trials + _Z**2 / 4) / (trials + _Z**2)
    return (max(0.0, centre - reach), min(1.0, centre + reach))


def share(part: float, whole: float) -> float | None:
    """None where there was nothing to measure, which is not the same as zero."""
    return part / whole if whole else None
