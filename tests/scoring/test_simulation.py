"""Players of known skill, whose games in a round rise and fall together. `-s` shows the figures."""

import random
import statistics

import pytest

from bench.scoring.intervals import by_round
from bench.scoring.ranks import standings

RUNS, SECRETS = 2000, 8
SOLVED_SCORES = (1, 5 / 6, 5 / 7, 5 / 8)


def one_run(chance, players, rounds, skill):
    def luck():
        return chance.betavariate(skill, 1 - skill)  # its mean is `skill`

    games = {player: [] for player in range(players)}
    for number in range(rounds):
        board = luck()  # the same for all players, while each has its own luck with the seed
        for played in games.values():
            solves = (board + luck()) / 2
            played += [
                (number, chance.choice(SOLVED_SCORES) * (chance.random() < solves))
                for _ in range(SECRETS)
            ]
    return {str(player): played for player, played in games.items()}


def per_game_interval_covers(games, truth):
    mean = statistics.fmean(score for _, score in games)
    variance = sum((score - mean) ** 2 for _, score in games) / (len(games) - 1)
    return abs(mean - truth) <= 1.96 * (variance / len(games)) ** 0.5


def simulate(players, rounds, skill):
    chance, truth = random.Random(0), skill * statistics.fmean(SOLVED_SCORES)
    covered = gaps_covered = told_apart = per_game = 0
    for _ in range(RUNS):
        games = one_run(chance, players, rounds, skill)
        placed = standings({player: [by_round(games[player])] for player in games}, games)
        low, high = placed.scores["0"].interval
        covered += low <= truth <= high
        low, high = next(d.interval for d in placed.differences if {d.model, d.other} == {"0", "1"})
        gaps_covered += low <= 0 <= high
        told_apart += set(placed.ranks.values()) != {f"1-{players}"}
        per_game += per_game_interval_covers(games["0"], truth)
    print(
        f"\n{players} players, {rounds} rounds, {skill:.0%} solved: scores covered "
        f"{covered / RUNS:.1%}, differences covered {gaps_covered / RUNS:.1%}, told apart "
        f"{told_apart / RUNS:.1%}, per-game intervals covered {per_game / RUNS:.1%}"
    )
    return [count / RUNS for count in (covered, gaps_covered, told_apart, per_game)]


@pytest.mark.parametrize(
    ("players", "rounds", "skill"), [(2, 5, 0.5), (2, 10, 0.5), (2, 10, 0.75), (4, 10, 0.5)]
)
def test_intervals_cover_the_truth_and_equal_players_are_rarely_told_apart(players, rounds, skill):
    covered, gaps_covered, told_apart, per_game = simulate(players, rounds, skill)
    assert 0.92 <= covered <= 0.98
    assert 0.92 <= gaps_covered <= 0.98
    assert told_apart <= 0.065
    assert per_game < 0.85  # or the games are too independent to show anything


@pytest.mark.parametrize(("rounds", "least"), [(10, 0.85), (30, 0.92)])
def test_near_the_end_of_the_scale_ranks_hold_but_intervals_need_more_rounds(rounds, least):
    covered, _, told_apart, _ = simulate(2, rounds, 0.9)
    assert covered >= least
    assert told_apart <= 0.065
