"""Student's t for whole degrees of freedom. Importing SciPy would cost more than a small report."""

import math
from functools import cache


def tail(t: float, freedom: int) -> float:
    """The chance of a value at least as far from zero as `t`, on either side."""
    # For whole degrees of freedom the integral is a finite series in the cosine of this angle.
    angle = math.atan(abs(t) / math.sqrt(freedom))
    cosine, odd = math.cos(angle), freedom % 2
    series, term = 0.0, cosine if odd else 1.0
    for power in range(odd, freedom - 1, 2):
        series += term
        term *= cosine * cosine * (power + 1) / (power + 2)
    series *= math.sin(angle)
    return max(0.0, 1 - (2 / math.pi * (angle + series) if odd else series))


@cache
def critical(chance: float, freedom: int) -> float:
    """The `t` whose `tail` is `chance`."""
    low, high = 0.0, 2 / chance
    while high - low > 1e-9:
        middle = (low + high) / 2
        low, high = (middle, high) if tail(middle, freedom) > chance else (low, middle)
    return high
