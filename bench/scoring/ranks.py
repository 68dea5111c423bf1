"""Who is ahead of whom: paired differences by round, and ranks as ranges."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import combinations

from bench.records import BASELINE, MARGIN
from bench.scoring.intervals import (
    ALPHA,
    Estimate,
    Evidence,
    Interval,
    Sample,
    estimate,
    has_interval,
    minus,
)

LEADS = (-1.0, 1.0)


@dataclass(frozen=True, slots=True)
class Difference:
    """How much more `model` scored than `other`, on the same deals."""

    model: str
    other: str
    difference: float
    rounds: int
    interval: Interval | None = None  # this and p hold for all the pairs at once
    p: float | None = None
    more_rounds: int | None = None  # to show a lead, or that it is within the margin; 0 if shown

    @property
    def clear(self) -> bool:
        return self.p is not None and self.p < ALPHA


@dataclass(frozen=True, slots=True)
class Standings:
    scores: Mapping[str, Estimate]  # best first, baselines last
    ranks: Mapping[str, str]  # "1", "2-3"; only models that have one
    differences: tuple[Difference, ...]


def standings(
    samples: Mapping[str, Sample],
    contenders: Collection[str],
    independent: bool = True,
    base: str | None = None,
    candidates: int = 0,
) -> Standings:
    """Score every model, and rank the `contenders`, whose samples must be of the same deals.

    With a `base`, each is set against it alone, on the rounds that both have, and none is ranked.
    `candidates` are those of a comparison, which count even if they are not scored or compared.
    """
    scores = {model: estimate(samples[model], independent=independent) for model in samples}
    order = sorted(scores, key=lambda m: (m.startswith(BASELINE), -round(scores[m].value, 12), m))
    rivals = [model for model in order if model in contenders]
    pairs = list(combinations(rivals, 2))
    if base:
        pairs = [(model, base) for model in rivals if model != base and base in rivals]
    gaps = {(model, other): minus(samples[model], samples[other]) for model, other in pairs}
    differences = tuple(
        _difference(*pair, gap, candidates or len(pairs), independent)
        for pair, gap in gaps.items()
        if all(part.rounds for part in gap)
    )
    clear = [each for each in differences if each.clear]
    ranked = [] if base else [model for model in rivals if scores[model].interval]
    ranks = {}
    for model in ranked:
        best = 1 + sum(each.other == model for each in clear)
        worst = len(ranked) - sum(each.model == model for each in clear)
        ranks[model] = str(best) if best == worst else f"{best}-{worst}"
    return Standings({model: scores[model] for model in order}, ranks, differences)


def more_rounds(lead: Evidence, margin: float) -> int | None:
    """To two digits, since it rests on the lead staying as it is."""
    if lead.p < ALPHA or lead.is_within(margin):
        return 0
    more = lead.rounds * (lead.times_to_settle(margin) - 1)
    return int(float(f"{max(1, math.ceil(more)):.2g}")) if math.isfinite(more) else None


def _difference(model: str, other: str, gap: Sample, pairs: int, independent: bool) -> Difference:
    lead = Evidence(gap, LEADS, pairs)
    if not has_interval(gap, independent):
        return Difference(model, other, lead.mean, lead.rounds)
    more = more_rounds(lead, MARGIN)
    return Difference(model, other, lead.mean, lead.rounds, lead.interval, lead.p, more)
