from collections import Counter
from dataclasses import replace

from bench.records import BASELINE, END, NO, YES
from bench.report import page_data, sample
from bench.scoring.results import score
from tests.made_up import ARENA, TERMS, WHO, game, played_run, run_of, turn
from tests.report.pages import compared, page_of, tournament, tournament_page

RUN = played_run((WHO, ARENA))


def data_of(run):
    return page_data.replay_data(run, sample.sample(run, score(run)))


def test_a_small_run_is_held_whole():
    assert {each["id"] for each in data_of(RUN)["games"]} == {each.id for each in RUN.games()}
    assert "A sample of" not in page_of(RUN)


def test_a_large_run_gives_its_room_to_the_models_first_deals_and_the_page_says_so():
    held = sample.sample(tournament(), score(tournament())).games
    players = [each for each in tournament().games() if not each.model.startswith(BASELINE)]
    assert 1_450 < len(held) <= 1_500
    assert sum(each.model.startswith(BASELINE) for each in held) < 100
    assert {each.id for each in players if each.round <= 20} < {each.id for each in held}
    assert f"A sample of {len(held):,} of the 3,460 games" in tournament_page()


def test_a_sample_holds_a_cause_however_rare_and_late(monkeypatch):
    monkeypatch.setattr(sample, "MAX_REPLAYS", 12)
    games = [game(round=number, seat=seat) for number in range(1, 9) for seat in range(8)]
    games[-1] = replace(games[-1], outcome="gave_up")
    data = data_of(run_of(games))
    assert Counter(each["outcome"] for each in data["games"]) == {"solved": 10, "gave_up": 1}
    assert {c["outcome"]: c["games"] for c in data["counts"]} == {"solved": 63, "gave_up": 1}


def test_a_replay_has_the_cause_that_only_its_whole_round_shows():
    def played(seat):
        guess = turn(NO if seat else END, "Guess", kind="guess", guess=TERMS[0])
        turns = [turn(NO if seat else YES), guess]
        return game("a", 1, seat, "wrong_guess" if seat else "solved", turns, ARENA)

    run = run_of(map(played, range(30)))
    run = replace(run, tables={ARENA: replace(run.tables[ARENA], secrets=30)})
    outcomes = Counter(each["outcome"] for each in data_of(run)["games"])
    assert outcomes == {"solved": 1, "guessed_ruled_out": 29}


def test_a_game_has_the_list_of_its_own_board():
    run = run_of([game(table=ARENA, secret=TERMS[20])])
    cards = {
        name: replace(card, traits={"board": str(place // 15)})
        for place, (name, card) in enumerate(run.decks[ARENA.deck].items())
    }
    plan = replace(run.tables[ARENA], boards=2)
    data = data_of(replace(run, decks={ARENA.deck: cards}, tables={ARENA: plan}))
    assert data["lists"][data["games"][0]["list"]] == [*TERMS[15:]]


def test_the_page_of_a_comparison_grows_no_faster_than_its_candidates():
    def size(count):
        steps = {f"checkpoint-{n}": (n, 0.8) for n in range(count)}
        return len(page_of(compared(steps, rounds=1, tables=(WHO,))))

    small, middling, large = map(size, (20, 40, 60))
    assert large - middling < 1.1 * (middling - small)


def test_the_order_of_the_records_does_not_change_the_page():
    assert page_of(replace(RUN, games=lambda: reversed(list(RUN.games())))) == page_of(RUN)


def test_long_reasoning_is_clipped_and_says_so(monkeypatch):
    monkeypatch.setattr(page_data, "MAX_REASONING", 10)
    first, _ = data_of(run_of([game(turns=[turn(reasoning="x" * 105)] * 2)]))["games"][0]["turns"]
    assert first["reasoning"].startswith("xxxxx… [100 more characters")
