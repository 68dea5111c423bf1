"""Decks of several boards: their files, their deals, and their tables."""

import itertools
import re
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import bench
from bench.decks.deck import Card, Deck
from bench.decks.loading import load_deck, write_deck
from bench.errors import UserError
from bench.games.catalogue import GAMES
from bench.games.dialogue import guided_pattern
from bench.games.table import deal
from bench.languages.language import load_language
from bench.records import games_in
from tests.commands import command, games, rows
from tests.scripted import CLASSIC

BASELINES = ["baseline/perfect", "baseline/blind"]
THIRDS = replace(
    CLASSIC, cards=tuple(replace(c, board="abc"[n % 3]) for n, c in enumerate(CLASSIC.cards))
)


def boards_of(boards, size):
    cards = (Card(f"card {b} {n}", board=str(b)) for b in range(boards) for n in range(size))
    return Deck("deck", "list", tuple(cards))


def toml_deck(*boards):
    entries = (f'[[cards]]\nname = "card {n}"\n{board}\n' for n, board in enumerate(boards))
    Path("own.toml").write_text("".join(entries))
    return load_deck("own.toml")


def test_a_board_is_a_text_or_a_number_and_is_written_back():
    deck = toml_deck("board = 0", 'board = "x"', 'board = "0"', 'board = " x"')
    names = {board: [card.name for card in cards] for board, cards in deck.boards.items()}
    assert names == {"0": ["card 0", "card 2"], "x": ["card 1", "card 3"]}
    write_deck(deck, Path("copy"))
    assert load_deck("copy").hash == deck.hash != toml_deck("", "", "", "").hash


def test_a_board_column_names_boards():
    Path("own.csv").write_text("name,Board,big\ncat,1,no\nyak,2,yes\nant,1,no\nelk,2,yes")
    deck = load_deck("own.csv")
    assert [(card.board, card.traits) for card in deck.cards[:2]] == [
        ("1", {"big": False}),
        ("2", {"big": True}),
    ]


@pytest.mark.parametrize(
    ("boards", "message"),
    [
        (["board = 1", "board = 1", ""], "'card 2' is on none"),
        (["board = 1"] * 2 + ["board = 2"] * 3, "board '2' has 3 cards, and board '1' has 2"),
        (["board = 1", "board = 2"], "each board has 1 card"),
        (["board = true"] * 2, "board"),
        (['board = ""'] * 2, "board"),
    ],
)
def test_boards_that_make_no_sense_are_refused(boards, message):
    with pytest.raises(UserError, match=message):
        toml_deck(*boards)


@given(st.integers(1, 4), st.integers(2, 11), st.integers(1, 12), st.integers(0, 99))
def test_rounds_take_the_boards_in_turn_and_deal_every_card_once_a_pass(
    boards, size, secrets, seed
):
    deck, dealt = boards_of(boards, size), []
    for number, round_ in enumerate(deal(deck, seed, secrets)):
        assert round_.cards == deck.cards[number % boards * size :][:size]
        assert set(round_.secrets) <= set(round_.order) == set(round_.cards)
        dealt += round_.secrets
        assert games_in(number + 1, boards * size, secrets, boards) == len(dealt)
        if len(dealt) >= 2 * boards * size:
            break
    assert set(dealt[: boards * size]) == set(dealt[boards * size :]) == set(deck.cards)


def test_a_move_can_name_only_the_cards_of_its_board():
    deck, english = boards_of(2, 4), load_language("english")
    table = GAMES["guess-arena"].table(deck, english, moves="guided")
    first, second = itertools.islice(deal(deck, 0, 8), 2)
    assert [bool(table.names_on(r.board).named("card 1 2")) for r in (first, second)] == [
        False,
        True,
    ]
    pattern = guided_pattern(table, True, second.board)
    assert re.fullmatch(pattern, "Guess: card 1 2") and not re.fullmatch(pattern, "Guess: card 0 2")


def test_a_table_is_scaled_to_one_board():
    write_deck(THIRDS, Path("thirds"))
    results = bench.run("gpu", deck="thirds", model=BASELINES, secrets=5, rounds=12, out="run")
    [table] = results["tables"]
    assert (table["cards"], table["boards"], table["par"], table["rounds"]) == (8, 3, 3, 12)
    assert table["finished"] and table["perfect_standing"] == [8, 4, 2, 1]
    scores = {model: (row["games"], row["score"]) for model, row in rows(results).items()}
    assert scores == {"baseline/perfect": (48, 1), "baseline/blind": (48, 1 / 8)}
    boards = [{card.name for card in cards} for cards in THIRDS.boards.values()]
    assert all(set(g["board"]) == boards[(g["round"] - 1) % 3] for g in games("run").values())
    assert "12 rounds, 3 boards of 8 cards" in command("report", "run", "--by", "board").stdout
    assert "96 of 96" in command("list", "runs", "run").stdout


def test_a_games_size_limits_are_for_one_board():
    write_deck(boards_of(3, 200), Path("large"))
    options = {"game": "guess-arena", "model": BASELINES, "rounds": 1}
    assert bench.run(deck="large", out="run", **options)["tables"][0]["par"] == 9
    write_deck(boards_of(2, 501), Path("larger"))
    with pytest.raises(UserError, match="has 501 on each board"):
        bench.run(deck="larger", out="other", **options)
