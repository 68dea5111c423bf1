import itertools
import random
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bench
from bench.decks.deck import Card, Deck
from bench.decks.loading import load_deck, write_deck
from bench.games import fixed_list
from bench.games.baselines import script
from bench.games.catalogue import GAMES
from bench.games.fixed_list import best_fixed_list
from bench.games.table import deal
from bench.languages.language import load_language
from bench.making.checking import fixed_list_of
from tests.commands import rows
from tests.scripted import CLASSIC


def random_deck(boards, size, traits, seed, unknown=0.0):
    dice = random.Random(seed)
    cards = tuple(
        Card(
            f"{board} {n}",
            traits={str(t): dice.random() < 0.4 for t in range(traits) if dice.random() >= unknown},
            board=str(board),
        )
        for board in range(boards)
        for n in range(size)
    )
    return Deck("deck", "list", cards, questions={str(t): f"{t}?" for t in range(traits)})


def by_the_rules(table, questions):
    """The mean score of a list, one game at a time."""
    total = 0
    for cards in table.deck.boards.values():
        for secret in cards:
            standing, turns = cards, 0
            for trait in (question.rstrip("?") for question in questions):
                if len(standing) > 1:
                    turns += 1
                    differs = {True: False, False: True}.get(secret.traits.get(trait), "nothing")
                    standing = [card for card in standing if card.traits.get(trait) != differs]
            turns += len(standing) > 1 or not table.rules.board
            if standing[0] is secret and turns <= table.max_turns:
                total += min(1, table.par / turns)
    return total / len(table.deck.cards)


@settings(max_examples=40)
@given(
    st.sampled_from(["guess-who", "guess-arena"]),
    st.integers(1, 3),
    st.integers(2, 9),
    st.integers(1, 6),
    st.sampled_from([0, 0.2]),
    st.integers(0, 999),
)
def test_no_list_beats_the_one_that_is_found_and_the_script_earns_its_score(
    game, boards, size, turns, unknown, seed
):
    deck = random_deck(boards, size, 5, seed, unknown)
    table = GAMES[game].table(deck, load_language("english"), max_turns=turns)
    found = best_fixed_list(table)
    lists = (each for n in range(6) for each in itertools.permutations(deck.facts, n))
    assert found.score == pytest.approx(max(by_the_rules(table, each) for each in lists))
    rounds = itertools.islice(deal(deck, 0, size), boards)
    played = [script(table, each, secret) for each in rounds for secret in each.secrets]
    scores = [min(1, table.par / len(moves)) * (outcome == "solved") for outcome, moves in played]
    assert sum(scores) / len(scores) == pytest.approx(found.score)


def test_the_work_is_bounded_however_many_questions_there_are(monkeypatch):
    counted, alone = [], fixed_list._Rivals.alone
    monkeypatch.setattr(fixed_list, "_WORK", 10**8)
    monkeypatch.setattr(fixed_list._Rivals, "alone", lambda *a: counted.append(1) or alone(*a))
    table = GAMES["guess-arena"].table(random_deck(2, 300, 200, 0), load_language("english"))
    found = best_fixed_list(table)
    assert len(counted) <= 2 * 10**8 / (600 * 300)
    assert found.score == pytest.approx(by_the_rules(table, found.questions)) and found.score > 0.8


def test_the_script_scores_in_a_run_what_deck_check_says():
    models = ["baseline/perfect", "baseline/script", "baseline/blind"]
    results = bench.run("gpu", game="guess-who", model=models, out="run")
    scores = [rows(results)[model]["score"] for model in models]
    assert scores == pytest.approx([1, fixed_list_of(load_deck("crowds")).score, 1 / 24])


def test_the_script_sits_out_the_tables_that_it_cannot_play():
    write_deck(replace(CLASSIC, questions={}), Path("bare"))
    models = ["baseline/script", "baseline/blind"]
    results = bench.run("gpu", deck=["classic", "bare", "finance"], model=models, out="run")
    played = {table["deck"]: [row["model"] for row in table["rows"]] for table in results["tables"]}
    assert played == {"classic": models, "bare": models[1:], "finance": models[1:]}
    assert all(table["finished"] for table in results["tables"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"deck": "finance", "model": ["baseline/script", "baseline/blind"]}, "no traits with"),
        ({"deck": ["classic", "finance"], "model": "baseline/script"}, "guess-arena on finance"),
        ({"game": "twenty-questions", "model": "baseline/script"}, "lists no cards"),
    ],
)
def test_a_script_with_nothing_to_play_is_refused(options, message):
    with pytest.raises(bench.UserError, match=message):
        bench.run("gpu", out="run", **options)
    assert not Path("run").exists()
