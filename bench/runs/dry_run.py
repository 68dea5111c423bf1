"""What a run would do, for --dry-run."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from bench.games.player import token_budget
from bench.inference.addresses import shown
from bench.inference.lineup import Lineup, facts_of
from bench.inference.placement import GIB
from bench.inference.vllm_command import find_vllm
from bench.runs.resolving import round_count
from bench.runs.schedule import Schedule


def describe(schedule: Schedule, lineup: Lineup, folder: Path) -> str:
    sections = {
        f"Games: {schedule.total:,} to play, into {folder}": _games(schedule),
        f"Models, on {lineup.engine}": _places(lineup),
        "Order of play": (
            f"{number}. {', '.join(player.label for player in shift)}"
            for number, shift in enumerate(lineup.shifts(), 1)
        ),
        "Commands (each gets a free --port, and a key in VLLM_API_KEY)": _commands(lineup),
        "Downloads": _downloads(lineup),
    }
    return "\n\n".join(
        "\n  ".join((title, *(list(lines) or ["none"]))) for title, lines in sections.items()
    )


def _games(schedule: Schedule) -> Iterator[str]:
    setup = schedule.setup
    for table in setup.tables:
        settings = setup.settings(table)
        yield (
            f"{', '.join(table.key)}: {setup.games_at(table):,} games a model in "
            f"{round_count(settings, table.deck)} rounds, up to {table.max_turns} turns of "
            f"{token_budget(table, always_thinks=False)} tokens"
        )
    for game, settings in setup.manifest.suite.games.items():
        judges = ", ".join(settings.judges) or "code"
        yield f"{game}: {', '.join(settings.models)}; judged by {judges}"


def _places(lineup: Lineup) -> Iterator[str]:
    for name, host in lineup.hosts.items():
        place = lineup.plan.places[name]
        cards = ", ".join(lineup.gpus[card].id for card in place.cards)
        parts = [f"GPU {cards}, {place.memory / GIB:.1f} GiB on each"] if cards else []
        parts = parts or ["spread by accelerate" if lineup.gpus else "CPU"]
        parts += [f"split over {place.split} cards"] * (place.split > 1)
        parts += [f"{place.replicas} replicas"] * (place.replicas > 1)
        parts += [] if place.wave is None else [f"awake in wave {place.wave + 1}"]
        parts += [f"with the adapter {each.label}" for each in lineup.adapters_of(host)]
        yield f"{name}: {', '.join(parts)}"
    remote = {m.label: m for m in (*lineup.judges, *lineup.players) if m.is_remote}
    for label, model in remote.items():
        yield f"{label}: {'hosted' if model.kind == 'hosted' else shown(model.address[1])}"


def _commands(lineup: Lineup) -> Iterator[str]:
    for name in lineup.hosts if lineup.engine == "vllm" else ():
        settings, arguments = lineup.command(name)
        variables = " ".join(f"{key}={shlex.quote(value)}" for key, value in settings.items())
        yield f"{variables} {shlex.join([find_vllm() or 'vllm', *arguments])}"


def _downloads(lineup: Lineup) -> Iterator[str]:
    for host in lineup.hosts.values():
        if not host.files().has_weights():
            yield f"{host.card.source}: {facts_of(host).disk_bytes / 1e9:.1f} GB"
