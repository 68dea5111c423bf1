"""Suite files, and the flags that override them."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from bench.decks.loading import refuse_namesake, shipped_decks
from bench.errors import UserError
from bench.files import SHIPPED, Strict, read_toml, validate
from bench.games.catalogue import GAMES
from bench.inference.finding import split_label
from bench.inference.gpus import find_gpus
from bench.inference.model_card import beside, shipped_cards
from bench.inference.placement import GIB
from bench.records import BASELINE, GUESS_ARENA, GUESS_WHO

MAX_ROUNDS = 100_000
BY_SIZE = ("cpu", "gpu", "gpu-80gb")
_FOLDER = SHIPPED / "models" / "suites"


def as_name(value: object) -> str:
    """A `Path` drops its ./, and would then pass for something shipped."""
    is_bare = isinstance(value, Path) and not str(value).startswith(("/", "~", "."))
    return f"./{value}" if is_bare else str(value)


def _as_list(value: object) -> object:
    values = [value] if isinstance(value, str | Path) else value
    return [as_name(each) for each in values] if isinstance(values, list | tuple) else values


def _folded(value: Any) -> object:
    if isinstance(value, list):
        return list(dict.fromkeys(map(_folded, value)))
    return value.strip().casefold() if isinstance(value, str) else value


Names = Annotated[list[str], Field(min_length=1), BeforeValidator(_as_list)]
Words = Annotated[Names, BeforeValidator(lambda value: _folded(_as_list(value)))]
Moves = Annotated[Literal["free", "guided"], BeforeValidator(_folded)]


class Choices(Strict):
    """What can be set for all games or for one. None leaves it to the next level down."""

    decks: Names | None = None
    models: Names | None = None
    judges: Names | None = None
    strategies: Words | None = None
    languages: Words | None = None
    knowledge: str | None = None
    rounds: Annotated[int, Field(ge=1, le=MAX_ROUNDS)] | None = None
    secrets: Annotated[int, Field(ge=1, le=1000)] | None = None
    seed: int | None = None
    max_turns: Annotated[int, Field(ge=1, le=1000)] | None = None
    moves: Moves | None = None
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    max_tokens: Annotated[int, Field(ge=1)] | None = None
    thinking: bool | None = None


class Overall(Choices):
    """The top of a suite file, or the flags."""

    games: Words | None = None
    engine: Annotated[str, BeforeValidator(_folded)] | None = None
    batch_invariant: bool | None = None
    waves: bool | None = None
    timeout: Annotated[float, Field(gt=0)] | None = None


class Suite(Strict):
    name: str
    overall: Overall
    sections: dict[str, Choices]  # by game


def refuse_namesakes(choices: Choices, folder: Path) -> None:
    """Refuse a name that could mean both something shipped and the user's own, in `folder`."""
    for name in choices.decks or ():
        refuse_namesake(name, folder)
    for _, name in (
        split_label(each, folder) for each in [*(choices.models or ()), *(choices.judges or ())]
    ):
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
    text, vision = (suite.sections[game].judges or [] for game in (GUESS_ARENA, GUESS_WHO))
    return text[0], vision


def load_suite(name: str) -> Suite:
    path = _FOLDER / f"{name}.toml" if name in shipped_suites() else Path(name).expanduser()
    if not path.is_file():
        raise UserError(
            f"No suite at {name!r}. Give a TOML file, a run's folder, or one of: "
            f"{', '.join(shipped_suites())}."
        )
    data = read_toml(path)
    sections = {
        game: _beside(path, validate(Choices, data.pop(game), f"{path} [{game}]"))
        for game in GAMES
        if game in data
    }
    overall = _beside(path, validate(Overall, data, path))
    return Suite(name=path.stem, overall=overall, sections=sections)


def _beside(suite: Path, choices: Any) -> Any:
    """Paths in a suite are relative to its file. The current folder plays no part."""
    folder = suite.parent
    refuse_namesakes(choices, folder)

    def path(name: str) -> str:
        return os.path.abspath(folder / os.path.expanduser(name))  # noqa: PTH100, PTH111

    def model(whole: str) -> str:
        label, name = split_label(whole, folder)
        if name.casefold() in shipped_cards() or name == "self" or name.startswith(BASELINE):
            return whole
        found = path(name) if os.path.lexists(name) else beside(folder, name)
        return f"{label}={found}" if label else found

    paths = {
        "decks": [name if name in shipped_decks() else path(name) for name in choices.decks or ()],
        "models": list(map(model, choices.models or ())),
        "judges": list(map(model, choices.judges or ())),
        "knowledge": choices.knowledge and path(choices.knowledge),
    }
    return choices.model_copy(update={key: value for key, value in paths.items() if value})
