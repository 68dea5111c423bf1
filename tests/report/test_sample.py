from dataclasses import replace

from bench.report import sample
from bench.report.page import render_page
from bench.scoring.results import score
from tests.made_up import ARENA, WHO, game, played_run, run_of, turn

RUN = played_run((WHO, ARENA))


def test_a_small_run_is_held_whole():
    assert {each.id for each in sample.sample(RUN, score(RUN))} == {each.id for each in RUN.games()}
    assert "A sample of" not in render_page(RUN, score(RUN))


def test_a_large_run_is_sampled_in_whole_duels_and_the_page_says_so(monkeypatch):
    monkeypatch.setattr(sample, "MAX_REPLAYS", 50)
    held = sample.sample(RUN, score(RUN))
    # Two tables of four models leave room for three pairs of secrets in each.
    assert {each.id for each in held} == {g.id for g in RUN.games() if g.round == 1 and g.seat < 6}
    assert "A sample of 48 of the 384 games" in render_page(RUN, score(RUN))


def test_the_order_of_the_records_does_not_change_the_page():
    backwards = replace(RUN, games=lambda: reversed(list(RUN.games())))
    assert render_page(backwards, score(backwards)) == render_page(RUN, score(RUN))


def test_long_reasoning_is_clipped_and_says_so(monkeypatch):
    monkeypatch.setattr(sample, "MAX_REASONING", 10)
    games = [game(turns=[turn(reasoning="x" * 105)] * 2)]
    first, _ = sample.replay_data(run_of(games), games)["games"][0]["turns"]
    assert first["reasoning"].startswith("xxxxx… [100 more characters")
