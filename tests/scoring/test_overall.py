"""One result over a run's games, and what a round that deals a whole list shows."""

import math
from dataclasses import replace

from pytest import approx

from bench.records import END, INVALID, NO, YES
from bench.report.findings import headline
from bench.scoring.results import score
from tests.made_up import ARENA, TERMS, TWENTY, game, run_of, turn

LAW = ARENA._replace(deck="law")


def plays(model, table, solved, rounds=40):
    """`solved` of each round's 4 games."""
    return [
        game(model, number, seat, "solved" if seat < solved else "out_of_turns", 3, table)
        for number in range(1, rounds + 1)
        for seat in range(4)
    ]


def test_each_game_weighs_the_same_however_many_tables_it_has():
    solved = {"a": (4, 2, 4), "b": (2, 2, 1), "some": (4,)}
    tables = (ARENA, LAW, TWENTY)
    results = score(
        run_of(
            g
            for m in solved
            for t, n in zip(tables, solved[m], strict=False)
            for g in plays(m, t, n)
        )
    )
    found = results.overall
    assert [(row.model, row.score, row.rank) for row in found.rows] == [
        ("a", approx((0.75 + 1) / 2), "1"),
        ("b", approx((0.5 + 0.25) / 2), "2"),
    ]
    assert found.left_out == ("some",)
    assert [each.differences[0].difference for each in found.games.values()] == approx([0.25, 0.75])
    assert headline(results).startswith("a is clearly ahead: +0.50 over b (0.")


def test_models_that_share_no_game_have_no_overall_result():
    results = score(run_of(plays("a", ARENA, 4) + plays("b", TWENTY, 1)))
    assert headline(results).startswith("No model has played every table")


def whole_round(change=lambda each: each):
    """It asks whether the term is one of the first 10, wastes a turn, and guesses the first."""

    def played(seat, secret):
        turns = [turn(YES if seat < 10 else NO), turn(INVALID, "Hm?", decided_by="code")]
        turns += [turn(NO if seat else END, "Guess", kind="guess", guess=TERMS[0])]
        outcome = "wrong_guess" if seat else "solved"
        return change(game("a", 1, seat, outcome, turns, ARENA, secret=secret))

    run = run_of(played(*each) for each in enumerate(TERMS))
    run = replace(run, tables={ARENA: replace(run.tables[ARENA], secrets=32)})
    return score(run).tables[0].rows[0].diagnosis


def test_a_whole_list_shows_the_bits_of_each_question_and_which_guesses_were_ruled_out():
    found = whole_round()
    assert found.bits_per_question == approx((math.log2(3) / 3 + math.log2(1.5) * 2 / 3) / 2)
    assert found.losses == {"guessed_ruled_out": 20, "guessed_too_early": 9}


def test_a_round_whose_games_asked_different_questions_shows_no_bits():
    def ask_otherwise(each):
        first = replace(each.turns[0], question="Is it small?")
        return replace(each, turns=(first, *each.turns[1:])) if each.seat >= 25 else each

    found = whole_round(ask_otherwise)
    assert found.bits_per_question is None
    assert found.losses["guessed_ruled_out"] == 15
