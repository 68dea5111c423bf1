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
_PLAIN_PATTERNS = (
    *("question", "give_up", "refusal", "foul", "alternatives", "comparison"),
    *("confirmation", "no_move", "after_name", "reason", "no_name", "three_things"),
)
_NOTHING = "(?!)"
_MAX_LEAD_INS = 8  # a declaration is looked for again after each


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
    secret: str | list[str] = _NOTHING
    declaration: str | list[str] = _NOTHING
    confirmation: str | list[str] = _NOTHING
    no_move: str | list[str] = _NOTHING
    after_name: str | list[str] = _NOTHING
    reason: str | list[str] = _NOTHING
    hedge: str | list[str] = _NOTHING
    no_name: str | list[str] = _NOTHING
    three_things: str | list[str] = _NOTHING
    condition: str | list[str] = _NOTHING

    def forms(self, key: str) -> list[str]:
        """The key's patterns, with `secret` put in."""
        secret = _any_of(_listed(self.secret))
        return [form.replace("<secret>", secret) for form in _listed(getattr(self, key))]


class LanguageFile(Strict):
    answers: dict[str, str]
    spellings: dict[str, list[str]]
    guess: str
    guided_question: str
    guided_guess: str
    plurals: list[Annotated[list[str], Field(min_length=2, max_length=2)]] = []
    has_articles: bool = False
    patterns: _Patterns
    prompts: dict[str, str]


@dataclass(frozen=True, eq=False)
class Language:
    name: str
    file: LanguageFile
    spellings: tuple[tuple[str, str], ...]
    plurals: tuple[tuple[str, str], ...]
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
    lead_in: re.Pattern[str]
    declaration: re.Pattern[str]
    confirmation: re.Pattern[str]
    no_move: re.Pattern[str]
    after_name: re.Pattern[str]
    reason: re.Pattern[str]
    hedge: re.Pattern[str]
    no_name: re.Pattern[str]
    condition: re.Pattern[str]
    three_things: re.Pattern[str]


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
    files = [file] if name == ENGLISH else [file, _read(ENGLISH)]
    both = [each.patterns for each in files]

    def joined(key: str) -> str:
        return _any_of([form for each in both for form in each.forms(key)])

    def either(key: str, form: str = "{}") -> re.Pattern[str]:
        before, after = form.rsplit("{}", 1)
        return compile_(before + joined(key) + after, re.IGNORECASE)

    label = r"{}[\s*_#\d\"]*[:：][\s*_]*"
    lead_ins = rf"(?:{joined('lead_in')}\W++){{0,{_MAX_LEAD_INS}}}"
    return Language(
        name=name,
        file=file,
        spellings=tuple((said, word) for word, all_ in file.spellings.items() for said in all_),
        plurals=tuple((one, many) for each in files for one, many in each.plurals),
        guess_label=either("guess_label", label),
        question_label=either("question_label", label),
        guesses=tuple(compile_(form, 0) for each in both for form in each.forms("guesses")),
        lead_in=either("lead_in", rf"^(?:{{}}[\s,.:;!、。।…—–-]++){{1,{_MAX_LEAD_INS}}}"),
        declaration=either("declaration", rf"(?:^|(?<=[,.:;!、。।—])) ?{lead_ins}{{}}"),
        condition=either("condition", r"\n{}[^\n]*+"),
        hedge=either("hedge", "^(?:{} ?){1,4}"),
        article=either("article", "^{}"),
        **{key: either(key) for key in _PLAIN_PATTERNS},
    )


def _listed(patterns: str | list[str]) -> list[str]:
    return [patterns] if isinstance(patterns, str) else patterns


def _any_of(patterns: list[str]) -> str:
    return f"(?:{'|'.join(patterns) or _NOTHING})"


@cache
def _read(name: str) -> LanguageFile:
    path = _FOLDER / f"{name}.toml"
    return validate(LanguageFile, read_toml(path), path)
