"""The life of the servers that we start, with a stand-in for the `vllm` executable."""

import json
import sys
from pathlib import Path

import psutil
import pytest

import bench
from bench.inference.engines import endpoint
from tests.commands import eventually, games, start


@pytest.fixture(autouse=True)
def events(tmp_path, monkeypatch):
    executable, file = tmp_path / "vllm", tmp_path / "events"
    executable.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m tests.fake_vllm "$@"\n')
    executable.chmod(0o755)
    file.touch()
    monkeypatch.setenv("BENCH_VLLM", str(executable))
    monkeypatch.setenv("FAKE_VLLM_EVENTS", str(file))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    monkeypatch.setattr(endpoint, "_LONGEST_PAUSE", 0.2)
    return lambda kind: [
        line.split()[1:] for line in file.read_text().splitlines() if line.split()[0] == kind
    ]


@pytest.fixture
def run(checkpoint):
    def play(*players, **options):
        models = {"model": [checkpoint(name) for name in players], "judge": checkpoint("judge")}
        usual = {"engine": "vllm", "moves": "free", "rounds": 1, "out": "run", "no_cache": True}
        return bench.run(**models | usual | options)

    return play


def running(events):
    alive = [psutil.Process(int(pid)) for _, pid in events("start") if psutil.pid_exists(int(pid))]
    return [process for process in alive if process.status() != psutil.STATUS_ZOMBIE]


@pytest.mark.parametrize("name", ["crashes", "hangs"])
def test_a_server_that_crashes_or_hangs_is_restarted_and_no_game_is_lost(run, events, name):
    run(name, timeout=1.5 if name == "hangs" else 60)
    assert [each for each, _ in events("start")].count(name) == 2
    assert len(games("run")) == 8 and not running(events)


def test_the_manifest_has_the_version_of_a_vllm_in_an_environment_of_its_own(run):
    run("player")
    assert json.loads(Path("run/manifest.json").read_text())["versions"]["vllm"] == "0"


def test_a_repeat_relocates_one_checkpoint_and_keeps_the_others(run, tmp_path, capsys):
    run("ck1", "ck4")
    Path("moved").mkdir()
    (tmp_path / "ck4").rename("moved/ck4")
    with pytest.raises(bench.UserError, match="--model ck4=PATH"):
        bench.run("run", out="again")
    bench.run("run", model="ck4=./moved/ck4", out="again")
    assert games("again") == games("run") and "Differences: none" in capsys.readouterr().err


def test_restarts_are_bounded_and_the_other_players_finish(run, events):
    with pytest.raises(bench.Failure, match=r"doomed.*restarted 3 times"):
        run("doomed", "player", rounds=3)
    assert [name for name, _ in events("start")] == ["judge", *["doomed"] * 4, "player"]
    assert [game["model"] for game in games("run").values()].count("player") == 24


def test_a_player_that_cannot_load_is_reported_with_the_cause_in_its_log(run):
    with pytest.raises(bench.UserError, match="cannot start unloadable: ValueError: No available"):
        run("unloadable", "player")
    assert {game["model"] for game in games("run").values()} == {"player"}
    assert Path("run/report.html").exists()


def test_waves_give_the_same_games_in_swaps_that_follow_turns_and_not_games(run, events):
    options = {"game": ["guess-who", "guess-arena"], "max_turns": 4, "rounds": 40}
    run("player", out="resident", **options)
    assert not events("sleep")
    run("player", out="waves", waves=True, **options)
    assert games("waves") == games("resident")
    assert 8 <= len(events("sleep")) <= 2 * 4 + 2
    assert not events("asked-while-asleep")


def test_no_server_outlives_a_runner_that_is_killed(checkpoint, events):
    process = start("run", "--model", checkpoint("slow"), "--judge", "self", "--engine", "vllm")
    eventually(lambda: running(events))
    process.kill()
    process.communicate()
    eventually(lambda: not running(events), seconds=30)


def test_a_checkpoint_retrained_into_its_folder_never_gets_its_old_results(run, events, tmp_path):
    run("player", no_cache=False)
    starts = len(events("start"))
    run("player", no_cache=False, out="cached")
    assert len(events("start")) == starts

    (tmp_path / "player/model.safetensors").write_text("retrained")
    retrained = {"model": tmp_path / "player", "no_cache": False}
    with pytest.raises(bench.UserError, match="weights of player"):
        run(**retrained)
    run(**retrained, out="new")
    assert [name for name, _ in events("start")[starts:]] == ["player"]
