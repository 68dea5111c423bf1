from dataclasses import replace

import pytest
from pytest import approx

from bench.records import NO, YES, Audit, Item, Vote
from bench.scoring.audit import figures
from bench.scoring.standards import shortfall


def audit_of(*tallies):
    """Each tally is a number of items, their truth, and the answer of each judge."""
    items = [
        Item("card", "?", truth, said[0], tuple(Vote("ab"[n], word) for n, word in enumerate(said)))
        for times, truth, *said in tallies
        for _ in range(times)
    ]
    return Audit("judge", "deck", tuple(items))


def test_accuracy_kappa_and_confusion_of_the_textbook_table():
    found = figures(audit_of((20, YES, YES), (5, YES, NO), (10, NO, YES), (15, NO, NO)))
    (judge,) = found.judges
    assert (judge.items, judge.accuracy, judge.kappa) == (50, 0.7, approx(0.4))
    assert judge.confusion == {YES: {YES: 20, NO: 5}, NO: {YES: 10, NO: 15}}
    assert found.panel is None


def test_a_judge_with_one_word_matches_the_baseline_and_has_no_skill():
    found = figures(audit_of((9, NO, NO), (1, YES, NO)))
    assert (found.baseline_word, found.baseline_accuracy) == (NO, 0.9)
    assert (found.judges[0].accuracy, found.judges[0].kappa) == (0.9, 0)


def test_kappa_is_missing_where_it_is_undefined():
    assert figures(audit_of((5, YES, YES))).judges[0].kappa is None


def test_judges_are_compared_only_where_both_answered():
    found = figures(audit_of((3, YES, YES, YES), (1, NO, NO, YES), (4, NO, NO, None)))
    assert (found.agreements[0].items, found.agreements[0].agreement) == (4, 0.75)
    assert found.split == 0.25
    assert (found.judges[1].accuracy, found.judges[1].abstained) == (3 / 8, 4)
    assert found.panel.accuracy == 1


def test_the_surest_miss_comes_first():
    items = [Item(str(p), "?", YES, NO, (Vote("a", NO, {NO: p}),)) for p in (0.6, 0.99, 0.8)]
    misses = figures(Audit("judge", "deck", tuple(items))).worst_misses
    assert [miss.secret for miss in misses] == ["0.99", "0.8", "0.6"]


def test_a_judge_needs_eighty_percent_and_an_abstention_is_a_miss():
    assert shortfall(audit_of((96, YES, YES), (24, NO, YES)), "a") is None
    failed = shortfall(audit_of((95, YES, YES), (25, NO, None)), "a")
    assert failed == "it got 95 of 120 right (79%, 95% interval 71-85%), and needs 80%"


def test_a_second_false_win_fails_and_a_missed_synonym_does_not():
    def check(wins):
        audit = audit_of((20, YES, NO), (wins, NO, YES), (40 - wins, NO, NO))
        return shortfall(replace(audit, step="same"), "a")

    assert (check(1), check(2)) == (None, "it gave the win to 2 of 40 wrong guesses")


@pytest.mark.parametrize(
    ("passed", "stopped", "fails"), [(24, 24, False), (30, 23, True), (23, 30, True)]
)
def test_fairness_needs_eighty_percent_of_each_kind(passed, stopped, fails):
    tallies = (passed, YES, YES), (30 - passed, YES, NO), (stopped, NO, NO), (30 - stopped, NO, YES)
    assert bool(shortfall(replace(audit_of(*tallies), step="fair"), "a")) == fails


def test_an_empty_audit_has_no_baseline():
    assert figures(audit_of()).baseline_accuracy is None
