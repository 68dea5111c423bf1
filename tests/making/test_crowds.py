import asyncio
import random
from collections import Counter

import pytest

from bench.decks.deck import Card, Deck
from bench.decks.loading import load_deck
from bench.errors import UserError
from bench.making.checking import equal_traits, even_score, fixed_list_of, problems
from bench.making.portraits import crowds
from bench.making.portraits.characters import write_characters
from bench.making.portraits.crowds import plan_crowds
from bench.making.portraits.invented_names import MOST_NAMES, invented_names


def planned_deck(boards, cards, seed):
    plan = plan_crowds(boards, cards, seed)
    cards = tuple(Card(each.name, traits=each.traits, board=each.board) for each in plan.people)
    return Deck("planned", "portraits", cards, questions=plan.questions)


@pytest.mark.parametrize("seed", [*range(1, 8), 2**31 - 1])
def test_reading_the_board_scores_fully_and_a_fixed_list_does_not(seed):
    deck = planned_deck(10, 24, seed)
    assert [len(cards) for cards in deck.boards.values()] == [24] * 10
    assert all(len(known) == 240 for known in deck.facts.values())
    assert even_score(deck) == 1 and fixed_list_of(deck).score <= 0.6


def test_the_shipped_deck_meets_both_bounds():
    deck = load_deck("crowds")
    assert even_score(deck) == 1 and fixed_list_of(deck).score <= 0.6
    assert problems(deck) == [] and deck.credit == load_deck("classic").credit


def test_a_plan_on_which_a_list_does_too_well_gives_way_to_another(monkeypatch):
    assert fixed_list_of(planned_deck(10, 24, 22)).score <= 0.6
    monkeypatch.setattr(crowds, "_TRIES", 1)
    assert fixed_list_of(planned_deck(10, 24, 22)).score > 0.6


@pytest.mark.parametrize("cards", [8, 17, 32, 96])
def test_boards_of_any_size_are_solved_at_par(cards, monkeypatch):
    monkeypatch.setattr(crowds, "_TRIES", 1)
    deck = planned_deck(2, cards, 0)
    assert deck.board_size == cards and equal_traits(deck) == [] and even_score(deck) == 1


def test_what_has_no_question_splits_no_board():
    people = plan_crowds(10, 24, 1).people
    for board in (people[start : start + 24] for start in range(0, 240, 24)):
        for feature in ("skin", "age", "style"):
            assert max(Counter(getattr(each, feature) for each in board).values()) >= 22


def test_no_invented_name_comes_twice():
    assert len(set(invented_names(MOST_NAMES, random.Random(0)))) == MOST_NAMES


@pytest.mark.parametrize(
    ("boards", "cards", "message"),
    [(0, 24, "1 to 53"), (54, 24, "1 to 53"), (14, 96, "1 to 13"), (10, 7, "8 to 96 cards")],
)
def test_a_plan_that_is_too_large_or_small_is_refused(boards, cards, message):
    with pytest.raises(UserError, match=message):
        plan_crowds(boards, cards, 0)


def test_the_image_prompt_has_every_planned_trait_and_the_writer_changes_none(scripted):
    description = "A pilot, in headphones and a bow tie, holding a flower, in a mauve shirt."
    writer = scripted(lambda _: {"name": "Zuri", "description": description})
    words = {"glasses": "glasses", "beard": "beard", "smile": "smiling", "hat": " hat,"}
    words |= {"headphones": "headphones", "bow_tie": "bow tie", "flower": "flower"}
    for role in asyncio.run(write_characters(writer, plan_crowds(10, 24, 1).people, "")):
        traits = role.person.traits
        assert role.name == role.person.name and role.prompt.endswith("A pilot,")
        assert all((word in role.prompt) == traits[trait] for trait, word in words.items())
        assert all(f"{traits[t]} {t}" in role.prompt for t in ("hair", "shirt", "background"))
        assert (f"long {traits['hair']}" in role.prompt) == traits["long_hair"]
