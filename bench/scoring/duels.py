"""Two players' games laid side by side: as duels, or by the better score."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import Literal, NamedTuple

from bench.scoring.summary import Finish, Summary

DuelEnding = Literal["WIN", "WRONG_GUESS", "MAX_TURNS_REACHED", "DRAW"]


class Duel(NamedTuple):
    winner: int | None  # 0 is the player who started, 1 the other; None is a draw
    ending: DuelEnding


@dataclass(frozen=True, slots=True)
class HeadToHead:
    """All that passed between two models, from the side of `model`."""

    model: str
    other: str
    wins: int
    draws: int
    losses: int
    endings: Mapping[DuelEnding, int]  # of duels; empty in other games


@cache
def duel(starter: Finish, second: Finish) -> Duel:
    hunts = (starter, second)
    # Turns alternate, so the starter is the first to finish unless it needs more of them.
    early, late = (0, 1) if starter.turns <= second.turns else (1, 0)
    if hunts[early].outcome == "solved":
        return Duel(early, "WIN")
    if hunts[late].outcome == "solved":
        return Duel(late, "WRONG_GUESS" if hunts[early].outcome == "wrong_guess" else "WIN")
    if not starter.outcome == second.outcome == "out_of_turns":
        return Duel(None, "DRAW")
    # The larger board never wins, even if it alone holds its secret: that would pay for stalling.
    smaller = int(second.standing < starter.standing)
    won = starter.standing != second.standing and hunts[smaller].holds_secret
    return Duel(smaller if won else None, "MAX_TURNS_REACHED")


def partner(seat: int) -> int:
    """The seat whose secret the opponent hunts."""
    return seat ^ 1


def duels(hunts: Mapping[str, Sequence[Summary]]) -> tuple[HeadToHead, ...]:
    """Every pair of models plays the four mirror images of every pair of secrets.

    Each model's hunts are of the same deals, in the same order.
    """
    own, opposite = {}, {}
    for model, games in hunts.items():
        finishes = {game.deal: game.finish for game in games}
        paired = [
            (number, seat) for number, seat in finishes if (number, partner(seat)) in finishes
        ]
        own[model] = [finishes[deal] for deal in paired]
        opposite[model] = [finishes[number, partner(seat)] for number, seat in paired]
    meetings = []
    for model, other in combinations(hunts, 2):
        won: Counter[bool | None] = Counter()
        endings: Counter[DuelEnding] = Counter()
        for (ours, theirs), times in Counter(zip(own[model], opposite[other], strict=True)).items():
            for side, (winner, ending) in enumerate((duel(ours, theirs), duel(theirs, ours))):
                won[None if winner is None else winner == side] += times
                endings[ending] += times
        if won:
            ended = dict(sorted(endings.items()))
            meetings.append(HeadToHead(model, other, won[True], won[None], won[False], ended))
    return tuple(meetings)


def deal_by_deal(games: Mapping[str, Sequence[Summary]]) -> tuple[HeadToHead, ...]:
    """On each deal the higher score wins. Each model's games are of the same deals, in order."""
    scores = {model: [game.score for game in games[model]] for model in games}
    meetings = []
    for model, other in combinations(scores, 2):
        pairs = list(zip(scores[model], scores[other], strict=True))
        wins, losses = sum(a > b for a, b in pairs), sum(a < b for a, b in pairs)
        meetings.append(HeadToHead(model, other, wins, len(pairs) - wins - losses, losses, {}))
    return tuple(meetings)
