import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.making.documents.terms import (
    categorise,
    distinct,
    evidence,
    merge,
    sample_evenly,
    specific,
)
from bench.making.documents.units import Unit


def at_angles(**degrees):
    radians = {term: np.radians(angle) for term, angle in degrees.items()}
    return {term: np.array([np.cos(angle), np.sin(angle)]) for term, angle in radians.items()}


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 12), min_size=1, max_size=10), st.integers(2, 60), st.integers(0))
def test_cards_come_evenly_from_the_categories_that_have_any_left(sizes, count, seed):
    categories = {str(c): [f"{c}.{n}" for n in range(size)] for c, size in enumerate(sizes)}
    sample = sample_evenly(categories, count, seed)
    assert len({term for terms in sample.values() for term in terms}) == min(count, sum(sizes))
    most = max(map(len, sample.values()))
    for name, members in categories.items():
        assert set(sample.get(name, [])) <= set(members)
        assert len(sample.get(name, [])) >= min(len(members), most - 1)


def test_the_seed_decides_the_sample():
    categories = {"a": list("abcdefgh"), "b": list("ijklmnop")}
    assert sample_evenly(categories, 6, 1) == sample_evenly(categories, 6, 1)
    assert sample_evenly(categories, 6, 1) != sample_evenly(categories, 6, 2)


def test_terms_are_tidied_and_ranked_and_malformed_ones_dropped():
    proposed = ["slurry", ' "Anode" ', "anode.", "...", "12", "a, b", "x" * 99, "C++", "a\x1b[2J"]
    assert distinct(proposed) == ["Anode", "slurry", "C++"]


def test_evidence_prefers_retrieved_units_and_an_invented_term_has_none():
    near, far = Unit("p1", "The anode."), Unit("p9", "Anode, anode and binder.")
    assert evidence("Anode", [near], [far, near]) == [near]
    assert evidence("binder", [near], [far, near]) == [far]
    assert evidence("flux capacitor", [near], [far, near]) == []


def test_near_duplicates_merge_into_the_earlier_term():
    vectors = at_angles(cell=0, battery=10, anode=90, anodes=180)
    assert merge(list(vectors), vectors, above=0.9) == ["cell", "anode"]


def test_umbrella_terms_are_dropped_while_enough_others_remain():
    units = [Unit("", "the system")] * 90 + [Unit("", "a user")] * 9 + [Unit("", "cron on Linux")]
    terms = ["system", "user", "Linux", "cron"]
    assert specific(terms, "Linux servers", units, needed=1) == ["cron"]
    assert specific(terms, "Linux servers", units, needed=2) == ["user", "cron"]


def test_clustering_groups_close_terms_under_the_central_one():
    vectors = at_angles(a=0, x=120, b=10, y=130, c=20, z=140)
    assert categorise(list(vectors), vectors, 2, seed=0) == {"b": list("abc"), "y": list("xyz")}
    assert len(categorise(list(vectors), vectors, 10, seed=0)) == 6
