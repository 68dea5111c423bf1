import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from bench.games.catalogue import GAMES
from bench.scoring.scores import PaperScore, game_score, paper_score
from tests.made_up import GUESS_ARENA, GUESS_WHO, TWENTY_QUESTIONS


@pytest.mark.parametrize(
    ("games", "solved_in", "f", "k", "score"),
    [
        (2, [5, 7], 0.9207, 1, 0.9736),
        (30, [1], 0.9768, 1, 0.6701),
        (5, [20] * 4, 0.2384, 0.7480, 0.5955),
    ],
)
def test_the_paper_score_of_thirty_cards(games, solved_in, f, k, score):
    found = paper_score(30, games, solved_in)
    assert (found.F, found.K, found.paper_score) == approx((f, k, score), abs=5e-5)


def test_solving_nothing_earns_a_paper_score_of_zero():
    assert paper_score(30, 8, []) == PaperScore(0, 0, 0, 0)


@pytest.mark.parametrize(
    ("game", "cards", "turns", "score"),
    [
        (GUESS_WHO, 24, 1, 1),
        (GUESS_WHO, 24, 10, 0.5),
        (GUESS_WHO, 32, 10, 0.5),
        (GUESS_WHO, 33, 10, 0.6),
        (GUESS_ARENA, 30, 8, 0.75),
        (TWENTY_QUESTIONS, 200, 20, 1),
    ],
)
def test_a_solved_game_scores_par_over_turns_and_a_lost_one_nothing(game, cards, turns, score):
    par = GAMES[game].par and GAMES[game].par(cards)
    assert game_score(par, True, turns) == score
    assert game_score(par, False, turns) == 0


@settings(derandomize=True, deadline=None)
@given(st.integers(2, 5000), st.integers(1, 5000))
def test_a_slower_solve_never_scores_more_and_always_beats_a_loss(cards, turns):
    fast, slow = (
        game_score(GAMES[GUESS_WHO].par(cards), True, took) for took in (turns, turns + 1)
    )
    assert fast == min(1, math.ceil(math.log2(cards)) / turns)
    assert 0 < slow <= fast
    fast, slow = (paper_score(cards, 1, [took]).paper_score for took in (turns, turns + 1))
    assert 0 < slow <= fast <= 1
