"""Where a second judge differs from a run's own, and whose games that touches."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal, NamedTuple

from bench.records import NO, Step, Vote
from bench.scoring.audit import kappa
from bench.scoring.intervals import share

STEPS: tuple[Step, ...] = ("fair", "true", "same")

# What reached the player: this verdict, the deck's own answer, or the End of the next step.
Heard = Literal["verdict", "deck", "end"]


class TablePlace(NamedTuple):
    """All of a table's key that can change what its judges are asked."""

    game: str
    deck: str
    language: str


class Question(NamedTuple):
    """One request to the judges. If several tables made it, `place` is one of them."""

    place: TablePlace
    step: Step
    secret: str  # empty in the step "fair"
    text: str  # in the step "same", the thing guessed


class Played(NamedTuple):
    question: Question
    verdict: str | None  # of the run's judges
    heard: Heard


class Second(NamedTuple):
    """The second judge's verdict on a question."""

    answer: str | None
    votes: tuple[Vote, ...] = ()  # kept only where it disagrees
    known: str | None = None  # likewise: the deck's answer


@dataclass(frozen=True, slots=True)
class Disagreement:
    step: Step
    game: str
    deck: str
    language: str
    secret: str
    question: str
    first: tuple[str, ...]  # two, if players had different panels and these differed too
    second: str
    votes: tuple[Vote, ...]
    known: str | None
    touched: int  # the games whose player would have heard something else
    games: tuple[str, ...]  # the ids of all that it came up in


@dataclass(frozen=True, slots=True)
class StepAgreement:
    step: Step
    questions: int
    unjudged: int  # by the run's judges
    abstained: int  # the second judge
    disagreements: int
    agreement: float | None  # where both gave a verdict
    kappa: float | None


@dataclass(frozen=True, slots=True)
class Touched:
    model: str
    games: int
    touched: int
    share: float | None  # None if no verdicts could be compared
    by_game: Mapping[str, float | None]


@dataclass(frozen=True, slots=True)
class SecondOpinion:
    run: str
    judges: Sequence[str]
    cautions: Sequence[str]
    steps: Sequence[StepAgreement]
    models: Sequence[Touched]
    disagreements: Sequence[Disagreement]  # those that touch the most games first


def differ(first: str | None, second: str | None) -> bool:
    """No verdict is no opinion."""
    return bool(first and second and first != second)


def agreement_by_step(
    played: Iterable[Played], seconds: Mapping[Question, Second]
) -> list[StepAgreement]:
    verdicts: defaultdict[Step, set[tuple[Question, str | None]]] = defaultdict(set)
    for each in played:
        verdicts[each.question.step].add((each.question, each.verdict))
    return [_agreement(step, verdicts[step], seconds) for step in STEPS if step in verdicts]


def find_disagreements(
    played: Mapping[Played, Sequence[str]], seconds: Mapping[Question, Second]
) -> list[Disagreement]:
    """`played` has the ids of each verdict's games."""
    disputed: defaultdict[Question, list[Played]] = defaultdict(list)
    for each in played:
        if differ(each.verdict, seconds[each.question].answer):
            disputed[each.question].append(each)
    found = []
    for question, verdicts in sorted(disputed.items()):
        second = seconds[question]
        touching = (played[each] for each in verdicts if _touches(each, second))
        found.append(
            Disagreement(
                question.step,
                *question.place,
                question.secret,
                question.text,
                first=tuple(sorted({str(each.verdict) for each in verdicts})),
                second=str(second.answer),
                votes=second.votes,
                known=second.known,
                touched=len(set(chain.from_iterable(touching))),
                games=tuple(sorted({id_ for each in verdicts for id_ in played[each]})),
            )
        )
    return sorted(found, key=lambda each: (-each.touched, -len(each.games)))


def touched_by_model(
    played: Mapping[Played, Sequence[str]],
    seconds: Mapping[Question, Second],
    games: Mapping[tuple[str, str], Sequence[str]],
) -> list[Touched]:
    """`games` has the ids by model and game."""
    touched, compared = set[str](), set[str]()
    for each, ids in played.items():
        second = seconds[each.question]
        if each.verdict and second.answer:
            compared.update(ids)
        if _touches(each, second):
            touched.update(ids)

    def share_of(ids: Sequence[str]) -> float | None:
        is_blank = compared.isdisjoint(ids)
        return None if is_blank else share(len(touched.intersection(ids)), len(ids))

    by_model: defaultdict[str, dict[str, Sequence[str]]] = defaultdict(dict)
    for model, game in sorted(games):
        by_model[model][game] = games[model, game]
    found = []
    for model, by_game in by_model.items():
        ids = [*chain.from_iterable(by_game.values())]
        shares = {game: share_of(some) for game, some in by_game.items()}
        count = len(touched.intersection(ids))
        found.append(Touched(model, len(ids), count, share_of(ids), shares))
    return found


def _touches(played: Played, second: Second) -> bool:
    if played.heard == "deck" or not differ(played.verdict, second.answer):
        return False
    return played.heard == "verdict" or second.answer == NO  # Yes and Maybe both lead on to End


def _agreement(
    step: Step, verdicts: set[tuple[Question, str | None]], seconds: Mapping[Question, Second]
) -> StepAgreement:
    pairs, disputed = [], set()
    for question, first in verdicts:
        if first and (second := seconds[question].answer):
            pairs.append((first, second))
            if first != second:
                disputed.add(question)
    answers = Counter(seconds[question].answer for question in {each for each, _ in verdicts})
    return StepAgreement(
        step,
        questions=answers.total(),
        unjudged=sum(first is None for _, first in verdicts),
        abstained=answers[None],
        disagreements=len(disputed),
        agreement=share(sum(first == second for first, second in pairs), len(pairs)),
        kappa=kappa(pairs),
    )
