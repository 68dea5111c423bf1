import math
import statistics

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import special

from bench.scoring import student
from bench.scoring.intervals import by_round, estimate, wilson
from bench.scoring.ranks import holm, standings


def sample(*rounds):
    """Each round is one value, or a list of its games' values."""
    games = [each if isinstance(each, list) else [each] for each in rounds]
    return [by_round((number, value) for number, values in enumerate(games) for value in values)]


@pytest.mark.parametrize("freedom", [1, 2, 3, 4, 9, 30, 1249, 12500])
def test_students_t_is_scipys(freedom):
    assert student.critical(0.05, freedom) == approx(special.stdtrit(freedom, 0.975))
    for t in (0, 0.3, -2.1, 6):
        assert student.tail(t, freedom) == approx(2 * special.stdtr(freedom, -abs(t)), abs=1e-12)


def test_rounds_of_one_size_get_the_textbook_interval_of_their_means():
    found = estimate(sample([0, 0.6], [0.4, 0.4], [0, 1], [1, 0.2], [0.7, 0.7]))
    reach = 2.776445 * statistics.stdev([0.3, 0.4, 0.5, 0.6, 0.7]) / math.sqrt(5)
    assert found.interval == approx((0.5 - reach, 0.5 + reach))


def test_a_short_round_weighs_less():
    found = estimate(sample([1, 0], [1, 0], [1, 0], [1, 0], [1]))
    # Leaving a round out gives 4/7 four times and 1/2 once, whose jackknife error is 2/35.
    assert found.value == approx(5 / 9)
    assert found.interval == approx((5 / 9 - 2.776445 * 2 / 35, 5 / 9 + 2.776445 * 2 / 35))


def test_decks_weigh_the_same_and_a_round_is_left_out_of_all_of_them_at_once():
    small, large = (
        sample(0.1, 0.2, 0.3, 0.4, 0.5),
        sample(*([x] * 4 for x in (0.5, 0.6, 0.7, 0.8, 0.9))),
    )
    assert estimate(small + large).interval == approx(
        estimate(sample(0.3, 0.4, 0.5, 0.6, 0.7)).interval
    )


def test_four_rounds_give_no_interval():
    assert estimate(sample(0.1, 0.2, 0.3, 0.4)).interval is None


@pytest.mark.parametrize(
    ("value", "interval"), [(1, (0.6915, 1)), (0, (0, 0.3085)), (0.1, (0.06915, 0.37765))]
)
def test_ten_equal_rounds_get_the_exact_binomial_bound(value, interval):
    assert estimate(sample(*[value] * 10)).interval == approx(interval, abs=1e-4)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.lists(st.sampled_from([0, 5 / 12, 5 / 7, 1]), min_size=1, max_size=8), min_size=5)
)
def test_an_interval_holds_its_score_and_is_never_a_point(rounds):
    found = estimate(sample(*rounds))
    low, high = found.interval
    assert found.value == approx(statistics.fmean(value for each in rounds for value in each))
    assert 0 <= low <= found.value <= high <= 1
    assert high - low > 1e-6


def test_wilsons_interval_is_newcombes():
    assert wilson(81, 263) == approx((0.2553, 0.3662), abs=1e-4)
    assert wilson(0, 20) == approx((0, 0.1611), abs=1e-4)


def test_holm_multiplies_by_the_tests_left_and_never_steps_down():
    assert holm([0.01, 0.04, 0.03, 0.005]) == approx([0.03, 0.06, 0.06, 0.02])


def test_models_that_cannot_be_told_apart_share_a_range_of_ranks():
    samples = {
        "a": sample(0.9, 0.8, 0.9, 0.8, 0.9, 0.9),
        "b": sample(0.8, 0.9, 0.8, 0.9, 0.8, 0.9),
        "c": sample(0.1, 0.2, 0.1, 0.1, 0.2, 0.1),
    }
    assert standings(samples, "abc").ranks == {"a": "1-2", "b": "1-2", "c": "3"}


def test_pairing_finds_a_small_steady_lead_that_the_intervals_hide():
    samples = {
        "base": sample(0.1, 0.9, 0.3, 0.7, 0.5),
        "tuned": sample(0.14, 0.95, 0.36, 0.75, 0.55),
    }
    placed = standings(samples, samples)
    assert placed.scores["tuned"].interval[0] < placed.scores["base"].value
    assert placed.ranks == {"tuned": "1", "base": "2"}
    assert placed.differences[0].interval == approx((0.04122, 0.05878), abs=1e-5)


@pytest.mark.parametrize(("rounds", "rank"), [(5, "1-2"), (6, "1")])
def test_the_same_lead_in_every_round_is_judged_by_the_sign_test(rounds, rank):
    samples = {"a": sample(*[1] * rounds), "b": sample(*[0.5] * rounds)}
    assert standings(samples, "ab").ranks["a"] == rank


def test_identical_players_are_not_told_apart():
    same = sample(*[n / 20 for n in range(20)])
    assert standings({"a": same, "b": same}, "ab").ranks == {"a": "1-2", "b": "1-2"}
