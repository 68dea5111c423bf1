"""95% intervals. Games in a round share a seed and a board, so the round is the unit of chance."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bench.scoring.betting import Bet

ALPHA = 0.05
MIN_ROUNDS = 5
_Z = 1.959963984540054

Interval = tuple[float, float]
Rounds = Mapping[int, tuple[float, int]]  # round -> (the sum of its games' values, its games)


@dataclass(frozen=True, slots=True)
class Part:
    """One table's share of a mean."""

    rounds: Rounds
    seeds: str = ""  # parts with the same share each round's seed, and so its luck
    weight: float = 1.0


Sample = Sequence[Part]


@dataclass(frozen=True, slots=True)
class Estimate:
    value: float
    interval: Interval | None = None


class Evidence:
    """What a sample shows of its true mean, whenever one looks.

    It is one of several `comparisons`, and the chance that any of them is ever wrong is `ALPHA`.
    """

    def __init__(self, sample: Sample, limits: Interval = (0, 1), comparisons: int = 1) -> None:
        draws: dict[tuple[str, int], tuple[float, float]] = {}
        for part in sample:
            a_game = part.weight / sum(games for _, games in part.rounds.values())
            for number, (total, games) in part.rounds.items():
                sum_, weight = draws.get((part.seeds, number), (0.0, 0.0))
                draws[part.seeds, number] = (sum_ + a_game * total, weight + a_game * games)
        sums, weights = np.array([draws[key] for key in sorted(draws)]).T
        values, stakes = np.clip(sums / weights, *limits), weights / weights.max()
        self.mean = _mean(sample)
        self.rounds = min(len(part.rounds) for part in sample)
        self.worth = float(stakes.sum())  # in rounds of one table
        self._alpha = ALPHA / 2 / comparisons  # for each side
        self._up, self._down = Bet(values, stakes, limits[0]), Bet(-values, stakes, -limits[1])

    @property
    def interval(self) -> Interval:
        return (self._up.bound(self._alpha), 0 - self._down.bound(self._alpha))

    @property
    def p(self) -> float:
        """Against a true mean of 0. It is under `ALPHA` just when the interval leaves 0 out."""
        wealth = max(self._up.log_wealth(0), self._down.log_wealth(0))
        return min(1.0, math.exp(-wealth) * ALPHA / self._alpha)

    def is_above(self, mark: float) -> bool:
        """Whether the whole interval is."""
        return self.mean > mark and self._up.log_wealth(mark) > -math.log(self._alpha)

    def is_below(self, mark: float, alpha: float | None = None) -> bool:
        """Whether the whole interval is, or else with that chance of error."""
        return self.mean < mark and self._down.log_wealth(-mark) > -math.log(alpha or self._alpha)

    def is_within(self, margin: float) -> bool:
        return self.is_above(-margin) and self.is_below(margin)

    def times_to_settle(self, margin: float) -> float:
        """About how many times these rounds would show a lead, or that it is within the margin."""
        bets, alpha = (self._up, self._down), self._alpha
        lead = min(bet.times_needed(0, alpha) for bet in bets)
        return min(lead, max(bet.times_needed(-margin, alpha) for bet in bets))


def by_round(values: Iterable[tuple[int, float]]) -> Rounds:
    """Total (round, value) pairs."""
    rounds: dict[int, tuple[float, int]] = {}
    for number, value in values:
        total, games = rounds.get(number, (0.0, 0))
        rounds[number] = (total + value, games + 1)
    return rounds


def minus(first: Sample, second: Sample) -> Sample:
    """The paired differences of two samples of the same tables, in the rounds that both have."""

    def gaps(ours: Rounds, theirs: Rounds) -> Rounds:
        return {n: (ours[n][0] - theirs[n][0], ours[n][1]) for n in ours if n in theirs}

    pairs = zip(first, second, strict=True)
    return [replace(ours, rounds=gaps(ours.rounds, theirs.rounds)) for ours, theirs in pairs]


def between(sample: Sample, first: int, last: int) -> Sample:
    """Only those rounds."""
    return [
        replace(part, rounds={n: each for n, each in part.rounds.items() if first <= n <= last})
        for part in sample
    ]


def has_interval(sample: Sample, independent: bool) -> bool:
    """Not if the rounds are too few, or are not `independent` of each other."""
    return independent and min(len(part.rounds) for part in sample) >= MIN_ROUNDS


def estimate(sample: Sample, limits: Interval = (0, 1), independent: bool = True) -> Estimate:
    """The mean of values that lie within `limits`."""
    if not has_interval(sample, independent):
        return Estimate(_mean(sample))
    evidence = Evidence(sample, limits)
    return Estimate(evidence.mean, evidence.interval)


def _mean(sample: Sample) -> float:
    def weighed(part: Part) -> float:
        totals, games = zip(*part.rounds.values(), strict=True)
        return part.weight * math.fsum(totals) / math.fsum(games)

    return math.fsum(map(weighed, sample)) / math.fsum(part.weight for part in sample)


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
