"""The tables of a stored run, as far as its judges need them. It imports no game's code."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from bench.games.catalogue import GAMES
from bench.games.game import Game
from bench.games.hunt import Hunt
from bench.games.table import Table
from bench.judging.questions import judging_prompts
from bench.languages.language import ENGLISH, load_language
from bench.prompts import check_template
from bench.records import Outcome
from bench.runs.folder import Folder
from bench.runs.manifest import Manifest
from bench.runs.setup import set_up
from bench.scoring.disagreements import TablePlace

FIRST_FORMAT_WITH_STEPS = 3


@dataclass(frozen=True)
class StoredTables:
    manifest: Manifest
    tables: dict[TablePlace, Table]
    doubts: dict[str, str]  # by game: why its judges may have been asked in other words


def stored_tables(folder: Folder, named: Mapping[str, Game]) -> StoredTables:
    """`named` are the games that the user gave. Any other from outside gets standard prompts."""
    stored = manifest = folder.manifest()
    is_old = stored.format < FIRST_FORMAT_WITH_STEPS
    if is_old:  # its changed prompts ask for one verdict in place of three
        manifest = stored.model_copy(update={"changed_prompts": {}})
    known = GAMES | dict(named)
    games = {name: known.get(name) or _from_rules(name, stored) for name in stored.suite.games}
    setup = set_up(manifest, {name: folder.deck(name) for name in stored.decks}, games)
    for table in setup.tables:
        _check_prompts(table, games[table.game], folder)
    now = setup.manifest.prompts
    reworded = {key.split(" ")[0] for key in stored.prompts if now.get(key) != stored.prompts[key]}
    doubts = {}
    for name, game in games.items():
        if is_old:
            doubts[name] = (
                f"{folder.path} was played by an earlier guessbench, whose judges gave one verdict "
                "in place of three steps. Each is set against the step that now decides it, in "
                "today's standard prompts, so the prompts differ as well as the judges."
            )
        elif name not in known:
            doubts[name] = (
                f"{name} is not shipped, and its code was not run. If it has prompts of its own "
                "for the judges, they were not used: name its file with --game."
            )
        elif name in reworded or game.code != stored.code.get(name, ""):
            doubts[name] = (
                f"The {'code' if game.code else 'wording'} of {name} has changed since the run, so "
                "its judges may have been asked in other words."
            )
    tables = {TablePlace(t.game, t.deck.name, t.language.name): t for t in setup.tables}
    return StoredTables(stored, tables, doubts)


def _from_rules(name: str, manifest: Manifest) -> Game:
    async def play(hunt: Hunt) -> Outcome:
        raise NotImplementedError("only its judges are asked")

    languages = {table.key.language for table in manifest.tables if table.key.game == name}
    game = Game(name=name, play=play, prompts={}, **vars(manifest.rules[name]))
    return game if languages == {ENGLISH} else replace(game, prompts=lambda language: {})


def _check_prompts(table: Table, game: Game, folder: Folder) -> None:
    """They may be a stranger's."""
    for name, standard in judging_prompts(table.rules, load_language(ENGLISH)).items():
        if table.prompts[name] != standard:
            where = f"{folder.path}: the prompt {name} of {game.name}"
            check_template(table.prompts[name], standard, where, game.more_variables(name))
