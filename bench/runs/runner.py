"""Playing a schedule: thousands of games at once, one shift of players after another."""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, asynccontextmanager, suppress

from bench.blocking import together
from bench.errors import Failure, UserError
from bench.games.baselines import BASELINES
from bench.games.hunt import Hunt, token_budget
from bench.games.outside import GameError
from bench.games.table import Table
from bench.inference.dispatch.dispatcher import Model
from bench.inference.engines.completions import PromptCut
from bench.inference.fleet import Fleet
from bench.inference.models.spec import ModelSpec
from bench.judging.audit import refuse_weak_judges
from bench.judging.panel import JudgeFault, Panel, caused_by, fault_of, judges_of
from bench.progress import Advance, progress
from bench.records import Audit, GameRecord, Sitting
from bench.runs.checks import check_eyes, check_judges, questions_for
from bench.runs.folder import MIXED_FILE, Folder
from bench.runs.manifest import SELF
from bench.runs.options import Options
from bench.runs.resolving import refuse_double_votes
from bench.runs.schedule import PlannedGame, Schedule
from bench.runs.served_models import requests_like
from bench.runs.silence import Silence, Silent
from bench.scoring.standards import too_small
from bench.terminal import warn

# Games in play for each request that an engine can hold. Most are waiting on a merged request or
# on a judge; many more would push each other's dialogues out of the engine's prefix cache.
_GAMES_A_SLOT = 6
_GAMES_IN_WAVES = 50_000
_SECONDS_TO_CHECK = 3


