"""Playing the batches of rounds that a comparison asks for."""

from collections.abc import Mapping
from dataclasses import replace

from bench.blocking import together
from bench.inference.placement.deployment import Deployment
from bench.records import ComparisonPlan, GameRecord
from bench.report.sheet import counted
from bench.runs.folder import Folder
from bench.runs.pooling import load_run
from bench.runs.resuming import players_in
from bench.runs.runner import Runner
from bench.runs.schedule import Schedule
from bench.runs.setup import Setup
from bench.runs.silence import Silent
from bench.runs.sitting import why_unfinished
from bench.scoring.comparison import comparable
from bench.scoring.narrowing import as_compared
from bench.scoring.race import Race
from bench.scoring.tally import Tally


class Racing:
    """Games that are on record are not played again, so a resumed race loads no model for them."""

    def __init__(
        self,
        runner: Runner,
        deployment: Deployment,
        setup: Setup,
        folder: Folder,
        plan: ComparisonPlan,
    ) -> None:
        self._runner, self._deployment, self._setup = runner, deployment, setup
        self._folder, self._manifest, self._base = folder, folder.manifest(), plan.base
        self._run = load_run([folder.path])
        self._tally, self._played = Tally(self._run), set(folder.played())
        shifts = ([m.label for m in shift if m.label != plan.base] for shift in deployment.shifts())
        # A training's last checkpoints are mostly its best, and an early leader saves rounds.
        self._groups = [group for group in shifts if group][::-1]
        self._race, self._silent = Race(plan, self._groups, setup.board_cycle), dict[str, str]()
        self._batch = Schedule(setup, ())
        runner.on_record = self._record

    async def play(self) -> Exception | None:
        """Returns why it is unfinished, if it is."""
        runner, models = self._runner, self._setup.manifest.models
        base, batches = models[self._base], self._race.batches()
        hosts = set(map(self._deployment.name_of, self._deployment.players))
        if len(hosts) > 1 and not self._deployment.resident:  # it cannot play beside the others
            async with runner.shift([base]):
                await self._play({base.label: self._race.plan.max_rounds})
        batch = next(batches, None)
        while batch and not runner.problems:
            group = next(group for group in self._groups if batch.keys() & group)
            async with runner.shift([base, *map(models.__getitem__, group)]):
                while batch and batch.keys() & group and not runner.problems:
                    await self._play(batch)
                    tables = self._tally.tables(as_compared(self._run, self._kept(self._race.plan)))
                    try:
                        batch = None if runner.problems else batches.send(comparable(tables))
                    except StopIteration:
                        batch = None
        runner.warn_of_lost_turns()
        if runner.problems:
            left = Schedule(self._batch.setup, self._folder.played())
            return why_unfinished(self._batch, left, runner.problems)
        self._save(self._race.outcome)
        return None

    async def _play(self, rounds: Mapping[str, int]) -> None:
        runner = self._runner
        self._batch = batch = Schedule(self._setup.with_rounds(rounds), frozenset(self._played))
        if not batch.total:
            return
        self._save(self._race.plan)
        title = f"{counted(len(batch.waiting), 'model')}, to round {max(rounds.values()):,}"
        with runner.progress(title, batch.total) as advance:
            await together(runner.play_model(label, batch, advance) for label in batch.waiting)
        # A checkpoint that has collapsed must not keep the others from their verdicts.
        for label in runner.problems.keys() - {self._base}:
            if isinstance(runner.problems[label], Silent):
                self._silent[label] = str(runner.problems.pop(label))
                self._unseat(label)

    def _unseat(self, label: str) -> None:
        """Where it has no games, it is to have none, or its tables would stay unfinished."""
        played, games = self._folder.played(), dict(self._manifest.suite.games)
        for name, game in games.items():
            if label not in players_in(name, played):
                others = [each for each in game.models if each != label]
                games[name] = game.model_copy(update={"models": others})
        self._manifest = self._manifest.with_games(games)

    def _record(self, game: GameRecord) -> None:
        self._played.add(game.id)
        self._tally.add(game)

    def _kept(self, plan: ComparisonPlan) -> ComparisonPlan:
        rounds = plan.rounds | dict.fromkeys(self._silent, 0)
        return replace(plan, rounds=rounds, silent=dict(self._silent))

    def _save(self, plan: ComparisonPlan) -> None:
        self._folder.save_manifest(self._manifest.with_comparison(self._kept(plan)))
