from dataclasses import replace

import pytest
from PIL import Image, ImageEnhance

from bench.decks.deck import Card, Deck
from bench.decks.loading import load_deck
from bench.making.checking import equal_traits, even_score, look_alikes, problems, questions_needed


@pytest.fixture(scope="module")
def classic():
    return load_deck("classic")


def deck_of(traits, questions):
    cards = tuple(Card(f"card {n}", traits=each) for n, each in enumerate(traits))
    return Deck("test", "list", cards, questions=questions)


def test_a_shrunk_darker_copy_is_the_only_look_alike(classic, tmp_path):
    copy = Image.open(classic.cards[3].image).convert("RGB").resize((200, 200))
    ImageEnhance.Brightness(copy).enhance(0.8).save(tmp_path / "copy.jpg", quality=40)
    twin = Card("Twin", tmp_path / "copy.jpg")
    assert look_alikes(replace(classic, cards=(*classic.cards, twin))) == [(classic.cards[3], twin)]
    mislabelled = replace(twin, traits={"glasses": not classic.cards[3].traits["glasses"]})
    assert look_alikes(replace(classic, cards=(*classic.cards, mislabelled)))


def test_twins_are_no_problem_on_different_boards(classic):
    cards = [replace(c, name=c.name + b * 2, board=b) for b in "ab" for c in classic.cards]
    deck = replace(classic, cards=tuple(cards))
    assert look_alikes(deck) == equal_traits(deck) == []


def test_even_questions_score_nothing_for_cards_that_they_cannot_tell_apart():
    # Par is 3 with the guess. Cards 0 and 1 take a question or two, and the others are twins.
    deck = deck_of([{"n": n} for n in "0122"], {"n": "Is it {}?"})
    assert even_score(deck) == 0.5


def test_cards_with_equal_traits_are_named(classic):
    first, second, *rest = classic.cards
    deck = replace(classic, cards=(first, replace(second, traits=first.traits), *rest))
    (problem,) = problems(deck)
    assert f"apart: {first.name} and {second.name}." in problem


def test_an_unknown_trait_tells_no_cards_apart():
    deck = deck_of([{"hat": True}, {"hat": False}, {}], {"hat": "Hat?"})
    hatted, bare, unknown = deck.cards
    assert equal_traits(deck) == [(hatted, unknown), (bare, unknown)]


def test_eight_cards_take_three_even_questions_or_seven_uneven_ones():
    bits = [{str(bit): bool(n >> bit & 1) for bit in range(3)} for n in range(8)]
    assert questions_needed(deck_of(bits, {str(bit): f"Bit {bit}?" for bit in range(3)})) == 3
    assert questions_needed(deck_of([{"n": str(n)} for n in range(8)], {"n": "Is it {}?"})) == 7


def test_traits_that_single_out_one_card_at_a_time_are_a_problem(classic):
    cards = tuple(replace(card, traits={"badge": card.name}) for card in classic.cards)
    (problem,) = problems(replace(classic, cards=cards, questions={"badge": "Is the badge {}?"}))
    assert "up to 23 questions, for par 5" in problem


def test_too_few_portraits_for_guess_who_are_a_problem(classic):
    assert problems(replace(classic, cards=classic.cards[:7])) == [
        "A board takes 8 to 96 cards, not 7."
    ]
