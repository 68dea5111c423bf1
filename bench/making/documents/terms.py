"""From the terms that a model proposed to the ones that go on cards."""

import itertools
import random
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

import numpy as np

from bench.decks.names import loose, unaccented
from bench.making.documents.embedder import Vectors
from bench.making.documents.units import Unit, spaced
from bench.terminal import printable

MAX_WORDS, MAX_LENGTH = 5, 60
COMMON = 0.03  # a term in a larger share of the units is an umbrella, such as "system"

Member = TypeVar("Member")


def distinct(proposed: Iterable[str]) -> list[str]:
    """Each well-formed term once, in its first spelling, those proposed most often first."""
    tidied = (" ".join(term.split()).strip("\"'`*“”‘’,;:。 ").rstrip(".") for term in proposed)
    spellings: dict[str, str] = {}
    votes = Counter(spellings.setdefault(unaccented(t), t) for t in tidied if _well_formed(t))
    return [term for term, _ in votes.most_common()]


def evidence(term: str, retrieved: Sequence[Unit], everything: Sequence[Unit]) -> list[Unit]:
    """The two units that say most about the term, and none if the documents do not contain it."""
    phrase = spaced(term)
    for units in (retrieved, everything):
        if found := [unit for unit in units if phrase in unit.spaced]:
            return sorted(found, key=lambda unit: -unit.spaced.count(phrase))[:2]
    return []


def merge(terms: Sequence[str], vectors: Mapping[str, Vectors], above: float) -> list[str]:
    """The terms without those that mean, or are spelt, nearly the same as an earlier one."""
    kept: dict[str, str] = {}
    for term in terms:
        if all(vectors[term] @ vectors[other] <= above for other in kept.values()):
            kept.setdefault(loose(term).removesuffix("s"), term)
    return list(kept.values())


def specific(terms: Sequence[str], topic: str, units: Sequence[Unit], needed: int) -> list[str]:
    """The terms without umbrellas, which fit nearly any question, as far as they can be spared."""

    def breadth(phrase: str) -> float:
        in_units = sum(phrase in unit.spaced for unit in units) / len(units)
        return 1.0 if phrase in spaced(topic) else in_units

    breadths = {term: breadth(spaced(term)) for term in terms}
    spare = sorted(terms, key=breadths.__getitem__)[needed:]
    return [term for term in terms if breadths[term] <= COMMON or term not in spare]


def categorise(
    terms: Sequence[str], vectors: Mapping[str, Vectors], count: int, seed: int
) -> dict[str, list[str]]:
    """Group the terms by spectral clustering. A category is named after its most central term."""
    from sklearn.cluster import SpectralClustering  # slow to import

    points = np.array([vectors[term] for term in terms])
    labels = np.arange(len(terms))
    if len(terms) > count:
        clustering = SpectralClustering(count, affinity="precomputed", random_state=seed % 2**32)
        with warnings.catch_warnings(action="ignore"):
            labels = clustering.fit_predict((1 + points @ points.T) / 2)
    categories = {}
    for label in dict.fromkeys(labels):
        (members,) = np.nonzero(labels == label)
        central = members[np.argmax(points[members] @ points[members].mean(axis=0))]
        categories[terms[central]] = [terms[member] for member in members]
    return categories


def sample_evenly(
    categories: Mapping[str, Sequence[Member]], count: int, seed: int
) -> dict[str, list[Member]]:
    """Deal from each shuffled category in turn, passing over any that has run out."""
    dice = random.Random(f"terms {seed}")
    piles = [
        [(name, member) for member in dice.sample(members, len(members))]
        for name, members in dice.sample(list(categories.items()), len(categories))
    ]
    dealt = filter(None, itertools.chain(*itertools.zip_longest(*piles)))
    sample: dict[str, list[Member]] = {}
    for name, member in itertools.islice(dealt, count):
        sample.setdefault(name, []).append(member)
    return sample


def _well_formed(term: str) -> bool:
    # A comma or a question mark in a name would make its guess read as a list or a question.
    return (
        1 < len(term) <= MAX_LENGTH
        and len(term.split()) <= MAX_WORDS
        and printable(term) == term
        and any(character.isalpha() for character in term)
        and not set(term) & set(',;?"<>{}[]|，、？')
    )
