"""What a released version stored opens in this one, with the scores that it had."""

import json
import shutil
from pathlib import Path

import pytest

import bench
from tests.commands import command, games, reported, rows

STORED = Path(__file__).with_name("stored") / "format-1"


def test_a_run_in_format_1_is_reported_and_replayed_and_left_as_it_is():
    shutil.copytree(STORED, "old")
    results = reported("old")
    [row] = rows(results).values()
    assert (row["games"], row["solved"], results["finished"]) == (8, 2, True)
    assert (row["score"], row["paper_score"]) == pytest.approx((0.171429, 0.391713), abs=1e-6)
    for id_, game in games("old").items():
        assert game["secret"] in command("replay", "old", id_).stdout
    for name in ("manifest.json", "games.jsonl", "checks.jsonl"):
        assert Path("old", name).read_bytes() == (STORED / name).read_bytes()


@pytest.mark.parametrize("stored", ["format-2", "format-3"])
def test_a_run_in_a_later_format_is_reported_and_replayed(stored):
    shutil.copytree(STORED.with_name(stored), "old")
    tables = reported("old")["tables"]
    assert [(row["solved"], row["score"]) for t in tables for row in t["rows"]] == [
        (1, 0.1875),
        (0, 0),
    ]
    for id_, game in list(games("old").items())[::3]:
        assert game["secret"] in command("replay", "old", id_).stdout


@pytest.mark.parametrize("stored", ["format-1", "format-2", "format-3"])
def test_an_older_run_is_repeated_but_not_extended(server, stored):
    shutil.copytree(STORED.with_name(stored), "old")
    models = {"model": server.model("player"), "judge": server.model("judge")}
    bench.run("old", out="new", skip_judge_check=True, **models)
    assert len(games("new")) == 8
    assert json.loads(Path("new/manifest.json").read_text())["format"] == 4
    with pytest.raises(bench.UserError, match="`report` opens it"):
        bench.run("old", out="old", **models)


def test_the_released_demonstration_has_the_same_scores(outside_data):
    shutil.copytree(outside_data / "format-1/cpu", "old")
    scores = {model: row["score"] for model, row in rows(reported("old")).items()}
    assert list(scores.values()) == pytest.approx([0.670635, 0.458333, 1, 1 / 24], abs=1e-6)


def test_the_released_demonstration_blames_its_referees_for_their_errors(outside_data):
    shutil.copytree(outside_data / "format-1/cpu", "old")
    [table] = reported("old")["tables"]
    assert sum(row["diagnosis"]["losses"].get("misled", 0) for row in table["rows"]) == 6
    assert all(judge["right"] < judge["items"] for judge in table["in_play"]["judges"])
