"""Why a model scored as it did."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bench.records import Run
from bench.scoring.audit import Accuracy, accuracy_of
from bench.scoring.intervals import share
from bench.scoring.summary import Cause, Summary, total


@dataclass(frozen=True, slots=True)
class Diagnosis:
    """A figure is None where nothing measures it: only some games have a board and looks."""

    bits_per_question: float | None
    yes_share: float | None  # of the questions answered Yes or No
    own_look_disagreed: float | None  # with the answer that it heard, about the secret card
    sight: Accuracy | None  # on the deck's known traits
    invalid: float | None  # this and the next five are shares of all moves
    repeated: float | None
    refused: float | None
    not_a_question: float | None
    cut_off: float | None
    unjudged: float | None
    tokens_per_game: float
    losses: Mapping[Cause, int]
    standing_by_turn: tuple[float, ...]  # from before the first turn
    solved_by_turn: tuple[float, ...]


def diagnose(run: Run, deck: str, model: str, games: Sequence[Summary]) -> Diagnosis:
    counts = total(games)
    boards = [game.narrowing for game in games if game.narrowing]
    bits = sum(math.log2(board[0] / board[-1]) for board in boards)
    turns = range(1 + max(game.finish.turns for game in games))
    solved_in = Counter(game.finish.turns for game in games if game.solved)
    return Diagnosis(
        bits_per_question=share(bits, sum(len(board) - 1 for board in boards)),
        yes_share=share(counts.yes, counts.answered),
        own_look_disagreed=share(counts.looks_differed, counts.looks),
        sight=_sight(run, deck, model),
        invalid=share(counts.invalid, counts.moves),
        repeated=share(counts.repeated, counts.moves),
        refused=share(counts.refusal, counts.moves),
        not_a_question=share(counts.not_a_question, counts.moves),
        cut_off=share(counts.cut_off, counts.moves),
        unjudged=share(counts.unjudged, counts.moves),
        tokens_per_game=counts.tokens / len(games),
        losses=dict(Counter(sorted(game.cause for game in games if game.cause))),
        standing_by_turn=tuple(
            sum(_standing(game, turn) for game in games) / len(games)
            for turn in turns
            if len(boards) == len(games)
        ),
        solved_by_turn=tuple(
            sum(times for took, times in solved_in.items() if took <= turn) / len(games)
            for turn in turns
        ),
    )


def perfect_standing(cards: int) -> tuple[float, ...]:
    """The mean cards standing before and after each question, if every one halves the board."""
    boards, means = [cards], [float(cards)]
    while max(boards) > 1:
        boards = [half for size in boards for half in (size // 2, size - size // 2) if half]
        # A board is reached by as many secrets as it has cards.
        means.append(sum(size * size for size in boards) / cards)
    return tuple(means)


def _standing(game: Summary, turn: int) -> int:
    if game.solved and turn >= game.finish.turns:
        return 1
    return game.narrowing[min(turn, len(game.narrowing) - 1)]


def _sight(run: Run, deck: str, model: str) -> Accuracy | None:
    for audit in run.audits:
        if audit.role == "player" and audit.subject == deck and model in audit.judges:
            return accuracy_of(audit, model)
    return None
