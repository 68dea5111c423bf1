"""What the figures allow one to say, in a sentence or two."""

from collections.abc import Sequence

from bench.records import BASELINE, MARGIN
from bench.report import sheet as show
from bench.report.sheet import counted
from bench.scoring.comparison import Candidate, Comparison
from bench.scoring.intervals import MIN_ROUNDS, Interval
from bench.scoring.leaderboard import Leaderboard
from bench.scoring.overall import Overall
from bench.scoring.ranks import Difference
from bench.scoring.results import Results

_MOST_NAMED = 3


def headline(results: Results) -> str:
    """The answer of a whole run."""
    if results.comparison:
        return answer(results.comparison)
    overall = results.overall
    if overall.left_out and not _players(overall):
        return "No model has played every table, so there is no overall result."
    return finding(overall) or "Only baselines have played."


def finding(table: Leaderboard | Overall) -> str:
    """Who leads a table, a game or a run, and how sure that is. Nothing if no model plays it."""
    if not table.finished:
        return "Unfinished, so nobody is ranked."
    if not (players := _players(table)):
        return ""
    tested = [each for each in table.differences if each.interval]
    if not tested and len(players) > 1:
        is_short = any(each.rounds < MIN_ROUNDS for each in table.differences)
        why = f"That takes {MIN_ROUNDS} rounds." if is_short else "The tables' notes say why."
        return f"The models cannot be ranked. {why}"
    if not tested:
        row = table.rows[0]
        reach = f" ({row.interval[0]:.2f} to {row.interval[1]:.2f})" if row.interval else ""
        return f"{row.model} scores {row.score:.2f}{reach}."
    if table.base:
        return _against_base(tested, table.base)
    first = tested[0]
    close = [each for each in tested if each.model == first.model and not each.clear]
    ranked = {model for each in tested for model in (each.model, each.other)}
    among = "Of the models that are ranked, " if len(ranked) < len(players) else ""
    if not close:
        return f"{among}{first.model} is clearly ahead: {_lead(first)}."
    others = _names([each.other for each in close])
    these = f"{among}these" if among else "These"
    return f"{these} games cannot tell {first.model} from {others}. {_to_settle(close[0])}"


def answer(found: Comparison) -> str:
    """One sentence that says what to ship."""
    if not found.finished:
        return "No verdict yet: the comparison is unfinished, and the same command goes on with it."
    compared = [each for each in found.candidates if each.interval]
    if not compared:
        return "No verdict: the candidates cannot be compared with the base."
    top = featured(found)
    assert top, "one of those that were compared is"
    name, lead = name_of(top, found), _over_the_base(top)
    if top.model == found.best:
        said = f"Ship {name}: {lead}"
    elif top.verdict == "undecided" and not top.behind:
        said = f"Undecided after {counted(top.rounds, 'round')}: {name} is {lead}"
    elif len(compared) > 1:
        said = (
            f"Keep the base: no candidate is shown to be better, and the closest, {name}, is {lead}"
        )
    else:
        verdicts = {"worse": "is worse", "same": f"is within {found.margin:g} of it"}
        said = f"Keep the base: {name} {verdicts.get(top.verdict, 'is no better')}, at {lead}"
    buts = []
    for clear, how in ((True, "is clearly"), (False, "may be")):
        games = [each.game for each in top.worse_in if each.clear == clear]
        if games and top.verdict != "worse":
            buts += [f"it {how} worse in {listed(games)}"]
    if others := [name_of(each, found) for each in found.candidates if not each.interval]:
        buts += [f"{_names(others)} could not be compared"]
    return f"{said}, but {', and '.join(buts)}." if buts else f"{said}."


def featured(found: Comparison) -> Candidate | None:
    """The one that the answer is about: the best, or else the closest that is still open."""

    def standing(each: Candidate) -> tuple[bool, bool, float]:
        is_open = each.verdict == "undecided" and not each.behind
        return each.model == found.best, is_open, each.difference or 0

    return max((each for each in found.candidates if each.interval), key=standing, default=None)


def gate(found: Comparison, required: str) -> str:
    if meeting := found.meeting(required):
        return f"The requirement {required} is met by {_names(meeting)}."
    return f"The requirement {required} is not met."


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def name_of(candidate: Candidate, found: Comparison) -> str:
    """Its step, where that tells it from all the others."""
    steps = [each.step for each in found.candidates]
    is_enough = None not in steps and len(set(steps)) == len(steps)
    return f"step {candidate.step}" if is_enough else candidate.model


def ends(interval: Interval) -> str:
    """With the digits that it takes to show which side of 0 each end is on."""
    digits = next((n for n in range(2, 9) if all(round(end, n) for end in interval)), 2)
    return f"{interval[0]:z.{digits}f} to {interval[1]:z.{digits}f}"


def _over_the_base(candidate: Candidate) -> str:
    assert candidate.interval, "only one that was compared has a lead"
    return f"{candidate.difference:+z.2f} over the base ({ends(candidate.interval)})"


def _against_base(leads: Sequence[Difference], base: str) -> str:
    clear = [each for each in leads if each.clear]
    ahead = [each for each in clear if each.difference > 0]
    behind = [each.model for each in clear if each.difference < 0]
    worse = f" Clearly behind the base: {_names(behind)}." if behind else ""
    top = max(ahead or leads, key=lambda each: each.difference)
    if ahead:
        rest = [each.model for each in ahead if each != top]
        others = f" Also clearly ahead of the base: {_names(rest)}." if rest else ""
        return f"{top.model} is clearly ahead of the base: {_lead(top)}.{others}{worse}"
    settle = "" if top.clear else f" {_to_settle(top)}"
    return f"No model is clearly ahead of {base}.{worse}{settle}"


def _lead(gap: Difference) -> str:
    assert gap.interval, "only a tested lead is put into words"
    return f"{gap.difference:+z.2f} over {gap.other} ({ends(gap.interval)})"


def _to_settle(gap: Difference) -> str:
    if gap.more_rounds == 0:
        return f"{gap.model} is {_lead(gap)}, which is within {MARGIN}."
    more = f"about {counted(gap.more_rounds, 'more round')}" if gap.more_rounds else "more rounds"
    return f"{gap.model} is {_lead(gap)}, and {more} would settle that."


def _names(models: Sequence[str]) -> str:
    if len(models) > _MOST_NAMED:
        return f"{', '.join(models[:2])} and {show.whole(len(models) - 2)} others"
    return listed(models)


def _players(table: Leaderboard | Overall) -> list[str]:
    return [row.model for row in table.rows if not row.model.startswith(BASELINE)]
