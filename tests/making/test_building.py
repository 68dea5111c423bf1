from dataclasses import replace

import pytest

from bench.errors import UserError
from bench.inference.dispatch.requests import Said
from bench.making.documents import building
from bench.making.documents.building import DocumentOptions, documents_deck
from bench.making.documents.embedder import Embedder

RECIPE = DocumentOptions("battery manufacturing", 4, 2, 4, 0.35, 0.9, 0.85, 0)
MODEL = "unused@http://127.0.0.1/v1"
NOTES = {
    "cells.md": "Battery manufacturing starts with the electrolyte. Two electrolytes are common. "
    "Each lithium cell is sealed while the staff eat a banana.",
    "packs.txt": "质量检查之后，电池组送到仓库。The charging voltage is logged there.",
}
PROPOSED = {
    "banana": ["electrolyte", "electrolytes", "lithium cell", "banana", "battery manufacturing"],
    "仓库": ["电池组", "charging voltage", "flux capacitor", "Electrolyte"],
}


def reply(prompt):
    if "JSON" in prompt:
        return {"terms": next(terms for word, terms in PROPOSED.items() if word in prompt)}
    if "Define" in prompt:
        return Said("A part\nof a battery. It is al", cut_off=True)
    return "Some background."


@pytest.fixture(scope="module")
def embedder():
    return Embedder()


@pytest.fixture
def build(tmp_path, monkeypatch, scripted, embedder):
    def build(script=reply, **changes):
        for name, text in NOTES.items():
            (tmp_path / name).write_text(text)
        monkeypatch.setattr(building, "Embedder", lambda: embedder)
        monkeypatch.setattr(building, "open_models", scripted(script).opened)
        return documents_deck([tmp_path], tmp_path / "deck", replace(RECIPE, **changes), MODEL)

    return build


@pytest.mark.real
def test_invented_off_topic_too_broad_and_duplicate_terms_are_dropped(build, tmp_path):
    deck = build()
    assert {card.name: card.source for card in deck.cards} == {
        "electrolyte": "cells.md",
        "lithium cell": "cells.md",
        "charging voltage": "packs.txt",
        "电池组": "packs.txt",
    }
    assert list(deck.provenance["terms"].values()) == [9, 8, 7, 5, 4, 4]
    assert len({card.traits["category"] for card in deck.cards}) == 2
    assert {card.description for card in deck.cards} == {"A part of a battery."}
    assert deck.knowledge == "Some background.\n\nSome background."
    assert str(tmp_path) not in (tmp_path / "deck" / "deck.toml").read_text()


@pytest.mark.real
def test_too_few_terms_names_the_step_and_its_remedy(build, tmp_path):
    with pytest.raises(UserError, match=r"5 on the topic, for 6 cards\. Lower --min-similarity"):
        build(cards=6)
    assert not (tmp_path / "deck").exists()


@pytest.mark.real
def test_a_model_that_writes_no_json_is_named(build):
    with pytest.raises(UserError, match="scripted wrote no readable list"):
        build(lambda _: "I cannot help with that.")


@pytest.mark.parametrize(
    "change",
    [
        {"topic": " "},
        {"cards": 1},
        {"cards": 33},
        {"categories": 0},
        {"passages": 10**6},
        {"min_similarity": 0.95},
        {"merge_above": float("nan")},
    ],
)
def test_an_impossible_option_is_refused_by_name(change):
    (option,) = change
    with pytest.raises(UserError, match=f"^--{option.replace('_', '-')}"):
        replace(RECIPE, **change)
