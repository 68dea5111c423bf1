import itertools
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.decks.board import portrait
from bench.errors import UserError
from bench.games.baselines import blind, perfect
from bench.games.catalogue import GAMES
from bench.games.table import deal
from bench.languages.language import load_language
from tests.scripted import CLASSIC, deck_of, judge_who, play, scripted

GAME = "guess-who"
CARDS = {portrait(card): card for card in CLASSIC.cards}
GLASSES = "Is this person wearing glasses?"


def sees(request):
    question = re.search(r".*\?", request.prompt)[0]
    return "Yes" if CLASSIC.facts[question].get(CARDS[request.picture]) else "No"


def hunt(said, eyes=sees, referee=sees, secret="Nadia", **settings):
    player = scripted("player", said, eyes)
    outcome, turns = play(GAME, CLASSIC, secret, player, scripted("j", verdict=referee), **settings)
    return outcome, turns, player.engine.requests


def test_the_decks_own_questions_find_every_card():
    for card in CLASSIC.cards:
        outcome, turns, _ = hunt(list(CLASSIC.facts), secret=card.name, turns=8)
        assert (outcome, turns[-1].board) == ("solved", (card.name,))


def test_the_players_own_looks_flip_the_cards_and_not_the_known_traits():
    def mistaken(request):
        return "Yes" if CARDS[request.picture].name in ("Omar", "Hugo") else "No"

    _, [turn], _ = hunt([GLASSES], eyes=mistaken)
    assert (turn.answer, turn.own_look, set(turn.board)) == ("Yes", "No", {"Omar", "Hugo"})


def test_flipping_every_card_is_a_wrong_guess():
    outcome, [turn], _ = hunt([GLASSES], eyes="No", referee="Yes", turns=12)
    assert (outcome, turn.board) == ("wrong_guess", ())


def test_an_unreadable_look_keeps_the_card():
    outcome, [turn], _ = hunt([GLASSES], eyes=lambda r: None if GLASSES in r.prompt else "Yes")
    assert (outcome, len(turn.board)) == ("out_of_turns", 24)


def test_a_player_whose_looks_stay_unreadable_is_stopped_with_that_cause():
    with pytest.raises(UserError, match="looks at the cards cannot be read"):
        hunt([GLASSES], eyes=lambda _: None)


def test_a_look_that_goes_on_after_its_word_is_read():
    _, [turn], _ = hunt([GLASSES, "Yes they do."], eyes=None)
    assert (turn.own_look, len(turn.board)) == ("Yes", 24)


def test_an_invalid_question_costs_a_turn_and_no_looks():
    outcome, turns, requests = hunt(
        ["Is the name a long one?"], referee=judge_who(fair="No"), turns=12
    )
    assert (outcome, len(turns), len(requests)) == ("out_of_turns", 12, 12)


def test_code_decides_a_named_guess():
    outcome, [turn], _ = hunt(["Is this person Nadia?"], turns=12)
    assert (outcome, turn.decided_by) == ("solved", "code")
    assert hunt(["Is this person Nadia?"], secret="Omar")[0] == "wrong_guess"


def test_place_on_the_board_is_a_foul():
    assert hunt(["Is this person in the top row?"])[1][0].kind == "foul"


def test_guided_moves_offer_only_questions_not_yet_asked():
    _, _, requests = hunt([GLASSES, "Is this person smiling?"], turns=2, moves="guided")
    first, second = (request for request in requests if hasattr(request, "pattern"))
    assert all(re.fullmatch(first.pattern, question) for question in CLASSIC.facts)
    assert not re.fullmatch(second.pattern, GLASSES)
    assert first.picture != second.picture


def test_the_question_limit_grows_with_the_deck():
    assert [GAMES[GAME].max_turns(cards) for cards in (8, 24, 48, 96)] == [8, 12, 14, 16]


@given(st.integers(2, 60), st.integers(1, 9), st.integers())
def test_each_pass_deals_every_card_once(cards, secrets, seed):
    deck = deck_of(*map(str, range(cards)))
    rounds = deal(deck, seed, secrets)
    for _ in range(2):
        one_pass = list(itertools.islice(rounds, -(-cards // secrets)))
        assert sorted(int(c.name) for each in one_pass for c in each.secrets) == list(range(cards))
        assert all(set(each.order) == set(deck.cards) for each in one_pass)
        assert len({each.seed for each in one_pass}) == len(one_pass)


@given(st.integers(2, 96))
def test_the_perfect_baseline_never_needs_more_than_par_and_the_blind_one_solves_one(cards):
    deck = deck_of(*map(str, range(cards)))
    table = GAMES[GAME].table(deck, load_language("english"), max_turns=12)
    round_ = next(deal(deck, 0, 8))
    for secret in deck.cards:
        outcome, turns = perfect(table, round_, secret)
        assert outcome == "solved" and 2 ** (len(turns) - 1) < cards
    assert [blind(table, round_, secret)[0] for secret in deck.cards].count("solved") == 1
