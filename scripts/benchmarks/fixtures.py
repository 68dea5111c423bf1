"""Our games, for other clients to play: the rules are shared, so only the harness differs."""

from types import SimpleNamespace

import msgspec

from bench.games.hunt import Hunt
from bench.judging.panel import Panel, judges_of
from bench.runs.options import Options
from bench.runs.resolving import resolve
from bench.runs.schedule import Schedule
from bench.runs.suites import load_suite


class Client:
    """What a game needs of a model. Subclasses add `say` and `choose`."""

    always_thinks = False

    def __init__(self, spec):
        self.label, self.spec = spec.label, SimpleNamespace(weights=spec.weights)


def load(suite):
    schedule = Schedule(resolve(load_suite(str(suite)), Options()), ())
    fixtures = [fixture for model in schedule.waiting for fixture in schedule.games(model)]
    return schedule.setup, fixtures


async def play(setup, fixture, clients):
    """One game's line of games.jsonl."""
    table, player = fixture.table, clients[fixture.model]
    judges = [clients[label] for label in setup.settings(table).judges if label != "self"]
    hunt = Hunt(table, fixture.round, fixture.secret, player, Panel(judges_of(player, judges)))
    outcome = await setup.games[table.game].play(hunt)
    return msgspec.json.encode(fixture.record(outcome, hunt.turns)).decode() + "\n"