class Runner:
    def __init__(
        self,
        schedule: Schedule,
        fleet: Fleet,
        folder: Folder,
        options: Options,
        audits: list[Audit],
    ) -> None:
        """`schedule` says who sits at which tables. `audits` are those of earlier sittings."""
        self._schedule, self._fleet, self._folder = schedule, fleet, folder
        self._check, self._same_weights = not options.skip_judge_check, options.same_weights
        self._finished: defaultdict[str, set[str]] = defaultdict(set)  # in this shift, by player
        self._setup, self._models, self._audits = schedule.setup, fleet.models, audits
        self._checked: set[tuple[str, ...]] = set()
        self.on_record: Callable[[GameRecord], None] = lambda game: None
        self._cut_off: Counter[tuple[str, int]] = Counter()
        self._stopped: set[str] = set()  # players and judges that can do no more
        self.problems: dict[str, Exception] = {}  # by player or judge: why games are left

    async def connect(self) -> None:
        """Reach every running server, so that a wrong URL is found before any weights load."""
        setup, deployment = self._setup, self._fleet.deployment
        seeing = {
            label
            for player in deployment.players
            for table in self._schedule.waiting[player.label]
            for label in self._taking_part(player.label, table)
            if table.rules.vision
        }

        async def attempt(spec: ModelSpec, step: Awaitable[object]) -> None:
            try:
                await step
            except (Failure, UserError) as error:
                label = spec.label
                fault = fault_of(label, error) if spec in deployment.judges else error
                if label not in self._models or isinstance(error, UserError):
                    raise type(error)(blamed(label, fault)) from None
                self._note(label, fault)
                self._stopped.add(label)

        specs = {spec.label: spec for spec in (*deployment.judges, *deployment.players)}
        for label, spec in specs.items():
            await attempt(
                spec, self._fleet.open(spec, requests_like(setup, label), label in seeing)
            )
        await together(
            attempt(spec, self._fleet.recognise(self._models[label]))
            for label, spec in specs.items()
        )
        for game in setup.manifest.suite.games.values():
            refuse_double_votes({j: self._models[j].spec for j in game.judges if j in self._models})

    async def play(self) -> None:
        """All of its schedule."""
        schedule, deployment = self._schedule, self._fleet.deployment
        await self.check_judges()
        for label in (label for label in schedule.waiting if label in BASELINES):
            for planned in schedule.games(label):
                self._folder.append(
                    planned.record(*BASELINES[label](planned.table, planned.round, planned.secret))
                )
                await asyncio.sleep(0)  # Ctrl-C has to get through
        total = sum(sum(schedule.waiting[spec.label].values()) for spec in deployment.players)
        with self.progress("Games", total) as advance:
            shifts = deployment.shifts()
            for shift, following in zip(shifts, [*shifts[1:], []], strict=False):
                async with self.shift(shift, following):
                    await together(self.play_model(s.label, schedule, advance) for s in shift)
        self.warn_of_lost_turns()

    async def check_judges(self) -> None:
        for spec in self._fleet.deployment.players:
            for table in self._schedule.waiting[spec.label]:
                await self._check_judges(self._judges(table), table)

    def progress(self, title: str, games: int) -> AbstractContextManager[Advance]:
        return progress(title, games, lambda: self._fleet.sent, quiet=not games)

    def warn_of_lost_turns(self) -> None:
        for (label, budget), moves in (+self._cut_off).items():
            warn(f"{label} lost {moves} turns to its budget of {budget} tokens (--max-tokens).")

    @asynccontextmanager
    async def shift(
        self, shift: Sequence[ModelSpec], following: Sequence[ModelSpec] = ()
    ) -> AsyncIterator[None]:
        """These players may play meanwhile. Then their memory is freed, or their server probed."""
        players = [spec.label for spec in shift]
        for spec in shift:
            if not spec.is_remote:  # it may have been released after an earlier shift
                await self._fleet.open(spec)
        for spec in (*shift, *following):
            self._fleet.prefetch(spec)
        self._finished.clear()
        if any(model.spec.signature for model in self._models.values()):
            self._folder.begin_unchecked()
        try:
            yield
        except asyncio.CancelledError:  # Ctrl-C: the games that it keeps have to be sound too
            await together(model.close() for model in self._models.values())
            with suppress(TimeoutError):
                await asyncio.wait_for(self._check_weights(players), _SECONDS_TO_CHECK)
            raise
        finally:
            for label, error in self.problems.items():
                if caused_by(error, PromptCut):
                    self._set_aside(label, players)
        await self._fleet.release(shift)
        await self._check_weights(players)

    def _judges(self, table: Table) -> list[Model]:
        labels = self._setup.settings(table).judges
        return [self._models[label] for label in labels if label != SELF]

    async def play_model(self, label: str, schedule: Schedule, advance: Advance) -> None:
        """Play one model's games, in its shift. What goes wrong with it stops no other player."""
        model, tables = self._models[label], schedule.waiting[label]
        panels: dict[Table, Panel] = {}
        needed = {table: self._taking_part(label, table) for table in tables}
        silences = {table: _silence(schedule, table, label, model) for table in tables}
        waiting, finished = schedule.games(label), self._finished[label]
        began, before = time.monotonic(), len(finished)

        async def keep_playing(waiting: Iterator[PlannedGame]) -> None:
            for planned in waiting:
                table, silence = planned.table, silences[planned.table]
                if silence.is_proven or self._stopped & needed[table]:
                    continue
                try:
                    record = await self._play_game(planned, panels[table], silence)
                    for game in silence.release(record):
                        self._folder.append(game)
                        self.on_record(game)
                        finished.add(game.id)
                        cut_off = sum(turn.kind == "cut_off" for turn in game.turns)
                        self._cut_off[label, silence.budget] += cut_off
                    advance()
                except (Failure, UserError) as error:
                    self._note(label, error)
                await asyncio.sleep(0)  # a cached game never waits, and Ctrl-C has to get through

        try:
            for table in tables:
                if not self._judges(table):
                    await self._check_judges([model], table)
                panels[table] = self._panel(table, model)
            in_waves = self._fleet.deployment.plan.in_waves
            width = _GAMES_IN_WAVES if in_waves else _GAMES_A_SLOT * model.engine.capacity
            games = [keep_playing(waiting) for _ in range(min(width, sum(tables.values())))]
            await together([self._check_eyes(label, tables), *games])
            for silence in silences.values():
                if silent := silence.error():
                    self._fleet.forget(model)
                    self._note(label, silent)
        except (Failure, UserError) as error:
            self._note(label, error)
        finally:
            if games_played := len(finished) - before:
                seconds = round(time.monotonic() - began, 3)
                self._folder.append(Sitting(label, games_played, seconds))

    async def _play_game(self, planned: PlannedGame, judges: Panel, silence: Silence) -> GameRecord:
        table, player = planned.table, self._models[planned.model]
        system = self._setup.manifest.system_of(planned.model, table.game)
        hunt = Hunt(table, planned.round, planned.secret, player, judges, system, silence.check)
        outcome, full = await self._setup.games[table.game].play_out(hunt)
        return planned.record(outcome, hunt.turns, context_full=full, figures=hunt.figures)

    def _taking_part(self, player: str, *tables: Table) -> set[str]:
        """At these tables, or else at all of the player's."""
        settings = map(self._setup.settings, tables or self._schedule.waiting[player])
        return {player, *(label for each in settings for label in each.judges)} - {SELF}

    async def _check_weights(self, players: Sequence[str]) -> None:
        """A server beside a training may swap its weights in mid-play."""
        labels = {label for p in players if self._finished[p] for label in self._taking_part(p)}
        models = list(dict.fromkeys(self._models[label] for label in sorted(labels)))
        found = (self._fleet.change_in_play(model, not self._same_weights) for model in models)
        changes = dict(zip(models, await together(found), strict=True))
        for label in sorted(labels):
            if change := changes[self._models[label]]:
                self._set_aside(label, players)
                message = (
                    f"Its weights changed during play ({change}). The games in doubt are in "
                    f"{MIXED_FILE}, and do not count. Keep the server as it is, and run again."
                )
                self._note(label, UserError(message))
        self._folder.end_unchecked()

    def _set_aside(self, label: str, players: Sequence[str]) -> None:
        """The games of this sitting in which `label` had a part, and its cached replies."""
        doubted = (self._finished[p] for p in players if label in self._taking_part(p))
        if ids := set[str]().union(*doubted):
            self._folder.set_aside(ids)
        self._fleet.forget(self._models[label])

    async def _check_judges(self, judges: Sequence[Model], table: Table) -> None:
        if not (self._check and judges) or self._stopped & {judge.label for judge in judges}:
            return
        for step in table.steps:
            key = (questions_for(table, step)[0], step, *(judge.label for judge in judges))
            if key in self._checked:
                continue
            self._checked.add(key)
            self._folder.append(audit := await check_judges(judges, table, step))
            self._audits.append(audit)
            if step == "fair":
                for label, figures in too_small([audit], table.key).items():
                    warn(
                        f"The judge {label} is too small to tell what is fair in {audit.subject}: "
                        f"{figures}. Without a judge that can, such tables get no ranks."
                    )
                continue
            try:
                refuse_weak_judges(audit, "Name a stronger --judge, or add --skip-judge-check.")
            except UserError:
                for judge in judges:
                    self._fleet.forget(judge)
                raise

    def _panel(self, table: Table, player: Model) -> Panel:
        return Panel(judges_of(player, self._judges(table)), too_small(self._audits, table.key))

    async def _check_eyes(self, label: str, tables: Iterable[Table]) -> None:
        if not self._check or label in self._stopped or ("eyes", label) in self._checked:
            return
        self._checked.add(("eyes", label))
        with suppress(Failure, UserError):  # its games meet the same trouble, and report it
            for table in (table for table in tables if table.rules.vision):
                system = self._setup.manifest.system_of(label, table.game)
                if audit := await check_eyes(self._models[label], label, table, system):
                    self._folder.append(audit)

    def _note(self, player: str, error: Exception) -> None:
        if isinstance(error, GameError):
            raise error
        label = error.judge if isinstance(error, JudgeFault) else player
        if isinstance(error, UserError) and not isinstance(error, Silent):
            self._stopped.add(label)
        if label not in self.problems:
            warn(blamed(label, error))
        if not isinstance(self.problems.get(label), UserError):
            self.problems[label] = error


def _silence(schedule: Schedule, table: Table, label: str, model: Model) -> Silence:
    has_games = schedule.waiting[label][table] < schedule.setup.games_at(table, label)
    return Silence(table, token_budget(table, model.always_thinks), has_games)


def blamed(label: str, error: Exception) -> str:
    is_named = isinstance(error, JudgeFault) or str(error).startswith(f"{label} ")
    return str(error) if is_named else f"{label}: {error}"
