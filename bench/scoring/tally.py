"""A run's games, each reduced to its summary as it is read or played."""

from collections import defaultdict

from bench.records import GameRecord, Run, TableKey
from bench.scoring.in_play import InPlay
from bench.scoring.summary import Summary, summarise
from bench.scoring.table_games import TableGames, select_games
from bench.scoring.trees import Tree


class Tally:
    def __init__(self, run: Run) -> None:
        self._run, self._in_play = run, InPlay(run)
        self._played: defaultdict[tuple[TableKey, str], list[Summary]] = defaultdict(list)
        self._growing: defaultdict[tuple[TableKey, str, int], Tree] = defaultdict(Tree)
        self.games = 0
        for game in run.games():
            self.add(game)

    def add(self, game: GameRecord) -> None:
        self.games += 1
        self._in_play.add(game)
        table, summary = game.table, summarise(game, self._run)
        plan = self._run.tables[table]
        cards = len(self._run.decks[game.deck]) // plan.boards
        if plan.rules.board or not plan.rules.listed or plan.secrets < cards:
            self._played[table, game.model].append(summary)
            return
        (tree := self._growing[table, game.model, game.round]).add(game, summary)
        if len(tree.games) == cards:
            self._played[table, game.model] += tree.summaries()
            del self._growing[table, game.model, game.round]

    def tables(self, run: Run) -> list[TableGames]:
        """`run` is the tally's own, or that with other plans."""
        played: dict[TableKey, dict[str, list[Summary]]] = {key: {} for key in run.tables}
        waiting = [(at[:2], [g[0] for g in tree.games]) for at, tree in self._growing.items()]
        for (key, model), games in (*self._played.items(), *waiting):
            if kept := [game for game in games if run.counts(model, game.round)]:
                played[key].setdefault(model, []).extend(kept)
        return [select_games(run, key, played[key], self._in_play.audit(key)) for key in played]
