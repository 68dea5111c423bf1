import sqlite3
from importlib.metadata import version
from pathlib import Path

import pytest

import bench
from bench.runs.options import CompareOptions, Options
from tests.commands import command


def test_version():
    assert command("--version").stdout == f"guessbench {version('guessbench')}\n"


@pytest.mark.parametrize(("name", "options"), [("run", Options), ("compare", CompareOptions)])
def test_every_flag_is_in_the_help_and_the_manual_and_a_misspelt_keyword_is_refused(name, options):
    shown, docs = command(name, "--help").stdout, Path(__file__).parents[1] / "docs"
    manual = (docs / "running.md").read_text() + (docs / "comparing.md").read_text()
    for flag in (f"--{each.replace('_', '-')}" for each in options.flags()):
        assert f"{flag} " in shown and flag in manual
    with pytest.raises(bench.UserError, match="Unknown option 'round'"):
        bench.run(round=3)


def test_list_names_what_is_shipped_and_how_far_each_run_is(arena):
    arena(out="runs/whole")
    arena(out="runs/part", rounds=2)
    games = Path("runs/part/games.jsonl")
    games.write_text("".join(games.read_text().splitlines(keepends=True)[:3]))
    Path("runs/broken").mkdir()
    Path("runs/broken/manifest.json").write_text("{")
    everything = " ".join(command("list").stdout.split())
    for text in ("qwen3-vl-8b", "gpu-80gb", "Twenty Questions", "whole 8 of 8", "part 3 of 16"):
        assert text in everything
    assert "broken unreadable" in everything
    assert command("list", "runs", "runs").stdout == command("list", "./runs").stdout
    assert "qwen" not in command("list", "games").stdout
    assert command("list", "modles").returncode == 2


def test_cache_shows_and_clears_its_replies_and_nothing_else(arena, server):
    Path("pinned.toml").write_text(f'source = "{server.model("player")}"\nrevision = "1"')
    assert ": 0 replies" in command("cache").stdout
    arena(model="pinned.toml")
    Path("cache/mine.txt").write_text("kept")
    assert ": 0 replies" not in command("cache").stdout
    assert command("cache", "--clear").returncode == 0
    assert ": 0 replies" in command("cache").stdout and Path("cache/mine.txt").exists()


def test_another_database_is_not_cleared():
    with sqlite3.connect("forum.db") as db:
        db.executescript("CREATE TABLE replies (text); INSERT INTO replies VALUES ('hello')")
    assert command("cache", "--clear", "--cache=forum.db").returncode == 2
    assert db.execute("SELECT text FROM replies").fetchall() == [("hello",)]
