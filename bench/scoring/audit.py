"""How well judges agree with known answers, and with each other."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from bench.records import Audit, Item, Step
from bench.scoring.intervals import Interval, share, wilson

ABSTAINED = "Abstained"
PANEL = "panel"
WORST_MISSES = 10


@dataclass(frozen=True, slots=True)
class Accuracy:
    """One judge against the truth. An abstention is a miss."""

    model: str
    items: int
    right: int
    abstained: int
    accuracy: float | None
    interval: Interval
    kappa: float | None
    confusion: Mapping[str, Mapping[str, int]]  # truth -> answer -> items


@dataclass(frozen=True, slots=True)
class Agreement:
    """Two judges, on the items that both answered."""

    model: str
    other: str
    items: int
    agreement: float | None
    kappa: float | None


@dataclass(frozen=True, slots=True)
class AuditFigures:
    subject: str
    step: Step
    items: int
    judges: tuple[Accuracy, ...]
    panel: Accuracy | None  # None with one judge, who is the panel
    baseline_word: str | None  # the commonest truth, and
    baseline_accuracy: float | None  # what always saying it would earn
    agreements: tuple[Agreement, ...]
    split: float | None  # of the items with two votes or more, the share where they differed
    worst_misses: tuple[Item, ...]


def figures(audit: Audit) -> AuditFigures:
    items, judges = audit.items, audit.judges
    truths = Counter(sorted(item.truth for item in items))
    word = max(truths, key=truths.__getitem__, default=None)
    votes = [[vote.answer for vote in item.votes if vote.answer is not None] for item in items]
    polled = [answers for answers in votes if len(answers) > 1]
    misses = [item for item in items if item.answer != item.truth]
    return AuditFigures(
        subject=audit.subject,
        step=audit.step,
        items=len(items),
        judges=tuple(accuracy_of(audit, judge) for judge in judges),
        panel=panel_accuracy(audit) if len(judges) > 1 else None,
        baseline_word=word,
        baseline_accuracy=share(max(truths.values(), default=0), len(items)),
        agreements=tuple(_agreement(items, *pair) for pair in combinations(judges, 2)),
        split=share(sum(len(set(answers)) > 1 for answers in polled), len(polled)),
        worst_misses=tuple(sorted(misses, key=_badness, reverse=True)[:WORST_MISSES]),
    )


def accuracy_of(audit: Audit, judge: str) -> Accuracy:
    votes = ((item.truth, vote) for item in audit.items for vote in item.votes)
    return _accuracy(judge, [(truth, vote.answer) for truth, vote in votes if vote.judge == judge])


def panel_accuracy(audit: Audit) -> Accuracy:
    return _accuracy(PANEL, [(item.truth, item.answer) for item in audit.items])


def kappa(pairs: Sequence[tuple[str, str | None]]) -> float | None:
    """Cohen's kappa. None if both sides only ever gave the same one word."""
    first, second = Counter(a for a, _ in pairs), Counter(b for _, b in pairs)
    by_chance = sum(times * second[word] for word, times in first.items())
    agreed = sum(a == b for a, b in pairs)
    return share(agreed * len(pairs) - by_chance, len(pairs) ** 2 - by_chance)


def _accuracy(judge: str, answers: Sequence[tuple[str, str | None]]) -> Accuracy:
    right = sum(truth == answer for truth, answer in answers)
    confusion: dict[str, dict[str, int]] = {}
    for (truth, answer), times in sorted(Counter((t, a or ABSTAINED) for t, a in answers).items()):
        confusion.setdefault(truth, {})[answer] = times
    return Accuracy(
        model=judge,
        items=len(answers),
        right=right,
        abstained=sum(answer is None for _, answer in answers),
        accuracy=share(right, len(answers)),
        interval=wilson(right, len(answers)),
        kappa=kappa(answers),
        confusion=confusion,
    )


def _agreement(items: Sequence[Item], judge: str, other: str) -> Agreement:
    ballots = [{v.judge: v.answer for v in item.votes if v.answer is not None} for item in items]
    pairs = [(each[judge], each[other]) for each in ballots if judge in each and other in each]
    agreed = share(sum(a == b for a, b in pairs), len(pairs))
    return Agreement(judge, other, len(pairs), agreed, kappa(pairs))


def _badness(miss: Item) -> tuple[int, float]:
    """A miss is worse the more judges were wrong, and the surer they were."""
    wrong = [
        v.probabilities.get(v.answer, 1.0)
        for v in miss.votes
        if v.answer and v.answer != miss.truth
    ]
    return len(wrong), sum(wrong)
