"""`compare`, from its arguments to its answer."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

from bench.blocking import wait_for
from bench.errors import UserError
from bench.files import digest
from bench.games.catalogue import GAMES
from bench.inference.finding import name_model, pin
from bench.inference.placement.deployment import Deployment
from bench.records import ComparisonPlan, rounds_in_a_pass
from bench.report.exports import comparison_as_dict
from bench.report.sheet import counted
from bench.runs.candidates import Entrant, entrants, same_as_base
from bench.runs.dry_run import describe
from bench.runs.job import Job, prepare
from bench.runs.manifest import SELF, Manifest
from bench.runs.options import CompareOptions, Options, Section
from bench.runs.preflight import plan_deployment
from bench.runs.racing import Racing
from bench.runs.reporting import write_report
from bench.runs.resuming import pinned
from bench.runs.schedule import Schedule
from bench.runs.setup import Setup
from bench.runs.sitting import Finished, holding, sitting, what_is_left
from bench.runs.suites import Suite, load_suite
from bench.scoring.intervals import MIN_ROUNDS
from bench.scoring.race import fewest_rounds
from bench.terminal import tell


def dry_run(base: str, candidates: Sequence[str], options: CompareOptions) -> str:
    job, setup, plan = _prepare(base, candidates, options)
    left, _ = what_is_left(job, setup)
    text = describe(left, _deployment(job, left.setup, plan), job.folder.path)
    return f"These are the fewest rounds. Close candidates go on, to {plan.max_rounds:,}.\n\n{text}"


def compare(base: str, candidates: Sequence[str], options: CompareOptions) -> Finished:
    job, setup, plan = _prepare(base, candidates, options)
    with holding(job.folder):
        left, manifest = what_is_left(job, setup)
        done, problem = manifest.comparison, None
        # A gate must not pass on the old games of a server that is now down.
        must_answer = options.require and any(m.is_remote for m in setup.manifest.models.values())
        is_known = done and _answers(done, plan) and not must_answer
        if done and is_known and not (rest := _rest_of(done, left)).total:
            wait_for(_recognise(job, rest, manifest.with_comparison(done)))
        else:
            deployment = _deployment(job, left.setup, plan)
            problem = wait_for(_race(job, left, manifest.with_comparison(plan), deployment, plan))
        results = write_report([job.folder.path])
    return Finished(job.folder.path, results, frozenset(setup.players), problem)


def answer_of(finished: Finished, options: CompareOptions) -> dict[str, Any]:
    found = finished.results.comparison
    met = bool(found.meeting(options.require)) if found and options.require else None
    return comparison_as_dict(finished.results) | {"met": met, "folder": str(finished.folder)}


def _prepare(
    base: str, candidates: Sequence[str], options: CompareOptions
) -> tuple[Job, Setup, ComparisonPlan]:
    everyone = entrants(base, candidates)
    given = {key: value for key, value in options.given.items() if key in Options.model_fields}
    flags = Options(**given, models=[each.name for each in everyone], rounds=MIN_ROUNDS)

    @cache
    def load(name: str) -> Suite:
        return _for_comparing(load_suite(name), everyone, options)

    # Not of the checkpoints, so that the same command finds its folder as a training goes on.
    named = [name_model(name).source for name in (base, *candidates)]
    job, setup = prepare(options.suite, flags, load, f"-compare-{digest(named)[:4]}")
    if job.original:
        raise UserError(f"{options.suite} is a run. --suite takes a shipped suite, or a TOML file.")
    setup = pinned(setup, job.folder.manifest() if job.folder.is_run else None)
    plan = ComparisonPlan(
        base=everyone[0].spec.label,
        steps={each.spec.label: each.step for each in everyone[1:]},
        margin=options.margin,
        max_rounds=options.max_rounds,
        not_worse=options.require == "not-worse",
        rounds={each.spec.label: 0 for each in everyone},
    )
    _refuse_the_undecidable(setup, plan)
    return job, setup, plan


def _for_comparing(suite: Suite, everyone: Sequence[Entrant], options: CompareOptions) -> Suite:
    """It deals whole boards, leaves out judges who play, and asks no pictures of a text model."""
    playing = {each.spec.weights for each in everyone}

    def impartial(section: Any) -> Any:
        judges = [j for j in section.judges if j == SELF or name_model(j).weights not in playing]
        return section.model_copy(update={"judges": judges}) if judges else section

    top = impartial(suite.top.model_copy(update={"secrets": options.secrets, **suite.top.given}))
    sections: dict[str, Section] = {name: impartial(each) for name, each in suite.sections.items()}
    games = list(suite.games) or [GAMES[name] for name in sections]
    is_open = not (options.games or options.decks) and any(game.vision for game in games)
    if is_open and pin(everyone[0].spec).sees is False:
        spare = [GAMES[name] for name in sections if name in GAMES and not GAMES[name].vision]
        games = [game for game in games if not game.vision] or spare or games
        tell(f"The base cannot see, so it plays {' and '.join(game.title for game in games)}.")
        return replace(suite, top=top, sections=sections, games=games)
    return replace(suite, top=top, sections=sections)


def _refuse_the_undecidable(setup: Setup, plan: ComparisonPlan) -> None:
    if plan.max_rounds < (fewest := fewest_rounds(setup.board_cycle)):
        raise UserError(
            f"It takes {setup.board_cycle:,} rounds to play every board, so --max-rounds has to be "
            f"at least {fewest:,}."
        )
    models = setup.manifest.models
    base, playing = models[plan.base], {models[label].weights for label in plan.rounds}
    for candidate in map(models.__getitem__, plan.steps):
        if (candidate.identity, candidate.card.system) == (base.identity, base.card.system):
            raise same_as_base(candidate, base)
    for table in setup.tables:
        settings, deck = setup.settings(table), table.deck
        is_fair = len(settings.judges) == 1 and not table.rules.vision  # all face the same judge
        for judge in settings.judges:
            if judge == SELF or (models[judge].weights in playing and not is_fair):
                raise UserError(
                    f"In {table.rules.title}, a player would also judge ({judge}), so the models "
                    "could not be compared. Name a --judge that does not play."
                )
        a_pass = rounds_in_a_pass(len(deck.cards), settings.secrets, len(deck.boards))
        if not (table.temperature or table.rules.listed or plan.max_rounds <= a_pass):
            raise UserError(
                f"At temperature 0, the games of {table.rules.title} repeat after round {a_pass}, "
                "and more rounds would show nothing. Use a --temperature above 0."
            )


def _answers(done: ComparisonPlan, plan: ComparisonPlan) -> bool:
    """Whether the folder's comparison is the one asked for, and every candidate has played."""
    asked = ("base", "steps", "margin", "max_rounds", "not_worse")
    is_asked = all(getattr(done, key) == getattr(plan, key) for key in asked)
    return is_asked and done.finished and all(done.rounds.values())


