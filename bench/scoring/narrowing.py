"""A run with only some of its models, or seen from a base."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from bench.errors import UserError, unknown
from bench.records import BASELINE, ComparisonPlan, GameRecord, Run


def narrowed(run: Run, models: Collection[str] = (), base: str | None = None) -> Run:
    """No `models` stands for all. Tables that none of them plays are left out."""
    known = players_of(run)
    for label in (*models, *filter(None, [base])):
        if label not in known:
            raise unknown("model", label, known)
    if base and base.startswith(BASELINE):
        raise UserError(f"{base} only shows what the scale means. Name a model as the base.")
    if base and set(models or known) <= {base}:
        raise UserError(f"There is no other model to compare with {base}.")
    wanted = {*(models or known), base}
    plans = {
        key: replace(plan, rounds={m: count for m, count in plan.rounds.items() if m in wanted})
        for key, plan in run.tables.items()
    }

    def games() -> Iterator[GameRecord]:
        return (game for game in run.games() if game.model in wanted)

    tables = {key: plan for key, plan in plans.items() if plan.rounds}
    return replace(run, games=games, tables=tables, base=base, comparison=None)


def as_compared(run: Run, plan: ComparisonPlan) -> Run:
    """Only the models and rounds that count in a comparison."""
    rounds = {model: count for model, count in plan.rounds.items() if count} or {plan.base: 1}

    def games() -> Iterator[GameRecord]:
        return (game for game in run.games() if compared.counts(game.model, game.round))

    tables = {key: replace(each, rounds=rounds) for key, each in run.tables.items()}
    compared = replace(run, games=games, tables=tables, base=plan.base, comparison=plan)
    return compared


def players_of(run: Run) -> list[str]:
    return list(dict.fromkeys(model for plan in run.tables.values() for model in plan.rounds))
