"""A language from a file of the user's own, or from a manifest."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from bench.errors import UserError
from bench.files import is_toml, read_toml, validate
from bench.languages.language import (
    ENGLISH,
    Language,
    LanguageFile,
    compile_language,
    language_names,
    load_language,
)
from bench.prompts import check_template

_SECONDS_TO_MATCH = 2
_JUDGING = {  # prompts that may be left out, with their variables
    "fair": ("question",),
    "same": ("secret", "description", "guess"),
    "judge": ("secret", "description", "question", "maybe"),
}
_GUIDED = {"guess", "guided_question", "guided_guess"}


def find_language(name: str) -> Language:
    """A shipped one, or a TOML file, which gives it its name."""
    if not is_toml(name):
        return load_language(name.strip().casefold())
    path = Path(name).expanduser()
    return own_language(path.stem.casefold(), validate(LanguageFile, read_toml(path), path), path)


def own_language(name: str, file: LanguageFile, where: object) -> Language:
    english = load_language(ENGLISH).file
    if not (re.fullmatch(r"[^\s./\\]{1,40}", name) and name.isprintable()):
        raise UserError(f"{where}: a language's name, which is its file's, is one short word.")
    for part, needed in (("answers", True), ("prompts", True), ("spellings", False)):
        keys, usual = getattr(file, part).keys(), getattr(english, part if needed else "answers")
        if strays := keys - usual.keys() - (_JUDGING.keys() if part == "prompts" else set()):
            raise UserError(f"{where}: unknown key '{part}.{min(strays)}'. Check its spelling.")
        if needed and (missing := usual.keys() - keys):
            raise UserError(f"{where}: the key '{part}.{min(missing)}' is missing.")
    for key, template in file.prompts.items():
        check_template(
            template, english.prompts.get(key, ""), f"{where}: prompts.{key}", _JUDGING.get(key, ())
        )
    guided = file.model_dump(include=_GUIDED)
    for key, value in (guided | file.patterns.model_dump()).items():
        for pattern in value if isinstance(value, list) else [value]:
            _check_pattern(pattern, key, where)
    shipped = (load_language(each).file.patterns for each in language_names())
    is_tested = file.patterns in shipped
    language = compile_language(name, file, re.compile if is_tested else partial(_Timed, name))  # type: ignore[arg-type]
    if not language.guess_label.search(file.guess):
        raise UserError(f"{where}: patterns.guess_label has to match `guess`, {file.guess!r}.")
    return language


def _check_pattern(pattern: str, key: str, where: object) -> None:
    import regex

    is_guided = key in _GUIDED  # Outlines and `re` read these
    try:
        compiled = (re if is_guided else regex).compile(f"(?:{pattern})")
    except (re.error, regex.error, RecursionError, OverflowError, ValueError) as error:
        raise UserError(f"{where}: {key} is not a valid regular expression: {error}.") from None
    if key == "guesses" and compiled.groups != 1:
        raise UserError(f"{where}: each of guesses needs one group, for the name.")
    if key in ("lead_in", "secret") and compiled.groups:
        raise UserError(f"{where}: {key} can have no group. Write (?:...).")
    if key not in ("lead_in", "article", "guess") and compiled.search(""):
        raise UserError(f"{where}: {key} matches any text. For none, write '(?!)'.")


class _Timed:
    """A pattern that nobody has shown to take linear time. `re` could not be interrupted."""

    def __init__(self, language: str, pattern: str, flags: int) -> None:
        import regex

        self._language, self._pattern = language, regex.compile(pattern, flags)

    def __getattr__(self, method: str) -> Any:
        return partial(self._call, getattr(self._pattern, method))

    def _call(self, method: Any, *arguments: object) -> Any:
        try:
            found = method(*arguments, timeout=_SECONDS_TO_MATCH)
            # An iterator would run out of time outside this block.
            return list(found) if isinstance(found, Iterator) else found
        except TimeoutError:
            raise UserError(
                f"A pattern of the language {self._language} takes over {_SECONDS_TO_MATCH} s on "
                f"a move. Look for a repeat inside a repeat: {self._pattern.pattern[:200]}"
            ) from None
