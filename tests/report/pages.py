"""The runs whose pages are tested. Each is made once."""

from dataclasses import replace
from functools import cache

from bench.records import ComparisonPlan
from bench.report.page import render_page
from bench.scoring.narrowing import as_compared
from bench.scoring.results import score
from tests.made_up import ARENA, JUDGES, TWENTY, WHO, planned, played_games, played_run, run_of

DESKTOP, PHONE, SMALL_PHONE = (1366, 650), (390, 844), (360, 640)
# Of 50 characters, and alike but for a few near the end.
WINNER, TUNED, BASE = (
    f"acme-research/Qwen3-VL-8B-Instruct-sft-{part}-final" for part in ("lr1e5", "lr3e4", "start")
)


def page_of(run):
    return render_page(run, score(run))


@cache
def tournament():
    """A clear winner, several causes of loss, split votes and long names, in too many games."""
    skills = {WINNER: 0.99, TUNED: 0.7, BASE: 0.65, "baseline/perfect": 1, "baseline/blind": 0.1}
    run = planned(played_run(skills=skills, rounds=30))
    long = {judge: f"acme-research/Gemma-4-E4B-it-as-a-referee-{judge}x" for judge in JUDGES}

    def renamed(turn):
        return replace(turn, votes=tuple(replace(v, judge=long[v.judge]) for v in turn.votes))

    games = [replace(game, turns=tuple(map(renamed, game.turns))) for game in run.games()]
    return replace(run, games=lambda: iter(games))


@cache
def tournament_page():
    return page_of(tournament())


def compared(candidates, best=None, rounds=30, tables=(WHO, ARENA, TWENTY), **fields):
    """`candidates` gives each one's step and skill. One with no skill has never made a move."""
    skills = {"base": 0.7} | {model: skill for model, (_, skill) in candidates.items() if skill}
    plan = ComparisonPlan(
        base="base",
        steps={model: step for model, (step, _) in candidates.items()},
        margin=0.05,
        max_rounds=200,
        not_worse=False,
        rounds=dict.fromkeys(skills, rounds),
        silent={model: "It never made a move." for model in candidates if model not in skills},
        best=best,
        fresh=(rounds // 2, rounds) if best else None,
        finished=True,
    )
    run = planned(run_of(played_games(tables, skills, rounds)))
    return as_compared(run, replace(plan, **fields))
