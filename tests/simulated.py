"""Players of known skill, for the statistics and for `compare`'s choice of rounds."""

import numpy as np

from bench.records import ComparisonPlan
from bench.scoring.intervals import Part
from bench.scoring.race import Race

SPREAD = 0.135  # of a round that deals a whole board, so that a lead's is 0.19


def whole_boards(chance, skill, size):
    """Scores of rounds, whose mean is `skill`."""
    sure = skill * (1 - skill) / SPREAD**2 - 1
    return chance.beta(skill * sure, (1 - skill) * sure, size)


def part(scores, seeds=""):
    return Part(
        {number: (score, 1) for number, score in enumerate(np.asarray(scores).tolist(), 1)}, seeds
    )


def race(scores, apart=False, margin=0.05, not_worse=False, cycle=1):
    """`scores` are by model, game and round, and model 0 is the base.

    Returns the outcome, the last scores, and the group that played each batch. With `apart`, each
    candidate is a full checkpoint, which plays alone.
    """
    labels = list(map(str, range(len(scores))))
    plan = ComparisonPlan("0", dict.fromkeys(labels[1:]), margin, len(scores[0][0]), not_worse)
    groups = [[label] for label in labels[:0:-1]] if apart else [labels[1:]]
    racing, known, order = Race(plan, groups, cycle), {}, []
    batches = racing.batches()
    try:
        batch = next(batches)
        while True:
            order.append(next(tuple(group) for group in groups if batch.keys() & group))
            for label, rounds in batch.items():
                games = enumerate(scores[int(label)])
                known[label] = {str(n): [part(game[:rounds], str(n))] for n, game in games}
            batch = batches.send(known)
    except StopIteration:
        return racing.outcome, known, order
