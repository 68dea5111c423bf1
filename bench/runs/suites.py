"""Suite files, and the shipped one that fits this machine."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.decks.loading import refuse_namesake, shipped_decks
from bench.errors import UserError
from bench.files import SHIPPED, is_toml, read_toml, validate
from bench.games.catalogue import GAMES
from bench.games.game import Game
from bench.games.outside import find_game, is_game_file
from bench.inference.finding import split_label
from bench.inference.models.model_card import beside, shipped_cards
from bench.inference.placement.gpus import find_gpus
from bench.inference.placement.plan import GIB
from bench.records import BASELINE
from bench.runs.options import Section, SuiteOptions

BY_SIZE = ("cpu", "gpu", "gpu-80gb")
_FOLDER = SHIPPED / "models" / "suites"


@dataclass(frozen=True)
class Suite:
    name: str
    top: SuiteOptions
    sections: dict[str, Section]  # by game
    games: Sequence[Game] = ()  # those that its top names

    def lends_to(self, game: Game) -> bool:
        known = (*self.sections, *(each.name for each in self.games))
        return bool(game.code) and game.name not in known

    def options_for(self, game: Game) -> dict[str, Any]:
        """A game that the suite does not know borrows the players and judges of one like it."""
        options = self.top.given | self.sections.get(game.name, Section()).given
        if self.lends_to(game):
            options.pop("max_turns", None)
            like = self.section_for(game.vision)
            models = [
                name for name in self.top.models or like.models if not name.startswith(BASELINE)
            ]
            options |= {"models": models, "judges": self.top.judges or like.judges}
        return options

    def section_for(self, vision: bool) -> Section:
        """That of its first shipped game with pictures, or without."""
        games = (name for name in GAMES if GAMES[name].vision == vision and name in self.sections)
        return self.sections.get(next(games, ""), Section())


def refuse_namesakes(options: Section, folder: Path) -> None:
    """Refuse a name that could mean both something shipped and the user's own, in `folder`."""
    for name in options.decks:
        refuse_namesake(name, folder)
    for _, name in (split_label(each, folder) for each in [*options.models, *options.judges]):
        if name.casefold() in shipped_cards() and any((folder / name).glob("*config.json")):
            raise UserError(
                f"{name!r} is a shipped card, and also the folder {(folder / name).resolve()}. "
                f"Write ./{name} for yours, or rename it."
            )


def shipped_suites() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.toml"))


def suite_for_this_machine(idle: bool = False) -> tuple[str, str]:
    """A shipped suite's name, and the reason for it. `idle` counts memory that is in use too."""
    gpus = find_gpus()
    if not gpus:
        return "cpu", "there is no NVIDIA GPU"
    free = max(gpu.total if idle else gpu.free for gpu in gpus) / GIB
    name = "gpu-80gb" if free >= 75 else "gpu" if free >= 21 else "cpu"
    return name, f"the emptiest GPU has {free:.0f} GiB free"


def default_models() -> tuple[str, list[str]]:
    """A language model and vision judges that fit this machine."""
    suite = load_suite(suite_for_this_machine()[0])
    return suite.section_for(vision=False).judges[0], suite.section_for(vision=True).judges


def load_suite(name: str) -> Suite:
    path = _FOLDER / f"{name}.toml" if name in shipped_suites() else Path(name).expanduser()
    if not path.is_file():
        raise UserError(
            f"No suite at {name!r}. Give a TOML file, a run's folder, or one of: "
            f"{', '.join(shipped_suites())}."
        )
    data = read_toml(path)
    headed = {key: data.pop(key) for key in list(data) if isinstance(data[key], dict)}
    top = _beside(path, validate(SuiteOptions, data, path))
    games = [find_game(name) for name in top.games]
    known = GAMES | {game.name: game for game in games}
    if strays := headed.keys() - known.keys():
        raise UserError(
            f"{path}: unknown key {min(strays)!r}. A section has the name of a game: "
            f"{', '.join(known)}, or one that `games` lists."
        )
    sections = {
        name: _beside(path, validate(Section, headed[name], f"{path} [{name}]"))
        for name in known
        if name in headed
    }
    return Suite(path.stem, top, sections, games)


def _beside(suite: Path, options: Any) -> Any:
    """Paths in a suite are relative to its file. The current folder plays no part."""
    folder = suite.parent
    refuse_namesakes(options, folder)

    def path(name: str) -> str:
        return os.path.abspath(folder / os.path.expanduser(name))  # noqa: PTH100, PTH111

    def model(whole: str) -> str:
        label, name = split_label(whole, folder)
        if name.casefold() in shipped_cards() or name == "self" or name.startswith(BASELINE):
            return whole
        found = path(name) if os.path.lexists(name) else beside(folder, name)
        return f"{label}={found}" if label else found

    def game(name: str) -> str:
        if name not in GAMES and (folder / f"{name}.py").is_file():
            name += ".py"
        return path(name) if is_game_file(name) else name

    paths = {
        "decks": [name if name in shipped_decks() else path(name) for name in options.decks],
        "models": list(map(model, options.models)),
        "judges": list(map(model, options.judges)),
        "languages": [path(name) if is_toml(name) else name for name in options.languages],
        "games": list(map(game, getattr(options, "games", ()))),
        **{
            key: path(file)
            for key in ("knowledge", "prompts")
            if (file := getattr(options, key, ""))
        },
    }
    return options.model_copy(update={key: value for key, value in paths.items() if value})
