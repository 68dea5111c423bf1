"""What a run would do, for --dry-run."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from bench.games.hunt import token_budget
from bench.inference.engines.vllm_executable import find_vllm
from bench.inference.models.addresses import shown
from bench.inference.placement.deployment import Deployment, facts_of
from bench.inference.placement.plan import GIB
from bench.runs.schedule import Schedule
from bench.runs.setup import round_count


def describe(schedule: Schedule, deployment: Deployment, folder: Path) -> str:
    sections = {
        f"Games: {schedule.total:,} to play, into {folder}": _games(schedule),
        f"Models, on {deployment.engine}": _places(deployment),
        "Order of play": (
            f"{number}. {', '.join(player.label for player in shift)}"
            for number, shift in enumerate(deployment.shifts(), 1)
        ),
        "Commands (each gets a free --port, and a key in VLLM_API_KEY)": _commands(deployment),
        "Downloads": _downloads(deployment),
    }
    return "\n\n".join(
        "\n  ".join((title, *(list(lines) or ["none"]))) for title, lines in sections.items()
    )


def _games(schedule: Schedule) -> Iterator[str]:
    setup = schedule.setup
    for table in setup.tables:
        settings = setup.settings(table)
        name = table.key.marked(", ".join(table.key[:-1]))
        yield (
            f"{name}: {setup.games_at(table):,} games a model in "
            f"{round_count(settings, table.deck)} rounds, up to {table.max_turns} turns of "
            f"{token_budget(table, always_thinks=False)} tokens"
        )
    for game, settings in setup.manifest.suite.games.items():
        judges = ", ".join(settings.judges) or "code"
        yield f"{game}: {', '.join(settings.models)}; judged by {judges}"


def _places(deployment: Deployment) -> Iterator[str]:
    for name, host in deployment.hosts.items():
        place = deployment.plan.places[name]
        if gpus := ", ".join(deployment.gpus[index].id for index in place.gpus):
            parts = [f"GPU {gpus}, {place.memory / GIB:.1f} GiB on each"]
        else:
            parts = ["spread by accelerate" if deployment.gpus else "CPU"]
        if place.split > 1:
            parts.append(f"split over {place.split} GPUs")
        if place.replicas > 1:
            parts.append(f"{place.replicas} replicas")
        if place.wave is not None:
            parts.append(f"awake in wave {place.wave + 1}")
        parts += [f"with the adapter {each.label}" for each in deployment.adapters_of(host)]
        yield f"{name}: {', '.join(parts)}"
    remote = {m.label: m for m in (*deployment.judges, *deployment.players) if m.is_remote}
    for label, model in remote.items():
        yield f"{label}: {'hosted' if model.kind == 'hosted' else shown(model.address[1])}"


def _commands(deployment: Deployment) -> Iterator[str]:
    for name in deployment.hosts if deployment.engine == "vllm" else ():
        settings, arguments = deployment.command(name)
        variables = " ".join(f"{key}={shlex.quote(value)}" for key, value in settings.items())
        yield f"{variables} {shlex.join([find_vllm() or 'vllm', *arguments])}"


def _downloads(deployment: Deployment) -> Iterator[str]:
    for host in deployment.hosts.values():
        if not host.files().has_weights():
            yield f"{host.card.source}: {facts_of(host).disk_bytes / 1e9:.1f} GB"
