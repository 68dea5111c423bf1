import itertools
import math
from collections import Counter

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from bench.decks.deck import Card, Deck
from bench.errors import UserError
from bench.making.checking import equal_traits, questions_needed
from bench.making.portraits.plan import plan_people, questions_for

seeded = settings(derandomize=True, max_examples=25, deadline=None)
sizes, seeds = st.integers(8, 96), st.integers(0, 2**31 - 1)


def planned_deck(count, seed):
    people = plan_people(count, seed)
    cards = tuple(Card(person.name, traits=person.look.traits) for person in people)
    return Deck("planned", "portraits", cards, questions=questions_for(people))


@seeded
@given(sizes, seeds)
@example(8, 0)
@example(96, 0)
def test_the_questions_find_any_card_in_about_log2_n(count, seed):
    deck = planned_deck(count, seed)
    assert len({card.name for card in deck.cards}) == count
    assert equal_traits(deck) == []
    assert questions_needed(deck) <= math.ceil(math.log2(count)) + 1


@seeded
@given(sizes, seeds)
def test_glasses_beards_and_smiles_each_halve_the_deck(count, seed):
    looks = [person.look for person in plan_people(count, seed)]
    for trait in ("glasses", "beard", "smile"):
        assert abs(sum(getattr(look, trait) for look in looks) - count / 2) <= 1


@seeded
@given(st.integers(8, 32), seeds)
def test_up_to_32_cards_differ_in_traits_that_small_models_see(count, seed):
    looks = [person.look for person in plan_people(count, seed)]
    assert len({(x.glasses, x.beard, x.smile, x.hat, x.hair) for x in looks}) == count


@seeded
@given(sizes, seeds)
def test_hair_under_a_hat_is_not_recorded(count, seed):
    for card in planned_deck(count, seed).cards:
        assert ("hair" in card.traits) == ("long_hair" in card.traits) == (not card.traits["hat"])


def test_the_seed_decides_the_plan():
    assert plan_people(24, 1) == plan_people(24, 1)
    for one, other in itertools.combinations(range(4), 2):
        assert plan_people(24, one) != plan_people(24, other)


def test_people_vary_in_skin_and_age():
    people = plan_people(25, 0)
    assert sorted(Counter(person.skin for person in people).values()) == [5] * 5
    assert max(person.age for person in people) - min(person.age for person in people) >= 30


@pytest.mark.parametrize("count", [-1, 7, 97, 10**9])
def test_a_size_that_guess_who_cannot_play_is_refused(count):
    with pytest.raises(UserError, match="8 to 96 cards"):
        plan_people(count, 0)
