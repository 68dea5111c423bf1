"""Players of known skill, 2,000 seeded runs for each figure. `-s` shows the figures."""

from itertools import groupby

import numpy as np
import pytest

from bench.scoring.comparison import decide, joined
from bench.scoring.intervals import Evidence, between, estimate, minus
from bench.scoring.race import fewest_rounds
from bench.scoring.ranks import LEADS, standings
from tests.simulated import part, race, whole_boards

RUNS, SECRETS = 2000, 8
SOLVED_SCORES = (1, 5 / 6, 5 / 7, 5 / 8)


def lucky_rounds(chance, players, rounds, skill):
    """A game's chance is half the round's luck, and half the player's own luck in that round."""
    luck = chance.beta(skill, 1 - skill, (1 + players, rounds, 1))
    solved = chance.random((players, rounds, SECRETS)) < (luck[0] + luck[1:]) / 2
    return (solved * chance.choice(SOLVED_SCORES, solved.shape)).mean(axis=2)


def one_loses_whole_rounds(chance, rounds):
    return chance.random(rounds) < 0.9, (chance.random((rounds, SECRETS)) < 0.9).mean(axis=1)


def share_of_runs(title, happens, runs=RUNS):
    chance = np.random.default_rng(0)
    share = np.mean([happens(chance) for _ in range(runs)])
    print(f"\n{title}: {share:.1%}")
    return share


def is_ever_clear(scores, looks):
    for rounds in looks:
        samples = {str(player): [part(each[:rounds])] for player, each in enumerate(scores)}
        if any(gap.clear for gap in standings(samples, samples).differences):
            return True
    return False


EQUALS = {
    "one look": (lambda chance: lucky_rounds(chance, 2, 50, 0.5), [50]),
    "ten looks": (lambda chance: lucky_rounds(chance, 2, 100, 0.5), range(10, 101, 10)),
    "one loses whole rounds": (lambda chance: one_loses_whole_rounds(chance, 100), [10, 30, 100]),
    "four players": (lambda chance: lucky_rounds(chance, 4, 50, 0.5), [50]),
}


@pytest.mark.parametrize("name", EQUALS)
def test_equal_players_rarely_get_a_clear_lead(name):
    draw, looks = EQUALS[name]
    assert share_of_runs(name, lambda chance: is_ever_clear(draw(chance), looks)) <= 0.05


def test_ten_equal_candidates_rarely_get_a_better():
    def any_is_better(chance):
        _, scores, _ = race(lucky_rounds(chance, 11, 50, 0.5)[:, None])
        base, *others = map(joined, scores.values())
        leads = (Evidence(minus(each, base), LEADS, 10) for each in others)
        return any(decide(lead, 0.05) == "better" for lead in leads)

    assert share_of_runs("ten equal candidates", any_is_better) <= 0.05


@pytest.mark.parametrize("skill", [0.5, 0.9, 0.98])
@pytest.mark.parametrize("rounds", [10, 60])
def test_a_scores_interval_holds_near_the_end_of_the_scale_too(skill, rounds):
    def covers(chance):
        low, high = estimate([part(lucky_rounds(chance, 1, rounds, skill)[0])]).interval
        return low <= skill * np.mean(SOLVED_SCORES) <= high

    assert share_of_runs(f"covered at {skill:.0%} solved, {rounds} rounds", covers) >= 0.94


def sweep(chance, leads, rounds=200):
    return [whole_boards(chance, 0.5 + lead, (1, rounds)) for lead in (0, *leads)]


def test_the_winners_estimate_is_not_inflated_though_its_lead_when_picked_is():
    chance, found = np.random.default_rng(0), []
    for _ in range(400):
        outcome, scores, _ = race(sweep(chance, [0.2] * 5))
        gap = minus(joined(scores[outcome.best]), joined(scores["0"]))
        spans = (outcome.fresh, (1, outcome.fresh[0] - 1))
        found.append([estimate(between(gap, *span), LEADS, False).value for span in spans])
    fresh, picked = np.mean(found, axis=0)
    print(f"\na true lead of 0.2 is {picked:.3f} when picked, and is given as {fresh:.3f}")
    assert abs(fresh - 0.2) < 0.005 and picked > 0.21


@pytest.mark.parametrize("apart", [False, True])
def test_no_checkpoint_is_loaded_more_than_twice_or_plays_past_the_limit(apart):
    chance = np.random.default_rng(0)
    for _ in range(150):
        most = int(chance.choice([6, 7, 20, 60, 200]))
        leads = chance.choice([-0.3, -0.05, 0, 0.05, 0.1, 0.3], chance.integers(1, 7))
        cycle = int(chance.choice([n for n in (1, 3, 10) if fewest_rounds(n) <= most]))
        gate = chance.random() < 0.3
        outcome, _, order = race(sweep(chance, leads, most), apart, not_worse=gate, cycle=cycle)
        assert not any(rounds % cycle for rounds in outcome.rounds.values())
        loads = [group for group, _ in groupby(order)]
        assert max(map(loads.count, loads)) <= 2
        assert outcome.rounds["0"] == max(outcome.rounds.values()) <= most
        assert min(outcome.rounds.values()) >= 5 and outcome.is_sound(outcome.rounds)
        if most == 200 and max(leads) == 0.3:
            assert leads[int(outcome.best) - 1] == 0.3


def test_the_gate_not_worse_passes_a_candidate_that_is_worse_but_within_the_margin():
    chance = np.random.default_rng(0)
    for _ in range(20):
        _, scores, _ = race(sweep(chance, [-0.13], 1000), margin=0.2, not_worse=True)
        assert Evidence(minus(joined(scores["1"]), joined(scores["0"])), LEADS).is_above(-0.2)


def test_whenever_a_candidate_is_better_one_that_is_better_is_the_best():
    chance = np.random.default_rng(1)
    for number in range(300):
        leads = chance.choice([0, 0.1, 0.2, 0.25], 4)
        outcome, scores, _ = race(sweep(chance, leads, int(chance.integers(20, 80))), number % 2)
        gaps = {c: minus(joined(scores[c]), joined(scores["0"])) for c in outcome.steps}
        better = [c for c in gaps if decide(Evidence(gaps[c], LEADS, 4), 0.05) == "better"]
        assert outcome.best in (better or [None])
