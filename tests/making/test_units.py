import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.making.documents.reading import Document, Page
from bench.making.documents.units import (
    SHORTLIST,
    UNIT_TOKENS,
    Unit,
    cut,
    retrieve,
    spaced,
    stretches,
)

seeded = settings(derandomize=True, max_examples=50, deadline=None)


def token_ends(text):
    return [token.end() for token in re.finditer(r"\S{1,3}", text)]


def document(text):
    return Document("a.txt", (Page("a.txt", text),))


@seeded
@given(st.integers(1, 900), st.sampled_from([" ", ". ", "。", ""]))
def test_units_keep_all_the_text_and_fit_the_embedder(words, gap):
    text = gap.join(f"w{n}" for n in range(words))
    (units,) = cut([document(text)], token_ends)
    assert "".join(unit.text for unit in units).replace(" ", "") == text.replace(" ", "")
    assert max(len(token_ends(unit.text)) for unit in units) <= UNIT_TOKENS


def test_units_end_with_a_sentence_and_a_copied_file_adds_none():
    text = " ".join(f"Cell {n} is filled and sealed." for n in range(100))
    (units,) = cut([document(text), document(text)], token_ends)
    assert len(units) > 1
    assert all(unit.text.endswith("sealed.") for unit in units)


@seeded
@given(st.lists(st.integers(1, 200), min_size=1, max_size=12), st.integers(1, 30))
def test_stretches_cover_every_unit_once_and_miss_no_document(lengths, count):
    documents = [[(number, at) for at in range(size)] for number, size in enumerate(lengths)]
    parts = stretches(documents, count)
    assert len(parts) == min(count, sum(lengths))
    assert [unit for part in parts for unit in part] == [u for units in documents for u in units]
    if len(lengths) <= count:
        assert all(part[0][0] == part[-1][0] for part in parts)


def test_retrieval_finds_the_topic_all_through_and_embeds_only_a_shortlist():
    units = [Unit(str(n), "batteries" if n % 100 == 40 else "gardening") for n in range(500)]
    units[10] = Unit("contents", "battery . . . . . . . . . . 12")
    embedded = []

    def embed(texts):
        embedded.extend(texts)
        return np.array([["batter" in text, "batter" not in text] for text in texts], dtype=float)

    passages = retrieve([units], "battery", 5, embed)
    assert [middle.source for _, middle, _ in passages] == ["40", "140", "240", "340", "440"]
    assert len(embedded) <= 1 + 5 * SHORTLIST


@pytest.mark.parametrize(
    ("text", "term", "times"),
    [
        ("APT, then apt. Adapt the chapter.", "apt", 2),
        ("Écrit en C++ et en C.", "ecrit en c++", 1),
        ("锂电池包用BMS管理电池", "电池", 2),
        ("锂电池包用BMS管理电池", "bms", 1),
        ("Анодный слой", "анод", 0),
    ],
)
def test_a_term_is_found_as_whole_words_where_the_script_has_words(text, term, times):
    assert spaced(text).count(spaced(term)) == times
