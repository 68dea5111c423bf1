"""Several judges, and their vote."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from bench.errors import Failure, UserError
from bench.inference.dispatch.dispatcher import Model
from bench.inference.dispatch.requests import Choose, ContextFull
from bench.records import INVALID, Vote


class JudgeFault(Exception):
    """A judge's trouble, which must not pass for the player's."""

    def __init__(self, judge: str, cause: object) -> None:
        super().__init__(f"The judge {judge} failed: {cause}")
        self.judge = judge


class _JudgeFailure(JudgeFault, Failure):
    pass


class _JudgeError(JudgeFault, UserError):
    pass


def fault_of(judge: str, error: Exception) -> JudgeFault:
    """Still a `UserError` if it was one, and else a `Failure`."""
    if isinstance(error, ContextFull):
        return _JudgeFailure(judge, f"a question is too long for it. {error}")
    return (_JudgeError if isinstance(error, UserError) else _JudgeFailure)(judge, error)


def caused_by(error: Exception, kind: type[Exception]) -> bool:
    """Whether it is of that kind, or is a judge's fault of that kind."""
    return isinstance(error, kind) or isinstance(error.__cause__, kind)


@dataclass(frozen=True, slots=True)
class Verdict:
    answer: str | None  # None if every judge abstained
    votes: tuple[Vote, ...]


class Panel:
    def __init__(self, judges: Sequence[Model]) -> None:
        self.judges = sorted(judges, key=lambda judge: judge.label)

    def without(self, player: Model) -> "Panel":
        """A judge sits out its own games, unless there is no other."""
        others = [judge for judge in self.judges if judge.spec.weights != player.spec.weights]
        return Panel(others or self.judges or [player])

    async def rule(self, question: Choose) -> Verdict:
        asked = [(judge, judge.choose(question)) for judge in self.judges]
        votes = []
        for judge, verdict in asked:
            try:
                chosen = await verdict
            except (ContextFull, Failure, UserError) as error:
                raise fault_of(judge.label, error) from error
            votes.append(Vote(judge.label, chosen.word, chosen.probabilities))
        return Verdict(majority(votes), tuple(votes))


def majority(votes: Sequence[Vote]) -> str | None:
    """The most votes, then the larger summed probability, then Invalid."""
    counts = Counter(vote.answer for vote in votes if vote.answer)
    if len(counts) < 2:
        return next(iter(counts), None)

    def support(word: str) -> tuple[int, float]:
        shares = (vote.probabilities.get(word, vote.answer == word) for vote in votes)
        return counts[word], round(math.fsum(shares), 6)

    first, second = sorted(counts, key=support, reverse=True)[:2]
    return INVALID if support(first) == support(second) else first
