"""`compare` against a fixed run that errs as often, on sweeps of simulated checkpoints."""

from bisect import bisect_left
from collections import Counter
from itertools import groupby

import numpy as np
from scipy import special

from bench.report.sheet import counted
from tests.simulated import race, whole_boards

BASE, MARGIN, MAX_ROUNDS, RUNS = 0.5, 0.05, 200, 300
CYCLES = {3: 10, 1: 1}  # by the games: all three, with the ten boards of crowds, or one list
SWEEPS = {
    "evenly spread": np.linspace(0.02, 0.2, 10),
    "one good among equals": np.array([0, 0, 0, 0, 0, 0.15, 0, 0, 0, 0]),
    "none better": np.zeros(10),
}
# Nobody knows the lead beforehand, so both have to find the smallest that matters.
HARDEST = np.array([0, 0, 0, 0, 0, MARGIN, 0, 0, 0, 0])


def sweeps(scratch, options):
    """Ten checkpoints and their base. Rounds stand for requests, which are alike in each."""
    chance = np.random.default_rng(0)
    for games in CYCLES:
        for apart in (False, True):
            yield from _both_ways(chance, games, apart)


def _both_ways(chance, games, apart):
    found = {name: _compare(chance, leads, games, apart) for name, leads in SWEEPS.items()}
    missed = _compare(chance, HARDEST, games, apart)["wrong"]
    rounds = bisect_left(
        range(500), True, 5, key=lambda n: _fixed(chance, HARDEST, games, n) <= missed
    )
    kind = "full checkpoints" if apart else "adapters"
    yield (
        f"{kind}, {games} games: compare misses a lone lead of {MARGIN} in {missed:.0%} of runs, "
        f"and so does a fixed run of {rounds} rounds, with {counted(11 if apart else 1, 'load')}"
    )
    for name, each in found.items():
        yield (
            f"  {name}: {each['rounds'] / (11 * rounds):.2f} of its requests, {each['loads']:.1f} "
            f"loads; ships wrongly in {each['wrong']:.1%} (fixed: "
            f"{_fixed(chance, SWEEPS[name], games, rounds):.1%})"
        )
    yield f"  all three: {sum(each['rounds'] for each in found.values()) / (33 * rounds):.2f}"


def _compare(chance, leads, games, apart):
    totals = Counter()
    for _ in range(RUNS):
        scores = [whole_boards(chance, BASE + lead, (games, MAX_ROUNDS)) for lead in (0, *leads)]
        outcome, _, order = race(scores, apart, MARGIN, cycle=CYCLES[games])
        totals["rounds"] += sum(outcome.rounds.values())
        totals["loads"] += apart + len(list(groupby(order)))
        totals["wrong"] += _is_wrong(leads, int(outcome.best or 0))
    return {name: total / RUNS for name, total in totals.items()}


def _fixed(chance, leads, games, rounds, runs=2000):
    """One look, by paired t-tests with Bonferroni's correction. It ships the highest clear lead."""
    draws = games * rounds
    scores = np.array([whole_boards(chance, BASE + lead, (runs, draws)) for lead in (0, *leads)])
    gaps = scores[1:] - scores[0]
    means, errors = gaps.mean(axis=2), gaps.std(axis=2, ddof=1) / np.sqrt(draws)
    clear = means > special.stdtrit(draws - 1, 1 - 0.025 / len(leads)) * errors
    shipped = np.where(clear.any(axis=0), np.where(clear, means, -1).argmax(axis=0) + 1, 0)
    return np.mean([_is_wrong(leads, each) for each in shipped])


def _is_wrong(leads, shipped):
    """It is no better than the base, or another is better by the margin. 0 keeps the base."""
    lead = leads[shipped - 1] if shipped else 0
    return bool(shipped and lead <= 0) or bool(max(leads) - lead >= MARGIN - 1e-9)
