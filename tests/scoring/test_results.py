from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from bench.errors import UserError
from bench.records import INVALID, ModelFacts
from bench.scoring.results import score
from tests.made_up import ARENA, TWENTY, WHO, game, played_run, run_of, turn


def plays(model, rounds=6, table=WHO, outcome="solved", turns=5, first=1):
    deals = [(number, seat) for number in range(first, rounds + 1) for seat in range(8)]
    return [game(model, *deal, outcome, turns, table) for deal in deals]


def table_of(games, **fields):
    (table,) = score(run_of(games, **fields)).tables
    return table


def column(table, name):
    return {row.model: getattr(row, name) for row in table.rows}


RUN = played_run((WHO, ARENA, ARENA._replace(strategy="cot"), ARENA._replace(deck="law"), TWENTY))


@settings(derandomize=True, max_examples=5, deadline=None)
@given(st.randoms(use_true_random=True))
def test_the_order_of_the_records_changes_nothing(chance):
    games = list(RUN.games())
    chance.shuffle(games)
    assert score(replace(RUN, games=lambda: iter(games))) == score(RUN)


def test_no_games_make_no_tables():
    assert score(run_of([])).tables == ()


def test_free_and_guided_moves_never_share_a_table():
    games = plays("a") + plays("b", table=WHO._replace(moves="guided"))
    assert [len(table.rows) for table in score(run_of(games)).tables] == [1, 1]


def test_models_are_compared_only_on_the_deals_that_they_share():
    table = table_of(plays("a") + plays("a", 8, outcome="wrong_guess", first=7) + plays("b")[:-1])
    assert column(table, "games") == {"a": 47, "b": 47}
    assert column(table, "score") == {"a": 1, "b": 1}
    assert "17 of a" in table.notes[0]


def test_models_with_no_deal_in_common_are_shown_but_not_compared():
    table = table_of(plays("a") + plays("b", 12, first=7))
    assert column(table, "games") == {"a": 48, "b": 48}
    assert column(table, "rank") == {"a": None, "b": None}
    assert (table.head_to_head, table.differences) == ((), ())
    assert "share no deal" in table.notes[0]


def test_a_baseline_comes_last_shrinks_nothing_and_meets_nobody():
    table = table_of(plays("baseline/perfect", 5) + plays("a", 20, turns=10) + plays("b", 20))
    assert [(row.model, row.games, row.rank) for row in table.rows] == [
        ("b", 160, "1"),
        ("a", 160, "2"),
        ("baseline/perfect", 40, None),
    ]
    assert [(each.model, each.other) for each in table.head_to_head] == [("a", "b")]
    assert table.rows[-1].rating is None


