import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

from bench.records import INVALID
from bench.scoring import trueskill
from bench.scoring.duels import HeadToHead, duel
from bench.scoring.results import score
from bench.scoring.summary import Finish
from tests.made_up import game, run_of, turn


def solved(turns):
    return Finish("solved", turns, 1, True)


def wrong(turns):
    return Finish("wrong_guess", turns, 1, False)


def stuck(standing, holds_secret=True):
    return Finish("out_of_turns", 12, standing, holds_secret)


@pytest.mark.parametrize(
    ("starter", "second", "result"),
    [
        (solved(5), solved(5), (0, "WIN")),
        (solved(6), solved(5), (1, "WIN")),
        (wrong(5), solved(5), (1, "WRONG_GUESS")),
        (solved(5), wrong(5), (0, "WIN")),
        (solved(5), wrong(4), (0, "WRONG_GUESS")),
        (stuck(2), solved(12), (1, "WIN")),
        (stuck(5), stuck(3), (1, "MAX_TURNS_REACHED")),
        (stuck(3), stuck(5, holds_secret=False), (0, "MAX_TURNS_REACHED")),
        (stuck(3), stuck(3), (None, "MAX_TURNS_REACHED")),
        (stuck(24), stuck(3, holds_secret=False), (None, "MAX_TURNS_REACHED")),
        (stuck(24), Finish("wrong_guess", 1, 0, False), (None, "DRAW")),
        (wrong(2), wrong(9), (None, "DRAW")),
    ],
)
def test_how_a_duel_ends(starter, second, result):
    assert duel(starter, second) == result


finishes = st.one_of(
    st.builds(solved, st.integers(1, 12)),
    st.builds(wrong, st.integers(1, 12)),
    st.builds(stuck, st.integers(2, 24), st.booleans()),
)


@settings(derandomize=True, deadline=None)
@given(finishes)
def test_stalling_never_wins(other):
    assert duel(stuck(24), other).winner != 0
    assert duel(other, stuck(24)).winner != 1


@settings(derandomize=True, deadline=None)
@given(finishes, finishes)
def test_starting_matters_only_when_both_solve_in_as_many_turns(one, other):
    winners = {duel(one, other).winner, {0: 1, 1: 0, None: None}[duel(other, one).winner]}
    assert (len(winners) == 2) == (one == other and one.outcome == "solved")


def test_a_pair_of_secrets_makes_four_mirrored_duels_and_an_odd_seat_none():
    turns = {"a": (3, 6, 1), "b": (5, 3, 9)}
    games = [
        game(model, 1, seat, turns=n) for model in turns for seat, n in enumerate(turns[model])
    ]
    # a's 3 turns meet b's 3, and the starter wins; a's 6 meet b's 5, and lose twice.
    assert score(run_of(games)).tables[0].head_to_head == (
        HeadToHead("a", "b", 1, 0, 3, {"WIN": 4}),
    )


def test_trueskill_gives_the_published_table():
    matches = [(*pair, False) for pair in ("AC", "AC", "AB", "BA", "BC", "CB")]
    rated = trueskill.rate(matches, tau=25 / 300)
    assert rated == approx({"A": 27.950, "B": 24.955, "C": 24.061}, abs=5e-4)


def test_a_draw_pulls_ratings_together_as_numerical_integration_says():
    # Worked from the posterior of the two performances, given that they lie within the margin.
    first = trueskill.rate([("A", "B", False)])
    variance = 7.171**2  # of each player after one win, from TrueSkill's documentation
    lead, spread = first["A"] - first["B"], (2 * variance + 2 * (25 / 6) ** 2) ** 0.5
    drawn = stats.truncnorm((-0.7405 - lead) / spread, (0.7405 - lead) / spread, lead, spread)
    shift = variance / spread**2 * (drawn.mean() - lead)
    for draw in (("A", "B", True), ("B", "A", True)):
        rated = trueskill.rate([("A", "B", False), draw])
        assert rated == approx({"A": first["A"] + shift, "B": first["B"] - shift}, abs=2e-3)


def test_scaling_down_a_mass_of_duels_keeps_the_ratings(monkeypatch):
    meetings = [HeadToHead("a", "b", 15_000, 1_000, 4_000, {})]
    whole = trueskill.ratings(meetings, seed=0)
    monkeypatch.setattr(trueskill, "MAX_DUELS", 2_000)
    assert trueskill.ratings(meetings, seed=0) == approx(whole, abs=0.2)
    assert whole["a"] > whole["b"] + 3


def test_a_refuser_is_rated_below_a_player_that_solves_four_in_ten():
    refusals = [turn(INVALID, "I cannot.", kind="refusal", decided_by="code")] * 12
    games = []
    for number in range(40):
        deal = (number // 8 + 1, number % 8)
        games.append(game("refuser", *deal, "out_of_turns", refusals))
        games.append(game("trier", *deal, "solved" if number % 10 < 4 else "wrong_guess"))
    rating = {row.model: row.rating for row in score(run_of(games)).tables[0].rows}
    assert rating["refuser"] < 25 < rating["trier"]
