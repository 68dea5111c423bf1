"""A panel's answer, from its judges' votes."""

import math
from collections import Counter
from collections.abc import Sequence

from bench.records import Vote


def majority(votes: Sequence[Vote]) -> str | None:
    """The most votes, then the larger summed probability, and then no answer."""
    counts = Counter(vote.answer for vote in votes if vote.answer)
    if len(counts) < 2:
        return next(iter(counts), None)

    def support(word: str) -> tuple[int, float]:
        shares = (vote.probabilities.get(word, vote.answer == word) for vote in votes)
        return counts[word], round(math.fsum(shares), 6)

    first, second = sorted(counts, key=support, reverse=True)[:2]
    return None if support(first) == support(second) else first