def test_baselines_alone_make_a_table():
    blind = [
        game("baseline/blind", 1 + n // 8, n % 8, "wrong_guess" if n else "solved", 1, ARENA)
        for n in range(30)
    ]
    (row,) = table_of(blind).rows
    assert (row.score, row.paper.paper_score) == approx((1 / 30, 0.6701), abs=5e-5)


def test_under_five_rounds_there_are_no_intervals_or_ranks_and_a_note_says_why():
    table = table_of(plays("a", 4) + plays("b", 4))
    assert {(row.interval, row.rank) for row in table.rows} == {(None, None)}
    assert "need 5 rounds" in table.notes[0]


def test_temperature_zero_has_intervals_until_the_deck_is_dealt_again():
    run = run_of(plays("a", 6, TWENTY), temperature=0)
    assert "temperature 0" in score(run).tables[0].notes[0]
    assert score(run).tables[0].rows[0].interval is None
    five_a_round = {key: replace(plan, secrets=5) for key, plan in run.tables.items()}
    assert score(replace(run, tables=five_a_round)).tables[0].rows[0].interval is not None


@pytest.mark.parametrize(("judged", "rank"), [(19, "1"), (18, None)])
def test_over_five_percent_of_moves_unjudged_takes_the_ranks_away(judged, rank):
    table = table_of(plays("a", turns=[turn(INVALID, decided_by="nobody"), *[turn()] * judged]))
    assert table.rows[0].rank == rank
    assert table.rows[0].score == approx(5 / (judged + 1))


@pytest.mark.parametrize(("table", "rank"), [(WHO, None), (TWENTY, "1")])
def test_judging_oneself_is_marked_and_costs_the_rank_only_in_guess_who(table, rank):
    (row,) = table_of(plays("a", table=table), judges=("self",)).rows
    assert (row.self_judged, row.rank) == (True, rank)


def test_a_judge_is_known_by_its_weights_and_its_relatives_by_their_family():
    models = {
        "referee": ModelFacts("big", "qwen"),
        "same": ModelFacts("big", "qwen"),
        "cousin": ModelFacts("small", "qwen"),
        "stranger": ModelFacts("other", ""),
    }
    games = plays("same") + plays("cousin") + plays("stranger")
    table = table_of(games, judges=("referee",), models=models)
    assert column(table, "self_judged") == {"same": True, "cousin": False, "stranger": False}
    assert column(table, "judges_family") == {"same": False, "cousin": True, "stranger": False}
    assert column(table, "rank") == {"same": None, "cousin": "1-2", "stranger": "1-2"}


def test_players_who_referee_each_other_are_not_self_judged():
    table = table_of(plays("a") + plays("b"), judges=("a", "b"))
    assert column(table, "self_judged") == {"a": False, "b": False}


def test_the_average_over_decks_weighs_them_alike_and_needs_all_of_them():
    law = ARENA._replace(deck="law")
    games = plays("a", 5, ARENA) + plays("a", 10, law, turns=12) + plays("b", 5, ARENA)
    (average,) = score(run_of(games)).averages
    assert [(row.model, row.score) for row in average.rows] == [("a", 0.75)]
    assert average.left_out == ("b",)


def test_a_gain_is_over_the_same_models_basic_play_on_the_same_deals():
    games = plays("a", 6, ARENA, turns=12) + plays("a", 9, ARENA, "wrong_guess", first=7)
    games += plays("a", 6, ARENA._replace(strategy="cot"), turns=8)
    (gain,) = score(run_of(games)).gains
    assert (gain.games, gain.basic, gain.score, gain.gain) == (48, 0.5, 0.75, 0.25)


def test_gains_are_averaged_over_decks():
    games = []
    for table, turns in ((ARENA, 6), (ARENA._replace(deck="law"), 12)):
        games += plays("a", 5, table, turns=12)
        games += plays("a", 5, table._replace(strategy="knowledge"), turns=turns)
    gains = {gain.key.deck: gain.gain for gain in score(run_of(games)).gains}
    assert gains == {"finance": 0.5, "law": 0, "*": 0.25}


def test_a_breakdown_shows_the_region_where_a_model_gives_up():
    run = run_of(plays("a", 15, TWENTY, turns=7))
    things = run.decks[TWENTY.deck]
    games = [
        replace(each, outcome="gave_up") if things[each.secret].traits["region"] == "Asia" else each
        for each in run.games()
    ]
    (breakdown,) = score(run_of(games), ["Region"]).breakdowns
    assert [
        (row.group, row.games, row.success, row.turns, row.gave_up) for row in breakdown.rows
    ] == [
        ("Africa", 32, 1, 7, 0),
        ("Americas", 32, 1, 7, 0),
        ("Asia", 28, 0, None, 1),
        ("Europe", 28, 1, 7, 0),
    ]


def test_languages_are_set_side_by_side():
    hindi = TWENTY._replace(language="hindi")
    results = score(run_of(plays("a", table=TWENTY) + plays("a", table=hindi, outcome="gave_up")))
    (breakdown,) = [each for each in results.breakdowns if each.by == "language"]
    assert [(row.group, row.score) for row in breakdown.rows] == [("english", 1), ("hindi", 0)]


def test_an_unknown_trait_is_refused_with_the_choices():
    with pytest.raises(UserError, match=r"'colour'.*glasses, language, region"):
        score(RUN, ["colour"])
