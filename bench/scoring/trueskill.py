"""TrueSkill for two players, where its update has a closed form. The settings are its defaults."""

import math
import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import NormalDist

from bench.scoring.duels import HeadToHead

MU, SIGMA, BETA = 25.0, 25 / 3, 25 / 6
DRAW_PROBABILITY = 0.1
MAX_DUELS = 200_000

_DRAW_MARGIN = NormalDist().inv_cdf((1 + DRAW_PROBABILITY) / 2) * math.sqrt(2) * BETA

Match = tuple[str, str, bool]  # winner, loser, and whether it was in fact a draw


def ratings(meetings: Sequence[HeadToHead], seed: int) -> dict[str, float]:
    """Rate duels in a seeded order. Past `MAX_DUELS`, every tally is scaled down alike."""
    tallies: list[tuple[Match, int]] = []
    for each in meetings:
        tallies += [
            ((each.model, each.other, False), each.wins),
            ((each.other, each.model, False), each.losses),
            ((each.model, each.other, True), each.draws),
        ]
    scale = MAX_DUELS / max(MAX_DUELS, sum(times for _, times in tallies))
    matches = [match for match, times in sorted(tallies) for _ in range(round(times * scale))]
    random.Random(seed).shuffle(matches)
    return rate(matches)


def rate(matches: Iterable[Match], tau: float = 0.0) -> dict[str, float]:
    """Each player's mean skill. `tau` is its drift between matches, and weights do not drift."""
    mean: defaultdict[str, float] = defaultdict(lambda: MU)
    variance: defaultdict[str, float] = defaultdict(lambda: SIGMA**2)
    for winner, loser, drawn in matches:
        ours, theirs = variance[winner] + tau**2, variance[loser] + tau**2
        spread = math.sqrt(2 * BETA**2 + ours + theirs)
        lead, margin = (mean[winner] - mean[loser]) / spread, _DRAW_MARGIN / spread
        shift, shrink = _draw(lead, margin) if drawn else _win(lead - margin)
        mean[winner] += ours / spread * shift
        mean[loser] -= theirs / spread * shift
        variance[winner] = ours * (1 - ours / spread**2 * shrink)
        variance[loser] = theirs * (1 - theirs / spread**2 * shrink)
    return dict(mean)


def _win(lead: float) -> tuple[float, float]:
    shift = _density(lead) / _below(lead)
    return shift, shift * (shift + lead)


def _draw(lead: float, margin: float) -> tuple[float, float]:
    # Worked in the lower tail, where the difference of two probabilities keeps its digits.
    high, low = margin - abs(lead), -margin - abs(lead)
    chance = _below(high) - _below(low)
    shift = (_density(low) - _density(high)) / chance
    shrink = shift**2 + (high * _density(high) - low * _density(low)) / chance
    return (shift if lead >= 0 else -shift), shrink


def _density(x: float) -> float:
    return math.exp(-x * x / 2) / math.sqrt(math.tau)


def _below(x: float) -> float:
    return math.erfc(-x / math.sqrt(2)) / 2
