"""`python -m bench list`: what is shipped, and the runs in a folder."""

from collections.abc import Callable
from pathlib import Path

from bench.errors import UserError
from bench.games.catalogue import GAMES
from bench.inference.models.model_card import read_card, shipped_cards
from bench.records import games_in
from bench.report.layout import print_line, print_rows
from bench.runs.folder import Folder
from bench.runs.pooling import load_run
from bench.runs.suites import load_suite, shipped_suites


def list_models() -> None:
    cards = {name: read_card(path) for name, path in shipped_cards().items()}
    print_rows(("model", "source"), [(name, card.source) for name, card in cards.items()])


def list_suites() -> None:
    rows = []
    for suite in map(load_suite, shipped_suites()):
        players = (name for game in suite.games for name in suite.options_for(game)["models"])
        rows.append((suite.name, ", ".join(suite.top.games), ", ".join(dict.fromkeys(players))))
    print_rows(("suite", "games", "players"), rows)


def list_games() -> None:
    rows = [(name, game.title, ", ".join(game.decks)) for name, game in GAMES.items()]
    print_rows(("game", "title", "decks"), rows)


def list_runs(folder: Path) -> None:
    try:
        paths = [folder] if Folder(folder).is_run else sorted(folder.iterdir())
    except OSError as error:
        raise UserError(f"Cannot list the runs in {folder}: {error.strerror}.") from None
    rows = [(str(path), *_about(path)) for path in paths if path.is_dir() and Folder(path).is_run]
    print_rows(("run", "played", "games", "players"), rows)
    if not rows:
        print_line(f"There are no runs in {folder}.")


def _about(path: Path) -> tuple[str, str, str]:
    try:
        run, played = load_run([path]), len(Folder(path).played())
    except (UserError, OSError) as error:
        return "unreadable", str(error), ""
    planned = sum(
        games_in(rounds, len(run.decks[key.deck]), plan.secrets, plan.boards)
        for key, plan in run.tables.items()
        for rounds in plan.rounds.values()
    )
    games = ", ".join(dict.fromkeys(key.game for key in run.tables))
    players = dict.fromkeys(label for plan in run.tables.values() for label in plan.rounds)
    return f"{played:,} of {max(played, planned):,}", games, ", ".join(players)


LISTS: dict[str, Callable[[], None]] = {
    "models": list_models,
    "suites": list_suites,
    "games": list_games,
}
