"""What a judge has to reach in each step of its check, and in play."""

from collections.abc import Iterable

from bench.records import NO, YES, Audit, TableKey
from bench.scoring.audit import Accuracy, accuracy_of

LEAST_ACCURACY = 0.8
MOST_FALSE_WINS = 1  # of the check's 40 wrong guesses, whose labels a model made


def shortfall(audit: Audit, judge: str) -> str | None:
    """The figures by which the judge fails this step, if it does. An abstention is a miss."""
    found = accuracy_of(audit, judge)
    yes, no = (found.confusion.get(truth, {}) for truth in (YES, NO))
    good, bad = sum(yes.values()), sum(no.values())
    if audit.step == "same":
        wins = no.get(YES, 0)
        return (
            f"it gave the win to {wins} of {bad} wrong guesses" if wins > MOST_FALSE_WINS else None
        )
    if audit.step == "fair":
        allowed, stopped = yes.get(YES, 0), no.get(NO, 0)
        if min(allowed / good, stopped / bad) >= LEAST_ACCURACY:
            return None
        return (
            f"it stopped {stopped} of {bad} unfair questions, and passed {allowed} of {good} fair"
        )
    if found.right / found.items >= LEAST_ACCURACY:
        return None
    return f"it got {right_of(found)}, and needs {LEAST_ACCURACY:.0%}"


def too_small(audits: Iterable[Audit], table: TableKey) -> dict[str, str]:
    """The judges that failed their last check of the table's fairness step, with their figures."""
    checks = (each for each in audits if (each.step, each.subject) == ("fair", table.wording))
    last = {judge: shortfall(audit, judge) for audit in checks for judge in audit.judges}
    return {judge: figures for judge, figures in last.items() if figures}


def has_clearly_failed(found: Accuracy) -> bool:
    return found.interval[1] < LEAST_ACCURACY


def right_of(found: Accuracy) -> str:
    low, high = found.interval
    return (
        f"{found.right:,} of {found.items:,} right "
        f"({found.right / found.items:.0%}, 95% interval {100 * low:.0f}-{high:.0%})"
    )
