"""Who is ahead of whom: paired tests by round, Holm's correction, and ranks as ranges."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from bench.records import BASELINE
from bench.scoring.intervals import ALPHA, Estimate, Interval, Sample, estimate, minus


@dataclass(frozen=True, slots=True)
class Difference:
    """How much more `model` scored than `other`, on the same deals."""

    model: str
    other: str
    difference: float
    interval: Interval | None  # for this pair alone
    p: float | None  # corrected for all the pairs

    @property
    def clear(self) -> bool:
        return self.p is not None and self.p < ALPHA


@dataclass(frozen=True, slots=True)
class Standings:
    scores: Mapping[str, Estimate]  # best first, baselines last
    ranks: Mapping[str, str]  # "1", "2-3"; only models that have one
    differences: tuple[Difference, ...]


def standings(
    samples: Mapping[str, Sample], contenders: Collection[str], independent: bool = True
) -> Standings:
    """Score every model, and rank the `contenders`, whose samples must be of the same deals."""
    scores = {model: estimate(samples[model], independent=independent) for model in samples}
    order = sorted(scores, key=lambda m: (m.startswith(BASELINE), -round(scores[m].value, 12), m))
    ranked = [model for model in order if model in contenders and scores[model].interval]
    gaps = {
        (model, other): estimate(minus(samples[model], samples[other]), (-1, 1), independent)
        for model, other in combinations([m for m in order if m in contenders], 2)
    }
    tested = {pair: gap.p for pair, gap in gaps.items() if gap.p is not None}
    corrected = dict(zip(tested, holm(list(tested.values())), strict=True))
    differences = tuple(
        Difference(*pair, gap.value, gap.interval, corrected.get(pair))
        for pair, gap in gaps.items()
    )
    clear = [each for each in differences if each.clear]
    ranks = {}
    for model in ranked:
        best = 1 + sum(each.other == model for each in clear)
        worst = len(ranked) - sum(each.model == model for each in clear)
        ranks[model] = str(best) if best == worst else f"{best}-{worst}"
    return Standings({model: scores[model] for model in order}, ranks, differences)


def holm(chances: Sequence[float]) -> list[float]:
    """Raise p-values so that the chance of any false finding among them stays at its level."""
    corrected, floor = [0.0] * len(chances), 0.0
    for passed, index in enumerate(sorted(range(len(chances)), key=chances.__getitem__)):
        corrected[index] = floor = max(floor, min(1.0, (len(chances) - passed) * chances[index]))
    return corrected
