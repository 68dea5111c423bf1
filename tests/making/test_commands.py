import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from typer.testing import CliRunner

from bench.cli.deck import app
from bench.decks.loading import load_deck, write_deck
from bench.decks.pictures import read_picture
from bench.errors import UserError


def deck(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_drawn_and_simple_is_the_default_deck(tmp_path):
    printed = deck("portraits", "--drawn", "--simple", "--out", "my $deck")
    *command, folder = shlex.split(printed.splitlines()[-1])
    assert command == ["python", "-m", "bench", "run", "--game", "guess-who", "--deck"]
    made, classic = load_deck(folder), load_deck("classic")
    assert made.hash == classic.hash
    assert "Pablo Stanley" in made.credit
    assert (tmp_path / "my $deck" / "contact-sheet.jpg").read_bytes().startswith(b"\xff\xd8")


def test_drawn_with_default_options_is_crowds():
    deck("portraits", "--drawn", "--out", "mine")
    made, crowds = load_deck("mine"), load_deck("crowds")
    for ours, theirs in zip(made.cards, crowds.cards, strict=True):
        assert (ours.name, ours.board, ours.traits) == (theirs.name, theirs.board, theirs.traits)
        # Not the hash, since another version of Pillow compresses a PNG in another way.
        assert read_picture(ours.image).tobytes() == read_picture(theirs.image).tobytes()
    assert len(list(Path("mine").glob("contact-sheet-*.jpg"))) == 10


def test_too_few_boards_to_stop_a_fixed_list_are_a_problem():
    deck("portraits", "--drawn", "--boards=2", "--cards=8", "--out=mine")
    printed = " ".join(deck("check", "mine").split())
    assert "2 boards of 8 cards" in printed and "Problem: A fixed list of questions" in printed
    assert "Board 2" in deck("show", "mine")


def test_simple_refuses_boards():
    with pytest.raises(UserError, match="--simple makes one board"):
        deck("portraits", "--drawn", "--simple", "--boards=3", "--out=mine")


def test_drawn_refuses_the_options_that_it_would_ignore(tmp_path):
    with pytest.raises(UserError, match="--drawn takes no --theme"):
        deck("portraits", "--drawn", "--theme", "pirates", "--out", tmp_path)


def test_a_missing_extra_says_how_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "diffusers", None)
    with pytest.raises(UserError, match=r"pip install.*\[flux\]"):
        deck("portraits", "--out", tmp_path)


def test_list_names_the_default_deck():
    assert ["classic", "portraits", "24", "1", "Drawn", "portraits"] in map(
        str.split, deck("list").splitlines()
    )


def test_check_passes_the_default_deck():
    printed = " ".join(deck("check", "classic").split())
    assert "Is this person wearing glasses? 12 12 0" in printed
    assert "any card in 5 or fewer." in printed and printed.endswith("No problems found.")
    assert "baseline/script plays, scores 1.000" in printed


def test_check_names_terms_that_only_punctuation_tells_apart(tmp_path):
    (tmp_path / "terms.txt").write_text("re-sign\nresign\nC\nC++\n")
    assert "apart: re-sign and resign." in deck("check", tmp_path / "terms.txt")


def test_show_prints_names_as_text(tmp_path):
    (tmp_path / "terms.txt").write_text("[bold]x[/bold]\n\x1b[2Jy\n")
    printed = deck("show", tmp_path / "terms.txt")
    assert "[bold]x[/bold]" in printed
    assert "\x1b" not in printed


def test_commands_that_use_no_model_load_no_torch():
    modules = "bench.cli.deck, bench.making.showing, bench.making.importing"
    code = f"import sys, {modules}; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_check_with_a_judge_names_a_card_whose_trait_is_wrong(tmp_path, server):
    classic = load_deck("classic")
    cards = tuple(
        replace(card, traits=card.traits | {"glasses": False}) if card.name == "Nadia" else card
        for card in classic.cards
    )
    write_deck(replace(classic, cards=cards), tmp_path / "planted")
    printed = " ".join(deck("check", "planted", "--judge", server.model("judge")).split())
    assert "confirm 159 of 160 facts" in printed
    assert "wearing glasses? No Yes Nadia" in printed
