from pytest import approx

from bench.records import INVALID, NO, YES, Audit, Item, Vote
from bench.scoring.audit import beats_a_coin, figures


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


def test_beating_a_coin_takes_thirty_one_of_forty_eight():
    passed = beats_a_coin(audit_of((31, YES, YES), (17, NO, YES)), "a")
    assert passed == (True, "31 of 48 right (65%, 95% interval 50-77%)")
    assert not beats_a_coin(audit_of((30, YES, YES), (18, NO, YES)), "a")[0]


def test_abstentions_are_misses_and_other_truths_do_not_help():
    passed, words = beats_a_coin(
        audit_of((20, YES, YES), (20, NO, None), (99, INVALID, INVALID)), "a"
    )
    assert not passed
    assert words.startswith("20 of 40 right")


def test_an_empty_audit_passes_nobody():
    assert not beats_a_coin(audit_of(), "a")[0]
    assert figures(audit_of()).baseline_accuracy is None
