"""What a game is worth: the par score, and the GuessArena paper's score."""

import math
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class PaperScore:
    paper_score: float
    E: float  # the share solved
    F: float  # speed
    K: float  # no worse than trying the cards in turn


def game_score(par: int | None, solved: bool, turns: int) -> float:
    return min(1.0, par / max(1, turns)) if solved and par else float(solved)


def paper_score(cards: int, games: int, solved_in: Sequence[int]) -> PaperScore:
    """`solved_in` holds the turns of each solved game, its guess included."""
    if not solved_in:
        return PaperScore(0.0, 0.0, 0.0, 0.0)
    at_random = (cards + 1) / 2
    excess = (sum(solved_in) / len(solved_in) - at_random) / at_random
    e = len(solved_in) / games
    f = (1 - math.tanh(2 * excess)) / 2  # 1 / (1 + exp(4 excess)), which could overflow
    k = math.exp(-max(0.0, excess))
    return PaperScore((e + f + k) / 3, e, f, k)
