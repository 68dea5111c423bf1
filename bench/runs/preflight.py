"""Everything about the models that can be refused before any weights are fetched or loaded."""

from bench.errors import UserError
from bench.games.baselines import BASELINES
from bench.games.hunt import token_budget
from bench.games.table import Table
from bench.inference.engines.remote import hosted_key
from bench.inference.engines.vllm_executable import require_vllm
from bench.inference.models.providers import provider_of
from bench.inference.models.spec import ModelSpec
from bench.inference.placement.deployment import TIMEOUT, Deployment, require_vision
from bench.inference.placement.gpus import find_gpus
from bench.runs.manifest import SELF
from bench.runs.options import SuiteOptions
from bench.runs.schedule import Schedule


def plan_deployment(schedule: Schedule, options: SuiteOptions) -> Deployment:
    """The players that have games left, and their judges."""
    setup, models = schedule.setup, schedule.setup.manifest.models
    seats = [
        (models[label], table)
        for label, tables in schedule.waiting.items()
        for table in tables
        if label not in BASELINES
    ]
    judges: dict[str, ModelSpec] = {}
    for player, table in seats:
        panel = [models[label] for label in setup.settings(table).judges if label != SELF]
        judges |= {judge.label: judge for judge in panel}
        if table.rules.vision:
            require_vision([player, *panel])
    deployment = Deployment(
        judges=list(judges.values()),
        players=list({player.label: player for player, _ in seats}.values()),
        engine=setup.manifest.suite.engine,
        gpus=find_gpus(),
        long_replies=any(
            table.thinking or (table.max_tokens or 0) > 2048 for table in setup.tables
        ),
        waves=options.waves,
        batch_invariant=setup.manifest.suite.batch_invariant,
        timeout=options.timeout or TIMEOUT,
    )
    for player, table in seats:
        opening = setup.games[table.game].opening(table, next(setup.rounds(table)))
        system = setup.manifest.system_of(player.label, table.game)
        _check_context(player, deployment.context(player), table, system + opening)
    deployment.check()
    return deployment


def check_access(deployment: Deployment) -> None:
    for model in (*deployment.judges, *deployment.players):
        if provider := provider_of(model.card.source):
            hosted_key(model, provider)
    if deployment.engine == "vllm" and deployment.hosts:
        require_vllm()


def _check_context(model: ModelSpec, context: int | None, table: Table, opening: str) -> None:
    """A picture and the chat template add more. The engine reports that on the first move."""
    budget = token_budget(table, model.always_thinks)
    if model.is_remote or not context or len(opening.encode()) + budget <= context:
        return
    from tokenizers import Tokenizer

    path = model.host.files().find("tokenizer.json")
    prompt = len(Tokenizer.from_file(str(path)).encode(opening)) if path else 0
    if prompt + budget > context:
        raise UserError(
            f"{table.game} on {table.deck.name} needs {prompt + budget:,} tokens (a prompt of "
            f"{prompt:,} and a budget of {budget:,}), and the context of {model.label} is "
            f"{context:,}. Lower --max-tokens, or raise `context` in its card."
        )
