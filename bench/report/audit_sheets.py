"""The sheets of a check of judges against known answers."""

from collections.abc import Iterator

from bench.records import END, INVALID, MAYBE, NO, YES
from bench.report import sheet as show
from bench.report.sheet import Column, Sheet, counted, line_of
from bench.report.words import vote_words
from bench.scoring.agreement import ABSTAINED, Accuracy, AuditFigures

_ANSWERS = (YES, NO, MAYBE, INVALID, END, ABSTAINED)
_JUDGE = Column("model", "Judge", label=True)
_ITEMS = Column("items", "Items", show.whole)
_KAPPA = Column("kappa", "Kappa", show.hundredths)


def accuracy(audit: AuditFigures) -> Sheet:
    columns = [
        _JUDGE,
        Column("accuracy", "Accuracy", show.percent),
        Column("interval", "95% interval", show.percent_span, drawn="accuracy"),
        _KAPPA,
        _ITEMS,
        Column("abstained", "Abstained", show.whole),
    ]
    note = f"{counted(audit.items, 'question')} with known answers."
    if audit.baseline_accuracy is not None:
        note += f" Always saying {audit.baseline_word} would get {audit.baseline_accuracy:.0%}."
    if audit.split is not None:
        note += f" The panel split on {show.percent(audit.split)}."
    lines = [line_of(judge) for judge in _judges(audit)]
    return Sheet(f"Judge check: {audit.subject}", columns, lines, [note])


def details(audit: AuditFigures) -> Iterator[Sheet]:
    return (s for s in (_agreements(audit), _confusion(audit), _misses(audit)) if s.lines)


def _judges(audit: AuditFigures) -> list[Accuracy]:
    return [*audit.judges, *filter(None, [audit.panel])]


def _agreements(audit: AuditFigures) -> Sheet:
    columns = [
        _JUDGE,
        Column("other", "With", label=True),
        Column("agreement", "Agreed", show.percent),
        _KAPPA,
        _ITEMS,
    ]
    return Sheet("Agreement between judges", columns, [line_of(a) for a in audit.agreements])


def _confusion(audit: AuditFigures) -> Sheet:
    tallies = [
        (judge.model, truth, judge.confusion[truth])
        for judge in _judges(audit)
        for truth in _ANSWERS
        if truth in judge.confusion
    ]
    used = {word for _, truth, said in tallies for word in (truth, *said)}
    words = [word for word in _ANSWERS if word in used]
    columns = [_JUDGE, Column("truth", "Truth", label=True)]
    columns += [Column(w, w if w == ABSTAINED else f"Said {w}", show.whole) for w in words]
    lines = [
        {"model": model, "truth": truth} | {word: said.get(word, 0) for word in words}
        for model, truth, said in tallies
    ]
    return Sheet("Confusion", columns, lines)


def _misses(audit: AuditFigures) -> Sheet:
    columns = [
        Column("secret", "Secret", label=True, prose=True),
        Column("question", "Question", label=True, prose=True),
        Column("truth", "Truth"),
        Column("said", "Votes", prose=True),
    ]
    lines = [
        line_of(miss, said=", ".join(map(vote_words, sorted(miss.votes, key=lambda v: v.judge))))
        for miss in audit.worst_misses
    ]
    note = "Wrong verdicts, with the most and the surest wrong votes first."
    if audit.panel:
        note += " Votes are in the order of the judges above."
    return Sheet("Worst misses", columns, lines, [note])
