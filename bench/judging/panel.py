"""Several judges, and their vote."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from bench.errors import Failure, UserError
from bench.inference.dispatch.dispatcher import Model
from bench.inference.dispatch.requests import Choose, Chosen, ContextFull
from bench.records import MAYBE, NO, YES, Step, Vote
from bench.scoring.votes import majority

# The probability that a win or a Maybe needs. A false win costs more than a missed synonym, and a
# small judge says Maybe to plain facts.
_SURE = 0.8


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
            chosen = _read(chosen, question, step)
            votes.append(Vote(judge.label, chosen.word, chosen.probabilities))
        return Verdict(majority(votes), tuple(votes))


def judges_of(player: Model, judges: Sequence[Model]) -> list[Model]:
    """A judge sits out its own games, unless there is no other."""
    others = [judge for judge in judges if judge.spec.weights != player.spec.weights]
    return others or list(judges) or [player]


def _read(chosen: Chosen, question: Choose, step: Step) -> Chosen:
    """In the steps but "true", Yes stands for the question's first word, and No for any other."""
    shares, first = chosen.probabilities, question.words[0]
    if step == "true":
        is_evasive = chosen.word == MAYBE and shares and shares[MAYBE] <= _SURE
        return Chosen(max((YES, NO), key=shares.__getitem__), shares) if is_evasive else chosen
    if not shares:
        return Chosen(chosen.word and (YES if chosen.word == first else NO))
    share, bar = shares[first], _SURE if step == "same" else 0.5
    return Chosen(YES if share > bar else NO, {YES: share, NO: round(1 - share, 4)})
