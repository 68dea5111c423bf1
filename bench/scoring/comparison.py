"""The answer of `compare`: a verdict on each candidate, and the best of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from bench.records import ComparisonPlan
from bench.scoring.intervals import Evidence, Interval, Sample, between, estimate, minus
from bench.scoring.overall import contenders_over, samples_over
from bench.scoring.ranks import LEADS, more_rounds
from bench.scoring.table_games import TableGames

Decision = Literal["better", "worse", "same", "undecided"]


@dataclass(frozen=True, slots=True)
class Regression:
    """A game in which a candidate is behind the base: clearly, or by more than the margin."""

    game: str  # its title
    difference: float
    interval: Interval
    clear: bool


@dataclass(frozen=True, slots=True)
class Candidate:
    model: str
    step: int | None
    rounds: int
    verdict: Decision = "undecided"
    difference: float | None = None  # the best one's is from its fresh rounds alone
    interval: Interval | None = None  # from all of its rounds; they hold for all candidates at once
    more_rounds: int | None = None  # that would decide it
    behind: str | None = None  # it was left undecided, as it would not beat this by the margin
    problem: str | None = None  # why it cannot be compared
    worse_in: tuple[Regression, ...] = ()  # where there are several games


@dataclass(frozen=True, slots=True)
class Comparison:
    base: str
    best: str | None
    candidates: tuple[Candidate, ...]
    margin: float
    max_rounds: int
    fresh_rounds: int  # behind the best one's difference
    finished: bool

    def meeting(self, required: str) -> list[str]:
        """The candidates that are shown to be "better", or "not-worse"."""
        if required == "better":
            return [each.model for each in self.candidates if each.verdict == "better"]
        return [c.model for c in self.candidates if c.interval and c.interval[0] > -self.margin]


def decide(lead: Evidence, margin: float) -> Decision:
    if lead.is_within(margin):
        return "same"
    return "better" if lead.is_above(0) else "worse" if lead.is_below(0) else "undecided"


def comparable(tables: Sequence[TableGames]) -> dict[str, dict[str, Sample]]:
    """Each contender's scores, by game. Every game has the same weight."""
    contenders, games = contenders_over(tables), [table.key.game for table in tables]
    return {
        model: {
            game: [part for part, its in zip(sample, games, strict=True) if its == game]
            for game in games
        }
        for model, sample in samples_over(tables).items()
        if model in contenders
    }


def joined(games: dict[str, Sample]) -> Sample:
    return [part for sample in games.values() for part in sample]


def regressions(
    ours: dict[str, Sample], base: dict[str, Sample], plan: ComparisonPlan
) -> dict[str, Evidence]:
    """The leads of the games in which it seems worse. Nothing if there is one game."""
    games = ours if len(ours) > 1 else {}
    leads = {
        game: Evidence(minus(ours[game], base[game]), LEADS, len(plan.steps)) for game in games
    }
    return {game: x for game, x in leads.items() if x.mean < -plan.margin or x.is_below(0)}


def comparison(plan: ComparisonPlan, tables: Sequence[TableGames]) -> Comparison:
    finished = plan.finished and all(table.finished for table in tables)
    samples = comparable(tables) if finished else {}
    best = plan.best if plan.best in samples and plan.base in samples else None

    def candidate(model: str) -> Candidate:
        step, rounds = plan.steps[model], plan.rounds.get(model, 0)
        if not samples.keys() >= {model, plan.base}:
            barred = "The judges did not hold, so it is not compared." if finished else None
            return Candidate(model, step, rounds, problem=plan.silent.get(model, barred))
        gap = minus(joined(samples[model]), joined(samples[plan.base]))
        lead = Evidence(gap, LEADS, len(plan.steps))
        (low, high), difference = lead.interval, lead.mean
        if model == best and plan.fresh:
            fresh = estimate(between(gap, *plan.fresh), LEADS, independent=False).value
            difference = min(high, max(low, fresh))
        verdict, more = decide(lead, plan.margin), more_rounds(lead, plan.margin)
        behind = plan.behind.get(model) if verdict == "undecided" else None
        worse_in = tuple(
            Regression(titles[game], each.mean, each.interval, each.is_below(0))
            for game, each in regressions(samples[model], samples[plan.base], plan).items()
        )
        figures = (difference, (low, high), more)
        return Candidate(model, step, rounds, verdict, *figures, behind, worse_in=worse_in)

    titles = {table.key.game: table.plan.rules.title for table in tables}
    return Comparison(
        base=plan.base,
        best=best,
        candidates=tuple(map(candidate, plan.steps)),
        margin=plan.margin,
        max_rounds=plan.max_rounds,
        fresh_rounds=plan.fresh[1] - plan.fresh[0] + 1 if best and plan.fresh else 0,
        finished=finished,
    )
