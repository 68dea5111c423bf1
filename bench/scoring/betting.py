"""A confidence sequence for a bounded mean, by betting (after Waudby-Smith and Ramdas).

A bettor starts with 1, and in each round stakes a fixed share of it on the value being above some
mark. If the true mean is not above the mark, the chance that the bettor ever holds 1 / alpha is at
most alpha (Ville's inequality). So the wealth is evidence that holds whenever one looks.
"""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

# The money is split over stakes. Bold ones settle large leads soon, and small ones suit long runs.
_STAKES = np.array([0.95, 0.6, 0.33, 0.17, 0.08, 0.04, 0.02, 0.01])[:, None]
_LOG_SPLIT = np.log([0.5, 0.2, 0.12, 0.07, 0.04, 0.03, 0.02, 0.02])


@dataclass(frozen=True, slots=True)
class Bet:
    """That the weighted mean of `values`, none of which can be under `floor`, is above a mark."""

    values: Array
    weights: Array  # at most 1; each scales its round's stake
    floor: float
    _known: dict[float, float] = field(default_factory=dict)

    def log_wealth(self, mark: float) -> float:
        if mark not in self._known:
            self._known[mark] = float(np.logaddexp.reduce(_LOG_SPLIT + self._growth(mark)))
        return self._known[mark]

    def bound(self, alpha: float) -> float:
        """The highest mark that the true mean is shown to be above, or else the floor."""
        room = float(self.weights @ (self.values - self.floor) / self.weights.sum())
        # Log wealth is convex and falling in log(mark - floor), so Newton's method cannot stray.
        for _ in range(100):
            if room < 1e-12:
                return self.floor
            kept, won = self._returns(self.floor + room)
            each = _LOG_SPLIT + np.log(kept + won).sum(axis=1)
            wealth = np.logaddexp.reduce(each)
            slope = float(np.exp(each - wealth) @ (won / (kept + won)).sum(axis=1))
            step = max(-3.0, (wealth + math.log(alpha)) / slope)
            room *= math.exp(step)
            if abs(step) < 1e-9:
                break
        return self.floor + room

    def times_needed(self, mark: float, alpha: float) -> float:
        """About how many times these rounds would show it, if the rest went the same way."""
        growth = self._growth(mark)
        if not (growth > 0).any():
            return math.inf
        return float(((-math.log(alpha) - _LOG_SPLIT[growth > 0]) / growth[growth > 0]).min())

    def _growth(self, mark: float) -> Array:
        kept, won = self._returns(mark)
        growth: Array = np.log(kept + won).sum(axis=1)
        return growth

    def _returns(self, mark: float) -> tuple[Array, Array]:
        """By stake and round: the share that is not staked, and what the rest wins."""
        staked = _STAKES * self.weights
        return 1 - staked, staked * ((self.values - self.floor) / (mark - self.floor))
