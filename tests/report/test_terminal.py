import json
import random
import subprocess
import sys
from pathlib import Path

import pytest
from rich.cells import cell_len

from bench.errors import UserError
from bench.records import NO, YES, Audit, Vote
from bench.report.audit import audit_json, print_audit
from bench.report.replay import print_game_list, print_replay
from bench.report.results import print_results
from bench.scoring.results import score
from tests.made_up import ARENA, NAMES, TWENTY, WHO, audit, game, plan_of, played_run, run_of, turn

LONG = "some-organisation/Vision-235B-A22B-FP8"


def test_a_full_report_fits_eighty_columns_and_cuts_nothing(screen):
    tables = (WHO, ARENA, ARENA._replace(strategy="cot"), ARENA._replace(deck="law"), TWENTY)
    results = score(played_run(tables, {LONG: 0.9, "通义千问": 0.7, "c": 0.5}), ["region"])
    print_results(results, ["region"], full=True)
    text = screen()
    assert max(map(cell_len, text.splitlines())) <= 80
    assert text.count(LONG) == text.count(LONG[:5])
    for row in (row for table in results.tables for row in table.rows):
        lines = [line for line in text.splitlines() if row.model in line]
        assert any("{:.3f}-{:.3f}".format(*row.interval) in line for line in lines)


def test_a_name_wider_than_the_terminal_is_printed_whole(screen):
    print_results(score(run_of([game("x" * 100)])))
    assert "x" * 100 in screen()


def test_a_run_ends_with_the_answer_and_the_leaderboards_and_a_report_adds_the_rest(screen):
    results = score(played_run((ARENA, ARENA._replace(strategy="cot"), ARENA._replace(deck="law"))))
    print_results(results)
    brief = screen()
    print_results(results, full=True)
    full = screen()
    assert brief.startswith("These games cannot tell strong from") and "rounds would" in brief
    assert brief.index("Overall") < brief.index("GuessArena: law")
    assert full.startswith(brief[: brief.index("GuessArena:")])
    rest = ("all decks", "gain from cot", "Judge check", "panel in play", "Head to head")
    for more in (*rest, "Paired differences", "Wasted moves", "Why games were lost"):
        assert more in full
        assert more not in brief


def test_what_is_missing_is_said(screen):
    print_results(score(run_of([])))
    assert "No game has finished" in screen()
    print_results(score(run_of([game()])), full=True)
    text = screen()
    assert "need 5 rounds" in text
    assert "judges were not checked" in text


def test_an_unknown_breakdown_is_refused_before_anything_is_printed(screen):
    with pytest.raises(UserError, match="glasses, language"):
        print_results(score(run_of([game()])), ["region"], full=True)
    assert screen() == ""


def test_names_and_replies_cannot_command_the_terminal_or_forge_a_line(screen):
    hostile = "[red]x\x1b[2J\nSolved"
    played = game(
        hostile, turns=[turn(question=hostile, reasoning=hostile, votes=(Vote(hostile, NO),))]
    )
    print_results(score(run_of([played])), full=True)
    print_replay(played, plan_of(played.table).rules)
    print_game_list([played])
    text = screen()
    assert "\x1b" not in text
    assert "[red]x\ufffd[2J Solved" in text


def test_a_replay_shows_the_votes_the_flips_and_the_fatal_turn(screen):
    votes = (Vote("ann", YES, {YES: 0.9}), Vote("bob", None))
    moves = [
        turn(question="Hat?", votes=votes, board=NAMES[:3]),
        turn(board=NAMES[1:2], own_look=NO),
    ]
    print_replay(game(outcome="wrong_guess", turns=moves), plan_of(WHO).rules)
    first, second = screen().split(" 2. ")
    assert "ann: Yes 90%; bob: abstained" in first
    assert "Flipped the secret" not in first
    assert "Flips Bana, Biri. 1 standing." in second
    assert "Flipped the secret: its own look at Bana said No." in second
    assert "Wrong guess after 2 turns, with Beo left standing." in second


@pytest.mark.parametrize("model", ["a", LONG])
def test_the_list_of_games_is_bounded_and_says_how_many_more_there_are(screen, model):
    games = [game(model, number) for number in range(100, 0, -1)]
    print_game_list(iter(games))
    text = screen()
    assert [each.round for each in games if each.id in text] == list(range(40, 0, -1))
    assert "60 more" in text
    assert text.count(f" {model}") >= 40
    assert max(map(len, text.splitlines())) <= 80


def test_an_audit_shows_every_judge_the_panel_and_their_mistakes(screen):
    checked = audit({"sharp": 1, "dull": 0, "duller": 0}, random.Random(0), items=20)
    print_audit(checked)
    rows = [line.split() for line in screen().splitlines()]
    assert ["sharp", "100%", "84-100%", "1.00", "20", "0"] in rows
    assert ["panel", "0%", "0-16%", "-1.00", "20", "0"] in rows
    assert ["dull", "duller", "100%", "1.00", "20"] in rows
    assert ["dull", "Yes", "0", "10"] in rows
    judges = json.loads(audit_json(checked))["judges"]
    assert [(j["model"], j["items"], j["accuracy"], j["kappa"]) for j in judges] == [
        ("dull", 20, 0, -1),
        ("duller", 20, 0, -1),
        ("sharp", 20, 1, 1),
    ]


def test_an_empty_audit_prints(screen):
    print_audit(Audit("judge", "nothing", ()))
    assert "0 questions" in screen()


def test_reporting_imports_nothing_heavy():
    code = "import sys, bench.report.page, bench.report.results; print(*sys.modules)"
    root = Path(__file__).parents[2]
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True, cwd=root).split()
    assert not {"torch", "scipy"} & set(loaded)
