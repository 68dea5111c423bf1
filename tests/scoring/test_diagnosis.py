import math
import random
from dataclasses import replace

import pytest
from pytest import approx

from bench.records import INVALID, NO, YES, Vote
from bench.scoring.diagnosis import perfect_standing
from bench.scoring.results import score
from bench.scoring.summary import summarise
from tests.made_up import ARENA, NAMES, TWENTY, WHO, audit, game, run_of, turn

# The secret of round 1, seat 0 is the deck's first card.
FOUL = turn(INVALID, kind="foul", decided_by="code")
UNJUDGED = turn(INVALID, decided_by="nobody")
WRONG = turn(NO, "Guess: Keo", kind="guess", decided_by="code")


def keeps(cards, **fields):
    return turn(question=f"Keep {cards}?", board=NAMES[:cards], **fields)


def flips_secret(cards, **fields):
    return turn(question=f"Lose {cards}?", board=NAMES[1 : cards + 1], **fields)


def asks(questions):
    return [turn(question=f"{number}?") for number in range(questions)]


def diagnosis(*games, **fields):
    return score(run_of(games, **fields)).tables[0].rows[0].diagnosis


def test_halving_gains_a_bit_and_a_guess_is_no_question():
    found = diagnosis(game(outcome="wrong_guess", turns=[keeps(12), keeps(6), WRONG]))
    assert found.bits_per_question == approx(1)


def test_nothing_is_gained_by_flipping_the_secret_or_after_it():
    found = diagnosis(
        game(outcome="wrong_guess", turns=[keeps(12), flips_secret(4), flips_secret(1)])
    )
    assert found.bits_per_question == approx(1 / 3)
    assert found.standing_by_turn == (24, 12, 12, 12)


def test_an_invalid_move_costs_bits_and_an_unjudged_one_does_not():
    found = diagnosis(game(turns=[FOUL, UNJUDGED, keeps(1)]))
    assert found.bits_per_question == approx(math.log2(24) / 2)


def test_text_games_claim_nothing_about_boards():
    found = diagnosis(
        game(table=ARENA, turns=[turn(YES, "a"), turn(NO, "b"), turn(NO, "c"), WRONG])
    )
    assert (found.bits_per_question, found.own_look_disagreed) == (None, None)
    assert found.standing_by_turn == ()
    assert found.yes_share == approx(1 / 3)
    assert found.solved_by_turn == (0, 0, 0, 0, 1)


def test_perfect_play_on_six_cards():
    # Boards of 3 and 3, then of 1, 2, 1 and 2.
    assert perfect_standing(6) == approx((6, 3, 10 / 6, 1))


def test_each_wasted_move_is_counted_once():
    kinds = ("refusal", "refusal", "cut_off", "not_a_question")
    moves = [turn(INVALID, "No.", kind=kind, decided_by="code") for kind in kinds]
    moves += [FOUL, turn(INVALID), UNJUDGED, turn(tokens=30), turn(question="is it  BIG"), keeps(1)]
    found = diagnosis(game(turns=moves))
    assert (found.refused, found.cut_off, found.not_a_question) == (0.2, 0.1, 0.1)
    assert (found.invalid, found.unjudged, found.repeated) == (0.2, 0.1, 0.1)
    assert found.tokens_per_game == 30


def test_an_unreadable_look_is_not_a_disagreement():
    moves = [keeps(12, own_look=YES), keeps(6), flips_secret(1, own_look=NO)]
    assert diagnosis(game(turns=moves)).own_look_disagreed == 0.5


def test_sight_comes_from_the_players_own_audit_of_that_deck():
    def looked(model, right, deck):
        return replace(audit({model: right}, random.Random(0)), role="player", subject=deck)

    audits = (looked("b", 0, WHO.deck), looked("a", 0, "pets"), looked("a", 1, WHO.deck))
    assert diagnosis(game(), audits=audits).sight.accuracy == 1


def test_an_abstention_does_not_split_the_panel():
    def voted(*answers):
        return turn(votes=tuple(Vote(str(n), answer) for n, answer in enumerate(answers)))

    moves = [voted(YES, YES, None), voted(YES, NO, YES), voted(YES, None, None)]
    table = score(run_of([game(turns=moves)])).tables[0]
    assert (table.polled, table.split) == (2, 0.5)


@pytest.mark.parametrize(
    ("table", "outcome", "turns", "cause"),
    [
        (WHO, "solved", [keeps(1)], None),
        (WHO, "wrong_guess", [keeps(0)], "flipped_secret"),
        (WHO, "out_of_turns", [flips_secret(9), FOUL, FOUL], "flipped_secret"),
        (WHO, "wrong_guess", [keeps(2), WRONG], "guessed_too_early"),
        (WHO, "out_of_turns", [keeps(23), keeps(22), FOUL], "weak_questions"),
        (WHO, "out_of_turns", [keeps(12)] * 5, "wasted_turns"),
        (WHO, "out_of_turns", [UNJUDGED, UNJUDGED, FOUL], "unjudged"),
        (ARENA, "wrong_guess", [*asks(3), WRONG], "guessed_too_early"),
        (ARENA, "wrong_guess", [*asks(4), WRONG], "guessed_wrong"),
        (ARENA, "wrong_guess", [FOUL, FOUL, WRONG], "wasted_turns"),
        (TWENTY, "out_of_turns", asks(20), "ran_out"),
        (TWENTY, "gave_up", asks(2), "gave_up"),
    ],
)
def test_the_cause_of_a_loss(table, outcome, turns, cause):
    lost = game(table=table, outcome=outcome, turns=turns)
    assert summarise(lost, run_of([lost])).cause == cause


def test_a_full_context_is_a_cause_of_its_own():
    lost = game(outcome="out_of_turns", context_full=True)
    assert summarise(lost, run_of([lost])).cause == "context_full"
