from itertools import pairwise

from bench.report.lead_curve import BOTTOM, TOP, lead_curve
from bench.scoring.comparison import Candidate, Comparison


def candidate(model, step, lead=0.1, interval=(-0.1, 0.3)):
    return Candidate(model, step, 10, difference=lead, interval=interval)


def curve_of(*candidates):
    return lead_curve(Comparison("base", None, candidates, 0.05, 200, 0, True))


def places(curve):
    return {point.candidate.model: point.x for each in curve.series.values() for point in each}


def test_steps_are_placed_by_their_size_whatever_their_order():
    curve = curve_of(*(candidate(f"checkpoint-{n}", n) for n in (1000, 100, 200)))
    assert [point.x for point in curve.series["checkpoint-N"]] == [5, 15, 95]


def test_one_candidate_stands_in_the_middle_with_zero_and_the_margin_in_view():
    curve = curve_of(candidate("checkpoint-5", 5, 0.6, (0.5, 0.7)))
    assert places(curve) == {"checkpoint-5": 50}
    assert TOP < curve.margin[0] < curve.zero < curve.margin[1] < BOTTOM


def test_the_same_step_of_two_trainings_is_side_by_side_in_two_series():
    curve = curve_of(*(candidate(f"{run}/checkpoint-{n}", n) for run in (1, 2) for n in (1, 2)))
    assert [*curve.series] == ["1/checkpoint-N", "2/checkpoint-N"]
    assert [*places(curve).values()] == [4, 94, 6, 96]


def test_a_candidate_with_no_step_stands_apart_and_alone_has_no_curve():
    curve = curve_of(candidate("final", None), candidate("checkpoint-1", 1))
    assert places(curve)["checkpoint-1"] < curve.apart < places(curve)["final"] < 100
    assert curve_of(candidate("final", None)) is None


def test_a_lead_with_no_interval_is_a_point_and_no_lead_is_counted():
    curve = curve_of(candidate("a-1", 1, 0.0, None), candidate("a-2", 2, None, None))
    (point,) = curve.series["a-N"]
    assert (point.y, point.ends, curve.undrawn) == (curve.zero, None, 1)


def test_the_labels_of_sixty_steps_leave_room_for_each_other():
    curve = curve_of(*(candidate(f"checkpoint-{n}", n) for n in range(500, 30_500, 500)))
    assert len(curve.steps) > 3
    assert all(right - left > 15 for (left, _), (right, _) in pairwise(curve.steps))
