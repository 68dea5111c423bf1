"""An audit of judges, as sheets, in the terminal and as JSON."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from bench.files import as_json, plain
from bench.records import END, FORMAT, INVALID, MAYBE, NO, YES, Audit
from bench.report import sheet as show
from bench.report.layout import print_line, print_rows, print_sheet
from bench.report.sheet import Column, Sheet, counted, line_of
from bench.report.words import vote_words
from bench.scoring.audit import ABSTAINED, Accuracy, AuditFigures, figures

_ANSWERS = (YES, NO, MAYBE, INVALID, END, ABSTAINED)
_STEPS = {"true": "", "fair": ", is it fair?", "same": ", is it the same thing?"}
_BY_TRUTH = {
    "fair": {YES: "Fair allowed", NO: "Unfair stopped"},
    "same": {YES: "Right accepted", NO: "Wrong refused"},
}
_JUDGE = Column("model", "Judge", label=True)
_ITEMS = Column("items", "Items", show.whole)
KAPPA = Column("kappa", "Kappa", show.hundredths)


def print_audit(audit: Audit) -> None:
    found = figures(audit)
    for sheet in (accuracy(found), *details(found)):
        print_sheet(sheet)


def audit_json(audit: Audit) -> str:
    return as_json(plain({"format": FORMAT, **line_of(figures(audit))}))


def print_disputes(audit: Audit) -> int:
    """Each of a deck's facts that the panel did not confirm. Returns how many there are."""
    disputed = [item for item in audit.items if item.answer != item.truth]
    print_line(
        f"The judges confirm {len(audit.items) - len(disputed)} of {len(audit.items)} facts."
    )
    cards = defaultdict(list)
    for item in disputed:
        cards[item.question, item.truth, item.answer or "nothing"].append(item.secret)
    rows = [(*key, ", ".join(names)) for key, names in sorted(cards.items())]
    print_rows(("question", "the deck says", "the judges say", "cards"), rows)
    return len(disputed)


def accuracy(audit: AuditFigures) -> Sheet:
    columns = [
        _JUDGE,
        Column("accuracy", "Accuracy", show.percent),
        Column("interval", "95% interval", show.percent_span, drawn="accuracy"),
        KAPPA,
        _ITEMS,
        Column("abstained", "Abstained", show.whole),
    ]
    note = f"{counted(audit.items, 'question')} with known answers."
    if audit.baseline_accuracy is not None:
        note += f" Always saying {audit.baseline_word} would get {audit.baseline_accuracy:.0%}."
    if audit.split is not None:
        note += f" The panel split on {show.percent(audit.split)}."
    lines = [line_of(judge) for judge in _judges(audit)]
    if audit.step != "true":
        titles = _BY_TRUTH[audit.step]
        columns[3:4] = [Column(truth, title) for truth, title in titles.items()]
        lines = [line | _right_by_truth(line["confusion"]) for line in lines]
    title = f"Judge check: {audit.subject}{_STEPS[audit.step]}"
    return explain_kappa(Sheet(title, columns, lines, [note]))


def explain_kappa(sheet: Sheet) -> Sheet:
    note = "Kappa is agreement beyond chance: 0 is chance, and 1 is perfect."
    return replace(sheet, notes=[*sheet.notes, note]) if KAPPA in sheet.filled else sheet


def _right_by_truth(confusion: Mapping[str, Mapping[str, int]]) -> dict[str, str]:
    return {t: f"{said.get(t, 0)} of {sum(said.values())}" for t, said in confusion.items()}


def details(audit: AuditFigures) -> Iterator[Sheet]:
    return (s for s in (_agreements(audit), _confusion(audit), _misses(audit)) if s.lines)


def _judges(audit: AuditFigures) -> list[Accuracy]:
    return [*audit.judges, *filter(None, [audit.panel])]


def _agreements(audit: AuditFigures) -> Sheet:
    columns = [
        _JUDGE,
        Column("other", "With", label=True),
        Column("agreement", "Agreed", show.percent),
        KAPPA,
        _ITEMS,
    ]
    lines = [line_of(each) for each in audit.agreements]
    return explain_kappa(Sheet("Agreement between judges", columns, lines))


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
