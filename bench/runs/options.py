"""A run's options. The command line, `bench.run`, suites and the manifest all take them from here.

A `Flag` makes a field a flag and a keyword of `bench.run`. A list is named there in the singular.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_origin

from pydantic import BeforeValidator, Field

from bench.errors import unknown
from bench.files import Strict, validate
from bench.records import MARGIN

MAX_ROUNDS = 100_000


@dataclass(frozen=True)
class Flag:
    metavar: str  # empty for a switch
    help: str


def as_name(value: object) -> object:
    """A `Path` drops its ./, and would then pass for something shipped."""
    if not isinstance(value, Path):
        return value
    return str(value) if str(value).startswith(("/", "~", ".")) else f"./{value}"


def _as_list(value: object) -> object:
    values = [value] if isinstance(value, str | Path) else value
    return [as_name(each) for each in values] if isinstance(values, list | tuple) else values


def _folded(value: Any) -> object:
    if isinstance(value, list):
        return list(map(_folded, value))
    return value.strip().casefold() if isinstance(value, str) else value


_Names = Annotated[list[str], BeforeValidator(_as_list)]
_Words = Annotated[list[str], BeforeValidator(lambda value: _folded(_as_list(value)))]
_Path = Annotated[str | None, BeforeValidator(as_name)]
RoundCount = Annotated[int, Field(ge=1, le=MAX_ROUNDS)] | None  # None: whole passes, 10 or more
_UpTo1000 = Annotated[int, Field(ge=1, le=1000)]
_MODEL = "a card, a Hugging Face id, a folder, NAME@URL or a hosted model"


class GameOptions(Strict):
    """What decides one game's tables. A manifest keeps these."""

    models: Annotated[_Names, Flag("[LABEL=]M", f"A player: {_MODEL}.")] = []
    judges: Annotated[_Names, Flag("M|self", "A judge; several vote.")] = []
    decks: Annotated[_Names, Flag("NAME|PATH", "A deck, or a plain list.")] = []
    strategies: Annotated[_Words, Flag("NAME", "basic, cot or knowledge.")] = []
    languages: Annotated[_Names, Flag("NAME|FILE", "For text games. Default: the deck's.")] = []
    rounds: Annotated[RoundCount, Flag("N", "Default: whole passes, 10 or more.")] = None
    secrets: Annotated[_UpTo1000, Flag("N", "Games in a round. Default: 8.")] = 8
    seed: Annotated[int, Flag("N", "Decides deals and sampling. Default: 0.")] = 0
    max_turns: Annotated[_UpTo1000 | None, Flag("N", "Default: the game's own limit.")] = None
    moves: Annotated[
        Literal["free", "guided"],
        BeforeValidator(_folded),
        Flag("free|guided", "Guide small models."),
    ] = "free"
    temperature: Annotated[float, Field(ge=0, le=2), Flag("T", "Of players. Default: 0.7.")] = 0.7
    max_tokens: Annotated[int | None, Field(ge=1), Flag("N", "The budget of one move.")] = None
    thinking: Annotated[bool, Flag("on|off", "Default: off.")] = False

    @property
    def given(self) -> dict[str, Any]:
        """What is set here, and not left to the next level down."""
        return self.model_dump(exclude_unset=True)


class Section(GameOptions):
    """A game's section of a suite."""

    knowledge: Annotated[_Path, Flag("FILE", "Background text.")] = None
    system: Annotated[str, Field(max_length=100_000), Flag("TEXT", "For the players.")] = ""
    rounds_a_game: RoundCount = None  # in place of `rounds`: at least so many over all of its decks


class SuiteOptions(Section):
    """The top of a suite."""

    games: Annotated[_Names, Flag("NAME|FILE", "One of `list games`, or your own.")] = []
    prompts: Annotated[_Path, Flag("FILE", "Changed prompts, as `prompts` prints them.")] = None
    engine: Annotated[
        str | None, BeforeValidator(_folded), Flag("vllm|transformers", "For models we load.")
    ] = None
    waves: Annotated[bool, Flag("", "Take turns even where all would fit.")] = False
    timeout: Annotated[float | None, Field(gt=0), Flag("SECONDS", "Default: 600 a request.")] = None
    batch_invariant: bool = False


class Options(SuiteOptions):
    """What a user asks of one run."""

    out: Annotated[_Path, Flag("DIR", "The run's folder.")] = None
    cache: Annotated[_Path, Flag("FILE", "Where replies are kept.")] = None
    no_cache: Annotated[bool, Flag("", "Neither use nor keep earlier replies.")] = False
    dry_run: Annotated[bool, Flag("", "Print the plan, and stop.")] = False
    skip_judge_check: Annotated[bool, Flag("", "Trust the judges.")] = False
    same_weights: Annotated[bool, Flag("", "Served models are those that played before.")] = False

    @classmethod
    def from_flags(cls, values: Mapping[str, Any]) -> Self:
        given, flags = {}, cls.flags()
        for name, value in values.items():
            if name not in flags:
                raise unknown("option", name, flags)
            key, flag, _ = flags[name]
            if value not in (None, [], ()) and (value or flag.metavar):
                given[key] = value
        return validate(cls, given, "Options")

    @classmethod
    def flags(cls) -> dict[str, tuple[str, Flag, bool]]:
        """By the flag's name: its field, and whether it can be repeated."""
        return {
            key.replace("ies", "y").removesuffix("s") if is_list else key: (key, flag, is_list)
            for key, field in cls.model_fields.items()
            for is_list in [get_origin(field.annotation) is list]
            for flag in field.metadata
            if isinstance(flag, Flag)
        }


class CompareOptions(Options):
    """What a user asks of `compare`, which itself says who plays and how long."""

    models: _Names = []
    rounds: RoundCount = None
    secrets: Annotated[_UpTo1000, Flag("N", "Games in a round. Default: a board, up to 32.")] = 32
    suite: Annotated[_Path, Flag("NAME|FILE", "Games and judges. Default: what fits.")] = None
    margin: Annotated[
        float, Field(gt=0, lt=1), Flag("X", f"A smaller lead does not matter. Default: {MARGIN}.")
    ] = MARGIN
    max_rounds: Annotated[
        int, Field(ge=6, le=MAX_ROUNDS), Flag("N", "For one model. Default: 200.")
    ] = 200
    require: Annotated[
        Literal["better", "not-worse"] | None,
        BeforeValidator(_folded),
        Flag("better|not-worse", "Exit with 3 unless a candidate is shown to be so."),
    ] = None
