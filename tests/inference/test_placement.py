from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from bench.inference.placement.gpus import Gpu
from bench.inference.placement.plan import ASLEEP, GIB, OVERHEAD, Need, place


def cards(count, size):
    return [Gpu("card", int((size - 0.5) * GIB), size * GIB)] * count


def need(name, gib, heads=32):
    return Need(name, int(gib * GIB), GIB // 2, heads)


PANEL = [need("a", 15), need("b", 9), need("c", 7)]


def test_a_7b_player_and_three_referees_share_one_24_gb_card_in_waves():
    plan = place(cards(1, 24), PANEL, [need("7b", 15.5)])
    assert plan.in_waves and not plan.refusals
    assert plan.places["7b"].wave not in {plan.places[name].wave for name in "abc"}


def test_judges_stay_and_players_take_turns_on_one_80_gb_card():
    plan = place(cards(1, 80), PANEL, [need("p", 16), need("q", 18)])
    assert (plan.in_waves, plan.shifts) == (False, [["p"], ["q"]])


def test_eight_cards_split_a_large_player_and_replicate_a_small_one():
    plan = place(cards(8, 80), PANEL, [need("72b", 137), need("7b", 15)])
    assert plan.shifts == [["72b", "7b"]]
    assert (plan.places["72b"].split, plan.places["7b"].split) == (2, 1)
    assert plan.places["7b"].replicas > 1
    assert {card for each in plan.places.values() for card in each.gpus} == set(range(8))


def test_a_refusal_gives_the_numbers_and_what_would_fit():
    reason = place(cards(1, 24), PANEL, [need("32b", 61)]).refusals["32b"]
    assert "61.0 GiB for weights" in reason and "23.5 GiB free" in reason
    assert "up to 17.0 GiB would fit" in reason
    assert not place(cards(1, 24), PANEL, [need("32b", 17)]).refusals


machines = st.lists(
    st.builds(
        lambda size, free: Gpu("card", int(size * GIB * free), size * GIB),
        st.sampled_from([16, 24, 24, 80, 80, 141]),
        st.sampled_from([0.98, 0.98, 0.98, 0.5, 0.01]),
    ),
    min_size=1,
    max_size=8,
)
sizes = st.tuples(st.floats(0.3, 30) | st.floats(30, 200), st.sampled_from([9, 28, 32, 64]))


@settings(max_examples=600)
@given(machines, st.lists(sizes, max_size=4), st.lists(sizes, max_size=10), st.booleans())
def test_no_card_is_over_committed_and_every_model_has_a_place_or_a_reason(gpus, js, ps, waves):
    judges = [need(f"j{n}", *size) for n, size in enumerate(js)]
    players = [need(f"p{n}", *size) for n, size in enumerate(ps)]
    plan = place(gpus, judges, players, waves)
    for model in judges + players:
        assert (model.name in plan.places) != (model.name in plan.refusals)
        if at := plan.places.get(model.name):
            assert (at.memory - OVERHEAD) * at.split >= model.weights + model.cache
            assert model.heads % at.split == 0
            assert len(set(at.gpus)) == at.split * at.replicas
    in_shifts = sorted(name for shift in plan.shifts for name in shift)
    assert in_shifts == sorted(each.name for each in players if each.name in plan.places)
    for shift in plan.shifts or [[]]:
        loaded = [at for name, at in plan.places.items() if name[0] == "j" or name in shift]
        for awake in {at.wave for at in loaded}:
            used = Counter()
            for at in loaded:
                used.update(dict.fromkeys(at.gpus, at.memory if at.wave == awake else ASLEEP))
            assert all(used[card] <= gpus[card].free for card in used)
