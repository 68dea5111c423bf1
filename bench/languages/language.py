"""A language's prompts, answer words and patterns. `english.toml` explains each key."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated

from pydantic import Field

from bench.errors import unknown
from bench.files import Strict, read_toml, validate

ENGLISH = "english"
_FOLDER = Path(__file__).parent
_PLAIN_PATTERNS = ("question", "give_up", "refusal", "foul", "alternatives", "comparison")
_MAX_LEAD_INS = 8  # a form that starts with the name reads the whole text again after each


class _Patterns(Strict):
    guess_label: str
    question_label: str
    guesses: list[str]
    lead_in: str
    article: str
    question: str
    give_up: str
    refusal: str
    foul: Annotated[list[str], Field(min_length=1)]
    alternatives: str
    comparison: str


class LanguageFile(Strict):
    answers: dict[str, str]
    spellings: dict[str, list[str]]
    guess: str
    guided_question: str
    guided_guess: str
    patterns: _Patterns
    prompts: dict[str, str]


@dataclass(frozen=True, eq=False)
class Language:
    name: str
    file: LanguageFile
    spellings: tuple[tuple[str, str], ...]
    guess_label: re.Pattern[str]
    question_label: re.Pattern[str]
    guesses: tuple[re.Pattern[str], ...]
    article: re.Pattern[str]
    question: re.Pattern[str]
    give_up: re.Pattern[str]
    refusal: re.Pattern[str]
    foul: re.Pattern[str]
    alternatives: re.Pattern[str]
    comparison: re.Pattern[str]


def language_names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.toml"))


@cache
def load_language(name: str) -> Language:
    if name not in language_names():
        raise unknown("language", name, [*language_names(), "or a TOML file"])
    return compile_language(name, _read(name))


def compile_language(
    name: str, file: LanguageFile, compile_: Callable[[str, int], re.Pattern[str]] = re.compile
) -> Language:
    """Models fall back on English in any game, so its patterns are understood in every language."""
    both = [file.patterns] if name == ENGLISH else [file.patterns, _read(ENGLISH).patterns]

    def either(key: str, form: str = "{}") -> re.Pattern[str]:
        found = (getattr(patterns, key) for patterns in both)
        joined = "|".join(each if isinstance(each, str) else "|".join(each) for each in found)
        return compile_(form.format(f"(?:{joined})"), re.IGNORECASE)

    label = r"{}[\s*_#\d]*[:：][\s*_]*"
    return Language(
        name=name,
        file=file,
        spellings=tuple((said, word) for word, all_ in file.spellings.items() for said in all_),
        guess_label=either("guess_label", label),
        question_label=either("question_label", label),
        guesses=tuple(
            compile_(rf"(?:(?:{each.lead_in})\W++){{0,{_MAX_LEAD_INS}}}(?:{form})", 0)
            for each in both
            for form in each.guesses
        ),
        article=either("article", "^{}"),
        **{key: either(key) for key in _PLAIN_PATTERNS},
    )


@cache
def _read(name: str) -> LanguageFile:
    path = _FOLDER / f"{name}.toml"
    return validate(LanguageFile, read_toml(path), path)
