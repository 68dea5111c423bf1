import math
import statistics

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from bench.scoring.intervals import Evidence, Part, by_round, estimate, minus, wilson
from bench.scoring.ranks import LEADS, standings

STAKES = {
    0.95: 0.5,
    0.6: 0.2,
    0.33: 0.12,
    0.17: 0.07,
    0.08: 0.04,
    0.04: 0.03,
    0.02: 0.02,
    0.01: 0.02,
}
SCORES = st.sampled_from([0, 5 / 12, 5 / 7, 1])


def sample(*rounds, seeds=""):
    """Each round is one value, or a list of its games' values."""
    games = [each if isinstance(each, list) else [each] for each in rounds]
    return [Part(by_round((n, value) for n, values in enumerate(games) for value in values), seeds)]


def wealth(values, mark):
    """Of a bettor who says that values from 0 up are above the mark."""
    return sum(
        share * math.prod(1 + stake * (value / mark - 1) for value in values)
        for stake, share in STAKES.items()
    )


def test_an_interval_ends_where_a_bettor_would_have_won_forty_times_the_stake():
    values = [0.3, 0.4, 0.5, 0.6, 0.7, 0.0, 0.9]
    low, high = estimate(sample(*values)).interval
    assert wealth(values, low) == approx(40)
    assert wealth([1 - value for value in values], 1 - high) == approx(40)


def test_the_games_of_a_round_count_as_one():
    assert estimate(sample(*[[0, 1]] * 9)) == estimate(sample(*[0.5] * 9))


def test_a_short_round_weighs_less():
    assert estimate(sample([1, 0], [1, 0], [1, 0], [1, 0], [1])).value == approx(5 / 9)


def test_decks_weigh_the_same_and_are_separate_evidence_only_with_seeds_of_their_own():
    small, large = [0.1, 0.2, 0.3, 0.4, 0.5], [0.5, 0.6, 0.7, 0.8, 0.9]
    together = sample(*small) + sample(*([x] * 4 for x in large))
    assert estimate(together).interval == approx(estimate(sample(0.3, 0.4, 0.5, 0.6, 0.7)).interval)
    apart = sample(*small) + sample(*([x] * 4 for x in large), seeds="other")
    assert estimate(apart).interval == approx(estimate(sample(*small, *large)).interval)


def test_four_rounds_give_no_interval():
    assert estimate(sample(0.1, 0.2, 0.3, 0.4)).interval is None


def test_perfect_rounds_are_no_surer_than_the_exact_binomial_bound():
    low, high = estimate(sample(*[1] * 10)).interval
    assert 0.6 < low < 0.025 ** (1 / 10) and high == 1


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.lists(SCORES, min_size=1, max_size=8), min_size=5), st.integers(1, 400))
def test_an_interval_holds_its_score_and_is_never_a_point(rounds, times):
    found = estimate(sample(*rounds * times))
    low, high = found.interval
    assert found.value == approx(statistics.fmean(value for each in rounds for value in each))
    assert 0 <= low <= found.value <= high <= 1
    assert high - low > 1e-6


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.tuples(SCORES, SCORES, SCORES), min_size=5, max_size=12), st.integers(1, 12))
def test_an_interval_never_contradicts_the_verdict_or_the_ranks_beside_it(rounds, times):
    samples = {m: sample(*[each[n] for each in rounds] * times) for n, m in enumerate("abc")}
    placed = standings(samples, "abc")
    for gap in placed.differences:
        assert gap.clear == (gap.interval[0] > 0) == (gap.p < 0.05)
        lead = Evidence(minus(samples[gap.model], samples[gap.other]), LEADS, 3)
        assert lead.is_within(0.3) == (max(map(abs, gap.interval)) < 0.3)
        assert not gap.clear or placed.ranks[gap.model][0] < placed.ranks[gap.other][0]


def test_wilsons_interval_is_newcombes():
    assert wilson(81, 263) == approx((0.2553, 0.3662), abs=1e-4)
    assert wilson(0, 20) == approx((0, 0.1611), abs=1e-4)


def test_models_that_cannot_be_told_apart_share_a_range_of_ranks():
    samples = {"a": sample(*[0.9, 0.8] * 9), "b": sample(*[0.8, 0.9] * 9), "c": sample(*[0.1] * 18)}
    assert standings(samples, "abc").ranks == {"a": "1-2", "b": "1-2", "c": "3"}


def test_pairing_finds_a_small_steady_lead_that_the_intervals_hide():
    samples = {"base": sample(*[0, 0.9] * 50), "tuned": sample(*[0.06, 0.96] * 50)}
    placed = standings(samples, samples)
    assert placed.scores["tuned"].interval[0] < placed.scores["base"].value
    assert placed.ranks == {"tuned": "1", "base": "2"}


def test_against_a_base_each_model_is_compared_on_its_own_rounds_and_none_is_ranked():
    samples = {
        "base": sample(*[0.8] * 5, *[0.2] * 5),
        "a": sample(*[0.7] * 5),
        "b": sample(*[0.6] * 10),
    }
    placed = standings(samples, samples, base="base")
    assert {gap.model: gap.difference for gap in placed.differences} == approx(
        {"a": -0.1, "b": 0.1}
    )
    assert not placed.ranks


@pytest.mark.parametrize("pattern", [[0.9, 0.4], [0.55, 0.45]], ids=["a lead", "none"])
def test_the_rounds_that_it_says_are_needed_settle_it(pattern):
    def after(rounds):
        ours = [pattern[number % 2] for number in range(rounds)]
        return standings({"a": sample(*ours), "b": sample(*[0.5] * rounds)}, "ab").differences[0]

    more = after(10).more_rounds
    assert after(10 + more * 2 // 3).more_rounds > 0
    assert after(10 + more + 2).more_rounds == 0
