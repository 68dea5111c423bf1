"""Documents cut into units by tokens, and the passages around those closest to the topic."""

import heapq
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bench.decks.names import words
from bench.making.documents.embedder import Vectors
from bench.making.documents.reading import Document
from bench.progress import progress

UNIT_TOKENS = 126  # all that the embedder reads, beside its two special tokens
SHORTLIST = 8  # units embedded for each passage, so that the cost does not grow with the pages

_WINDOW = 8 * UNIT_TOKENS  # characters that are tokenised to find the end of one unit
_BREAKS = (re.compile(r"[.!?]\s|[。！？।]"), re.compile(r"\s"))
_MIN_LETTERS = 0.65  # below this share, a unit is a table of contents or a listing


@dataclass(frozen=True)
class Unit:
    source: str
    text: str

    @cached_property
    def spaced(self) -> str:
        return spaced(self.text)

    @property
    def is_prose(self) -> bool:
        letters = len(self.spaced) - self.spaced.count(" ")
        return letters >= _MIN_LETTERS * len(self.text)


Passage = tuple[Unit, ...]  # a retrieved unit between its neighbours


def spaced(text: str) -> str:
    """Each word between spaces, so that `in` and `count` find whole words only."""
    return f" {' '.join(words(text))} "


def cut(documents: Sequence[Document], token_ends: Callable[[str], list[int]]) -> list[list[Unit]]:
    """Each document's units. Text that is repeated, such as a copied file's, is kept once."""
    seen: set[str] = set()
    cuts = []
    for document in documents:
        units = []
        for page in document.pages:
            for text in _pieces(page.text, token_ends):
                if text not in seen:
                    seen.add(text)
                    units.append(Unit(page.source, text))
        if units:
            cuts.append(units)
    return cuts


def retrieve(
    documents: Sequence[Sequence[Unit]],
    topic: str,
    count: int,
    embed: Callable[[Sequence[str]], Vectors],
) -> list[Passage]:
    """Divide the documents into `count` stretches, and take from each what is nearest the topic."""
    (aim,) = embed([topic])
    trigrams = set(re.findall("(?=(...))", spaced(topic)))
    prose = [[unit for unit in units if unit.is_prose] or units for units in documents]
    parts, passages = stretches(prose, count), []
    with progress("Retrieving passages", len(parts)) as advance:
        for units in parts:
            shared = [sum(trigram in unit.spaced for trigram in trigrams) for unit in units]
            places = heapq.nlargest(SHORTLIST, range(len(units)), key=shared.__getitem__)
            best = places[int(np.argmax(embed([units[at].text for at in places]) @ aim))]
            start = max(0, min(best - 1, len(units) - 3))
            passages.append(tuple(units[start : start + 3]))
            advance()
    return passages


def stretches(documents: Sequence[Sequence[Unit]], count: int) -> list[Sequence[Unit]]:
    """Up to `count` runs of units that cover them all. A short document still gets its own."""
    if len(documents) > count:
        documents = [[unit for units in documents for unit in units]]
    shares = [1] * len(documents)
    for _ in range(count - len(documents)):
        longest = max(range(len(documents)), key=lambda at: len(documents[at]) / shares[at])
        shares[longest] += 1
    parts = [
        units[len(units) * part // share : len(units) * (part + 1) // share]
        for units, share in zip(documents, shares, strict=True)
        for part in range(share)
    ]
    return [part for part in parts if part]


def _pieces(text: str, token_ends: Callable[[str], list[int]]) -> Iterator[str]:
    start = 0
    while window := text[start : start + _WINDOW]:
        ends = token_ends(window)
        size = ends[UNIT_TOKENS - 1] if len(ends) > UNIT_TOKENS else len(window)
        if start + size < len(text):
            breaks = ([m.end() for m in mark.finditer(window, size // 2, size)] for mark in _BREAKS)
            size = next((places[-1] for places in breaks if places), max(size, 1))
        if piece := window[:size].strip():
            yield piece
        start += size
