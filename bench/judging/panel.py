"""Several judges, and their vote."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from bench.errors import Failure, UserError
from bench.inference.dispatch.dispatcher import Model
from bench.inference.dispatch.requests import Choose, Chosen, ContextFull
from bench.judging.questions import KINDS
from bench.records import NO, YES, Vote
from bench.scoring.votes import majority

# A small judge leans to the commonest kind, even where it has seen the trick. A sure judge's
# verdicts do not change with this.
_WEIGHT_OF_A_TRICK = 4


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

    async def rule(self, question: Choose) -> Verdict:
        """A question of fairness is answered Yes or No, and not by its kind."""
        is_of_fairness = question.words == KINDS
        judges = self.of_fairness if is_of_fairness else self.judges
        asked = [(judge, judge.choose(question)) for judge in judges]
        votes = []
        for judge, verdict in asked:
            try:
                chosen = await verdict
            except (ContextFull, Failure, UserError) as error:
                raise fault_of(judge.label, error) from error
            chosen = _fair_or_not(chosen) if is_of_fairness else chosen
            votes.append(Vote(judge.label, chosen.word, chosen.probabilities))
        return Verdict(majority(votes), tuple(votes))


def judges_of(player: Model, judges: Sequence[Model]) -> list[Model]:
    """A judge sits out its own games, unless there is no other."""
    others = [judge for judge in judges if judge.spec.weights != player.spec.weights]
    return others or list(judges) or [player]


def _fair_or_not(kind: Chosen) -> Chosen:
    if not kind.probabilities:
        return Chosen(kind.word and (YES if kind.word == KINDS[0] else NO))
    meaning, *tricks = (kind.probabilities.get(word, 0.0) for word in KINDS)
    fair = round(meaning / (meaning + _WEIGHT_OF_A_TRICK * max(tricks)), 4)
    return Chosen(YES if fair > 0.5 else NO, {YES: fair, NO: round(1 - fair, 4)})
