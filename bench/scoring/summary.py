"""One game, reduced to the few numbers that scores and diagnoses need."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from sys import intern
from typing import Literal, NamedTuple

from bench.records import INVALID, NO, YES, CardFacts, GameRecord, Outcome, Run, Turn
from bench.scoring.scores import game_score

Deal = tuple[int, int]  # round and seat
Cause = Literal[
    "misled",
    "flipped_secret",
    "guessed_ruled_out",
    "guessed_too_early",
    "guessed_wrong",
    "weak_questions",
    "ran_out",
    "wasted_turns",
    "gave_up",
    "context_full",
    "unjudged",
]


class Counts(NamedTuple):
    """What happened in some moves. A move has at most one fault: `invalid` to `unjudged`."""

    moves: int = 0
    invalid: int = 0
    repeated: int = 0
    refusal: int = 0
    not_a_question: int = 0
    cut_off: int = 0
    unjudged: int = 0
    tokens: int = 0
    answered: int = 0  # questions that got a Yes or a No
    yes: int = 0
    looks: int = 0  # answered questions for which the player also looked at the secret card
    looks_differed: int = 0
    judged: int = 0  # moves on which any judge voted
    unfair: int = 0  # questions that the judges refused
    polled: int = 0  # moves on which two judges or more voted
    split: int = 0

    @property
    def wasted(self) -> int:
        return self.invalid + self.repeated + self.refusal + self.not_a_question + self.cut_off


class Finish(NamedTuple):
    """How a game ended, which is all that a duel needs."""

    outcome: Outcome
    turns: int
    standing: int  # the cards on the last board
    holds_secret: bool


@dataclass(frozen=True, slots=True)
class Summary:
    round: int
    seat: int
    secret: str
    score: float
    finish: Finish
    counts: Counts
    cause: Cause | None  # None if it was solved
    # The cards standing at the start and after each judged move but a guess. Once the
    # secret is flipped, the count stays where it was: such a board is no nearer to the answer.
    narrowing: tuple[int, ...]
    figures: Mapping[str, float]

    @property
    def deal(self) -> Deal:
        return (self.round, self.seat)

    @property
    def solved(self) -> bool:
        return self.finish.outcome == "solved"


def summarise(game: GameRecord, run: Run) -> Summary:
    plan, counts = run.tables[game.table], _count(game)
    cards = len(run.decks[game.deck]) // plan.boards
    board = game.board or ()
    narrowing = [len(board)] if board else []
    for turn in game.turns if board else ():
        board = board if turn.board is None else turn.board
        if turn.kind != "guess" and turn.decided_by != "nobody":
            narrowing.append(len(board) if game.secret in board else narrowing[-1])
    turns, secret = counts.moves, run.decks[game.deck][game.secret]
    return Summary(
        game.round,
        game.seat,
        intern(game.secret),
        game_score(plan.par, game.outcome == "solved", turns),
        Finish(game.outcome, turns, len(board), game.secret in board),
        counts,
        _cause(game, secret, counts, int(math.log2(cards)) if plan.rules.listed else 0),
        tuple(narrowing),
        game.figures,
    )


def total(games: Sequence[Summary]) -> Counts:
    return Counts(*map(sum, zip(*(game.counts for game in games), strict=True)))


def secret_flipped_at(game: GameRecord) -> int | None:
    """The turn, from 1, in which the player flipped the very card that it was hunting."""
    for number, turn in enumerate(game.turns, 1):
        if turn.board is not None and game.secret not in turn.board:
            return number
    return None


def _count(game: GameRecord) -> Counts:
    tally: Counter[str] = Counter(moves=len(game.turns))
    said: set[str] = set()
    for turn in game.turns:
        tally["tokens"] += turn.tokens
        if fault := _fault(turn, said):
            tally[fault] += 1
        if turn.kind == "question" and turn.answer in (YES, NO):
            tally["answered"] += 1
            tally["yes"] += turn.answer == YES
            if turn.own_look in (YES, NO):
                tally["looks"] += 1
                tally["looks_differed"] += turn.own_look != turn.answer
        tally["judged"] += bool(turn.votes or turn.same_votes or turn.fair_votes)
        tally["unfair"] += turn.decided_by == "judge" and turn.answer == INVALID
        votes = [vote.answer for vote in turn.votes if vote.answer is not None]
        if len(votes) > 1:
            tally["polled"] += 1
            tally["split"] += len(set(votes)) > 1
    return Counts(**tally)


def _fault(turn: Turn, said: set[str]) -> str | None:
    """Why a move was of no use, if so. A valid move joins those already `said`."""
    if turn.decided_by == "nobody":
        return "unjudged"
    if turn.kind in ("refusal", "not_a_question", "cut_off"):
        return turn.kind
    if turn.answer == INVALID and turn.kind != "give_up":
        return "invalid"
    words = " ".join(turn.question.casefold().split()).rstrip("?？. ")
    if words in said:
        return "repeated"
    said.add(words)
    return None


def _cause(
    game: GameRecord, secret: CardFacts, counts: Counts, answers_needed: int
) -> Cause | None:
    """The first cause that fits. Without a board, less can be known, and less is claimed."""
    if game.outcome == "solved":
        return None
    if number := secret_flipped_at(game):
        fatal = game.turns[number - 1]
        return (
            "flipped_secret" if secret.answer(fatal.question) in (None, fatal.answer) else "misled"
        )
    if game.context_full:
        return "context_full"
    if game.outcome == "gave_up":
        return "gave_up"
    if game.outcome == "wrong_guess" and game.board:
        return "guessed_too_early"
    if 2 * (counts.wasted + counts.unjudged) > counts.moves:
        return "unjudged" if counts.unjudged > counts.wasted else "wasted_turns"
    if game.outcome == "out_of_turns":
        return "weak_questions" if game.board else "ran_out"
    return "guessed_too_early" if counts.answered < answers_needed else "guessed_wrong"
