"""Several judges, and their vote."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from bench.errors import Failure, UserError
from bench.inference.dispatch.dispatcher import Model
from bench.inference.dispatch.requests import Choose, Chosen, ContextFull
from bench.records import NO, YES, Step, Vote
from bench.scoring.votes import majority

_BARS = {"fair": 0.5, "same": 0.8}  # a false win costs more than a synonym that is missed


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
    answer: str | None  # None if every judge abstained, or they were tied
    votes: tuple[Vote, ...]


class Panel:
    """`too_small` names the judges that sit out the fairness step."""

    def __init__(self, judges: Sequence[Model], too_small: Collection[str] = ()) -> None:
        self.judges = sorted(judges, key=lambda judge: judge.label)
        self.of_fairness = [judge for judge in self.judges if judge.label not in too_small]

    async def rule(self, question: Choose, step: Step = "true") -> Verdict:
        judges = self.of_fairness if step == "fair" else self.judges
        asked = [(judge, judge.choose(question)) for judge in judges]
        votes = []
        for judge, verdict in asked:
            try:
                chosen = await verdict
            except (ContextFull, Failure, UserError) as error:
                raise fault_of(judge.label, error) from error
            chosen = chosen if step == "true" else _yes_or_no(chosen, question, _BARS[step])
            votes.append(Vote(judge.label, chosen.word, chosen.probabilities))
        return Verdict(majority(votes), tuple(votes))


def judges_of(player: Model, judges: Sequence[Model]) -> list[Model]:
    """A judge sits out its own games, unless there is no other."""
    others = [judge for judge in judges if judge.spec.weights != player.spec.weights]
    return others or list(judges) or [player]


def _yes_or_no(chosen: Chosen, question: Choose, bar: float) -> Chosen:
    """Yes if the question's first word has more of the probability than `bar`."""
    first = question.words[0]
    if not chosen.probabilities:
        return Chosen(chosen.word and (YES if chosen.word == first else NO))
    share = chosen.probabilities[first]
    return Chosen(YES if share > bar else NO, {YES: share, NO: round(1 - share, 4)})
