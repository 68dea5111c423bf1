"""The answer of `compare`, as a sheet."""

from bench.report import sheet as show
from bench.report.findings import ends, featured, listed, name_of
from bench.report.sheet import Column, Sheet, counted, line_of
from bench.scoring.comparison import Candidate, Comparison
from bench.scoring.results import Results

_COLUMNS = (
    Column("model", "Candidate", label=True),
    Column("step", "Step", show.whole),
    Column("gap", "Lead", show.signed),
    Column("interval", "95% interval", show.signed_span, drawn="gap"),
    Column("rounds", "Rounds", show.whole),
    Column("verdict", "Verdict", prose=True),
)


def candidates(results: Results) -> Sheet:
    """It has no lines unless the run is a comparison."""
    if not (found := results.comparison):
        return Sheet("", _COLUMNS, [])
    lines = [
        line_of(each, gap=each.difference, verdict=_verdict(each, found))
        for each in found.candidates
    ]
    games = listed([each.title for each in results.overall.games.values()])
    notes = [
        f"The lead in score over {found.base}, on the same deals of {games}. The intervals hold "
        f"for all candidates at once. Same: within {found.margin:g}."
    ]
    if any(each.behind for each in found.candidates):
        notes += ["Dropped: it was unlikely to beat that model by so much, and played no more."]
    cautions = [f"{each.model}: {each.problem}" for each in found.candidates if each.problem]
    cautions += dict.fromkeys(note for table in results.selected for note in table.cautions)
    if top := featured(found):
        name, fresh = name_of(top, found), counted(found.fresh_rounds, "round")
        cautions += [
            f"In {each.game}, {name} is at {each.difference:+.2f} ({ends(each.interval)})."
            for each in top.worse_in
        ]
        if top.model == found.best:
            notes += [
                f"The lead of {name} is from {fresh} that it played after it was picked. Its "
                "interval, like any other table, is from all of its rounds."
            ]
    return Sheet("", _COLUMNS, lines, notes, cautions=cautions)


def _verdict(candidate: Candidate, found: Comparison) -> str:
    if candidate.model == found.best:
        return "better: the best"
    if candidate.behind:
        other = next((each for each in found.candidates if each.model == candidate.behind), None)
        return f"undecided: dropped for {name_of(other, found) if other else 'the base'}"
    if candidate.verdict == "undecided" and candidate.more_rounds:
        return f"undecided: needs about {counted(candidate.more_rounds, 'more round')}"
    return candidate.verdict
