"""Playing a schedule: thousands of games at once, one shift of players after another."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bench.blocking import together
from bench.errors import Failure, UserError
from bench.games.baselines import BASELINES
from bench.games.catalogue import GAMES
from bench.games.player import Player, token_budget
from bench.games.table import Table
from bench.inference.dispatcher import Model
from bench.inference.fleet import Fleet
from bench.inference.models import ModelSpec
from bench.judging.audit import TEXT_QUESTIONS, check_probes, examine, label_probes
from bench.judging.check import refuse_weak_judges
from bench.judging.panel import Panel
from bench.judging.questions import own_look
from bench.languages.language import ENGLISH, load_language
from bench.progress import Advance, progress
from bench.records import Game, Sitting, Turn
from bench.runs.folder import Folder
from bench.runs.manifest import SELF
from bench.runs.schedule import Fixture, Schedule
from bench.terminal import warn

# Games in play for each request that an engine can hold. Most are waiting on a merged request or
# on a judge; many more would push each other's dialogues out of the engine's prefix cache.
_GAMES_A_SLOT = 6
_GAMES_IN_WAVES = 50_000


class Runner:
    def __init__(self, schedule: Schedule, fleet: Fleet, folder: Folder, check: bool) -> None:
        self._schedule, self._fleet, self._folder, self._check = schedule, fleet, folder, check
        self._models: dict[str, Model] = {}
        self._checked: set[tuple[str, ...]] = set()
        self._cut_off: Counter[tuple[str, int]] = Counter()
        self.problems: dict[str, Exception] = {}  # by player: why it has games left

    async def connect(self) -> None:
        """Reach every running server, so that a wrong URL is found before any weights load."""
        schedule, lineup = self._schedule, self._fleet.lineup
        seeing = {
            label
            for player in lineup.players
            for table in schedule.waiting[player.label]
            for label in (player.label, *schedule.setup.settings(table).judges)
            if GAMES[table.game].vision
        }
        for spec in (*lineup.judges, *lineup.players):
            self._models[spec.label] = await self._fleet.open(spec, spec.label in seeing)

    async def play(self) -> None:
        schedule, lineup = self._schedule, self._fleet.lineup
        for spec in lineup.players:
            for table in schedule.waiting[spec.label]:
                await self._check_judges(self._judges(table), table)
        for label in (label for label in schedule.waiting if label in BASELINES):
            for fixture in schedule.fixtures(label):
                self._folder.append(_play_baseline(fixture))
        total = sum(sum(schedule.waiting[spec.label].values()) for spec in lineup.players)
        with progress("Games", total, lambda: self._fleet.sent, quiet=not total) as advance:
            shifts = lineup.shifts()
            for shift, following in zip(shifts, [*shifts[1:], []], strict=False):
                for spec in (*shift, *following):
                    self._fleet.prefetch(spec)
                await together([self._sit(spec, advance) for spec in shift])
                await self._fleet.release(shift)
        for (label, budget), moves in self._cut_off.items():
            warn(f"{label} lost {moves} turns to its budget of {budget} tokens (--max-tokens).")

    def _judges(self, table: Table) -> list[Model]:
        labels = self._schedule.setup.settings(table).judges
        return [self._models[label] for label in labels if label != SELF]

    async def _sit(self, spec: ModelSpec, advance: Advance) -> None:
        """Play one model's games. What goes wrong with it stops no other player."""
        label, model = spec.label, self._models[spec.label]
        tables = self._schedule.waiting[label]
        panels = {table: Panel(self._judges(table)).without(model) for table in tables}
        fixtures = self._schedule.fixtures(label)
        began, finished = time.monotonic(), 0

        async def keep_playing(fixtures: Iterator[Fixture]) -> None:
            nonlocal finished
            for fixture in fixtures:
                try:
                    game = await _play(fixture, model, panels[fixture.table])
                except (Failure, UserError) as error:
                    self._note(label, error)
                else:
                    self._folder.append(game)
                    self._count_cut_off(game, token_budget(fixture.table, model.always_thinks))
                    finished += 1
                    advance()
                if isinstance(self.problems.get(label), UserError):
                    return
                await asyncio.sleep(0)  # a cached game never waits, and Ctrl-C has to get through

        try:
            for table in tables:
                if not self._judges(table):
                    await self._check_judges([model], table)
            in_waves = self._fleet.lineup.plan.in_waves
            width = _GAMES_IN_WAVES if in_waves else _GAMES_A_SLOT * model.engine.capacity
            games = [keep_playing(fixtures) for _ in range(min(width, sum(tables.values())))]
            await together([self._check_eyes(label, list(tables)), *games])
        except (Failure, UserError) as error:
            self._note(label, error)
        finally:
            if finished:
                self._folder.append(Sitting(label, finished, round(time.monotonic() - began, 3)))

    async def _check_judges(self, judges: Sequence[Model], table: Table) -> None:
        if not (self._check and judges):
            return
        rules = GAMES[table.game]
        subject = table.deck.name if rules.vision else f"{table.game} questions"
        if (key := (subject, *(judge.label for judge in judges))) in self._checked:
            return
        self._checked.add(key)
        if rules.vision:
            subject, probes = check_probes(table.deck)
        else:
            probes = label_probes(TEXT_QUESTIONS)
        ask = rules.asking(replace(table, language=load_language(ENGLISH)))
        audit = await examine(judges, probes, subject, ask)
        self._folder.append(audit)
        refuse_weak_judges(audit, "Name a stronger --judge, or add --skip-judge-check.")

    async def _check_eyes(self, label: str, tables: Sequence[Table]) -> None:
        """How well the player sees, for the diagnosis. Its games need many of the same looks."""
        decks = [table.deck for table in tables if GAMES[table.game].vision and self._check]
        for deck in decks:
            subject, probes = check_probes(deck)
            if subject != deck.name:
                continue  # it knows too little about itself
            try:
                audit = await examine([self._models[label]], probes, subject, own_look, quiet=True)
            except (Failure, UserError):
                return  # its games meet the same trouble, and report it
            items = (replace(i, votes=(replace(i.votes[0], judge=label),)) for i in audit.items)
            self._folder.append(replace(audit, role="player", items=tuple(items)))

    def _note(self, label: str, error: Exception) -> None:
        if label not in self.problems:
            warn(f"{label}: {error}")
        if not isinstance(self.problems.get(label), UserError):
            self.problems[label] = error

    def _count_cut_off(self, game: Game, budget: int) -> None:
        if turns := sum(turn.kind == "cut_off" for turn in game.turns):
            self._cut_off[game.model, budget] += turns


async def _play(fixture: Fixture, model: Model, panel: Panel) -> Game:
    rules, player = GAMES[fixture.table.game], Player(model, fixture.table)
    return fixture.record(*await rules.play_out(fixture.round, fixture.secret, player, panel))


def _play_baseline(fixture: Fixture) -> Game:
    turns: list[Turn] = []
    outcome = BASELINES[fixture.model](fixture.table, fixture.round, fixture.secret, turns)
    return fixture.record(outcome, turns)