def _rest_of(done: ComparisonPlan, left: Schedule) -> Schedule:
    return Schedule(left.setup.with_rounds(done.rounds), left.played)


def _deployment(job: Job, setup: Setup, plan: ComparisonPlan) -> Deployment:
    """The base stays loaded beside each candidate in turn, if there is room."""
    deployment = plan_deployment(Schedule(setup, ()), job.options)
    if len(set(map(deployment.name_of, deployment.players))) > 1:
        with suppress(UserError):
            both = replace(deployment, resident=[setup.manifest.models[plan.base]])
            _ = both.plan
            return both
    return deployment


async def _recognise(job: Job, nothing: Schedule, manifest: Manifest) -> None:
    """There is nothing to play, but other weights may now answer for a served model."""
    async with sitting(job, nothing, manifest, plan_deployment(nothing, job.options), False):
        pass


async def _race(
    job: Job, left: Schedule, manifest: Manifest, deployment: Deployment, plan: ComparisonPlan
) -> Exception | None:
    seating = Schedule(left.setup, ())
    async with sitting(job, seating, manifest, deployment, not left.played) as runner:
        candidates = counted(len(plan.steps), "candidate")
        tell(f"Comparing {candidates} with {plan.base}, into {job.folder.path}")
        await runner.check_judges()
        return await Racing(runner, deployment, left.setup, job.folder, plan).play()
