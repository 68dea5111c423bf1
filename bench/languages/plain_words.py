"""Questions that are fair beyond doubt, so that no judge has to be asked whether they are."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from bench.decks.names import has_only_words, unaccented, words
from bench.files import digest
from bench.languages.language import ENGLISH

_FOLDER = Path(__file__).with_name("plain")
_SHORTEST_STEM = 3
_MOST_WORDS = 40
# A lone letter with nothing after it that it could be the article of.
_LETTER = re.compile(
    r"(?<!\w)(?<!\w')[a-z](?:'(?!\w)|\W*$"
    r"| (?:in|inside|within|at|on|as|and|to|too|also|somewhere)\b)"
)
_PARTICLE = re.compile(r"\bm[iu](?:d[iu]r)?\b|すか|吗")  # a second one offers a choice


@dataclass(frozen=True, eq=False)
class _Vocabulary:
    phrases: frozenset[tuple[str, ...]]
    endings: tuple[str, ...]
    longest: int

    def covers(self, said: tuple[str, ...]) -> bool:
        ends = {0}
        for end in range(1, len(said) + 1):
            starts = ends.intersection(range(end - self.longest, end))
            if any(self._holds(said[start:end]) for start in starts):
                ends.add(end)
        return len(said) in ends

    def _holds(self, phrase: tuple[str, ...]) -> bool:
        *head, last = phrase
        stems = (last.removesuffix(ending) for ending in self.endings if last.endswith(ending))
        return phrase in self.phrases or any(
            (*head, stem) in self.phrases for stem in stems if len(stem) >= _SHORTEST_STEM
        )


@lru_cache(maxsize=16_384)
def is_plain(question: str, language: str) -> bool:
    """Whether it is made of the language's plain words alone: those for kinds and properties.

    They were chosen so that none speaks of names, order or the judge. A trick that needs any other
    word is put to the judge.
    """
    text, said = unaccented(question), tuple(words(question))
    if not 0 < len(said) <= _MOST_WORDS or not has_only_words(question):
        return False
    if _LETTER.search(text) or len(_PARTICLE.findall(text)) > 1:
        return False
    return any(_vocabulary(each).covers(said) for each in {language, ENGLISH})


@cache
def plain_words_hash(language: str) -> str:
    return digest([sorted(_entries(each)) for each in (language, ENGLISH)])


@cache
def _vocabulary(language: str) -> _Vocabulary:
    entries = _entries(language)
    phrases = frozenset(tuple(words(entry)) for entry in entries if not entry.startswith("-"))
    endings = tuple(unaccented(entry[1:]) for entry in entries if entry.startswith("-"))
    return _Vocabulary(phrases, endings, max(map(len, phrases), default=0))


@cache
def _entries(language: str) -> list[str]:
    """A language of the user's own has none."""
    files = [file for file in _FOLDER.iterdir() if file.stem == language]
    lines = (line for file in files for line in file.read_text("utf-8").splitlines())
    return [entry for line in lines if not line.startswith("#") for entry in line.split()]
