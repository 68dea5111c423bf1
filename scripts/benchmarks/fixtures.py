"""Our games, for other clients to play: the rules are shared, so only the harness differs."""

from types import SimpleNamespace

import msgspec

from bench.games.catalogue import GAMES
from bench.games.player import Player
from bench.judging.panel import Panel
from bench.runs.resolving import resolve
from bench.runs.schedule import Schedule
from bench.runs.suites import Overall, load_suite


class Client:
    """What a game needs of a model. Subclasses add `say` and `choose`."""

    always_thinks = False

    def __init__(self, spec):
        self.label, self.spec = spec.label, SimpleNamespace(weights=spec.weights)


def load(suite):
    schedule = Schedule(resolve(load_suite(str(suite)), Overall()), ())
    fixtures = [fixture for model in schedule.waiting for fixture in schedule.fixtures(model)]
    return schedule.setup, fixtures


async def play(setup, fixture, clients):
    """One game's line of games.jsonl."""
    table, player, turns = fixture.table, clients[fixture.model], []
    judges = [clients[label] for label in setup.settings(table).judges if label != "self"]
    outcome = await GAMES[table.game].play(
        table,
        fixture.round,
        fixture.secret,
        Player(player, table),
        Panel(judges).without(player),
        turns,
    )
    return msgspec.json.encode(fixture.record(outcome, turns)).decode() + "\n"
