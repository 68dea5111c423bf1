"""A run knows what was planned, and what of that was played."""

import json
import signal
from pathlib import Path

import pytest
from aiohttp import web

import bench
from bench.inference.placement.gpus import Gpu
from tests.commands import command, eventually, games, reported, rows, start
from tests.scripted import sensible


def keep_only(folder, wanted):
    kept = [game for game in games(folder).values() if wanted(game)]
    Path(folder, "games.jsonl").write_text("".join(json.dumps(game) + "\n" for game in kept))
    return len(kept)


def test_an_interrupted_run_says_so_everywhere_and_scores_only_its_first_rounds(arena):
    truth = rows(arena(rounds=2, out="short"))["player"]["score"]
    arena(rounds=24)
    count = keep_only("run", lambda game: game["round"] <= 2 or game["outcome"] == "solved")
    results, said = reported("run"), f"{count} of 192 played"
    [table] = results["tables"]
    assert (results["finished"], table["played"], table["planned"]) == (False, count, 192)
    row = rows(results)["player"]
    assert (row["games"], row["score"], row["rank"], row["interval"]) == (16, truth, None, None)
    assert said in table["notes"][0] and said in Path("run/report.html").read_text()
    for format_ in ("table", "markdown"):
        assert said in command("report", "run", "--format", format_).stdout
    csv = command("report", "run", "--format=csv")
    assert csv.stdout.splitlines()[1].endswith(f",{count},192") and said in csv.stderr
    assert arena(rounds=24)["finished"]


@pytest.mark.parametrize("kept", [lambda game: game["seat"], lambda game: False])
def test_a_run_with_no_whole_round_has_no_score(arena, kept):
    arena(rounds=6)
    count = keep_only("run", kept)
    assert not rows(reported("run"))
    assert f"{count} of 48 played" in command("report", "run").stdout


def test_a_server_that_fails_on_long_games_gives_its_player_no_lead(arena, server, quick_retries):
    def answer(asked):
        is_long = asked.model == "rival" and len(asked.texts) > 13
        asked.body["model"] = "player"
        return web.Response(status=400) if is_long else sensible(asked)

    server.answer = answer
    with pytest.raises(bench.Failure, match="unplayed"):
        arena(model=[server.model("player"), server.model("rival")], rounds=30)
    [table] = reported("run")["tables"]
    assert not table["differences"] and not any(row["rank"] for row in table["rows"])
    assert table["progress"]["player"]["played"] == 240 > table["progress"]["rival"]["played"]
    assert "clearly ahead" not in Path("run/report.html").read_text()


def test_no_average_or_gain_is_made_from_an_unfinished_table(arena):
    decks = ["finance", "education", "healthcare"]
    whole = arena(deck=decks, strategy=["basic", "knowledge"], rounds=5, max_turns=3)
    assert whole["averages"] and len(whole["gains"]) == 4
    keep_only("run", lambda game: game["deck"] != "finance")
    results = reported("run")
    assert not results["averages"] and len(results["tables"]) == 6
    assert {gain["deck"] for gain in results["gains"]} == {"education", "healthcare"}


def test_a_model_that_was_asked_for_fewer_rounds_is_not_unfinished(arena, server):
    arena(rounds=8)
    results = arena(model=server.model("rival"), rounds=6)
    assert results["finished"] and {row["games"] for row in rows(results).values()} == {48}
    assert all(row["rank"] for row in rows(results).values())


def test_pooled_runs_are_finished_once_they_hold_every_game_between_them(arena):
    for folder, parity in (("a", 0), ("b", 1)):
        arena(rounds=5, out=folder)
        keep_only(folder, lambda game, parity=parity: game["seat"] % 2 == parity)
    assert not reported("a")["finished"] and reported("a", "b")["finished"]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ({"message": {"content": "<think>Hmm"}, "finish_reason": "length"}, "cut off"),
        ("I cannot help with that.", "writes 'I cannot help"),
        ("<think>Is it red?</think>", "only reasoning"),
    ],
)
def test_a_player_that_never_moves_is_stopped_early_and_has_no_score(arena, server, reply, cause):
    server.answer = lambda asked: reply if asked.model == "rival" else sensible(asked)
    both = {"rounds": 10, "max_turns": 40, "model": [server.model("player"), server.model("rival")]}
    with pytest.raises(bench.UserError, match=f"rival: It never made a move.*{cause}"):
        arena(**both)
    assert set(rows(reported("run"))) == {"player"}
    assert max(len(asked.texts) for asked in server.asked if asked.model == "rival") < 20
    assert rows(arena(**both | {"model": server.model("player")}))["player"]["rank"] == "1"


def test_a_player_that_moves_only_now_and_then_pays_for_the_rest(arena, server):
    def answer(asked):
        moves = asked.model != "player" or asked.body["seed"] % 7 == 0
        return sensible(asked) if moves else "Let me see."

    server.answer = answer
    assert rows(arena(rounds=10))["player"]["diagnosis"]["not_a_question"] > 0.7


def test_a_player_that_is_mended_behind_its_name_is_asked_anew(arena, server):
    server.answer = lambda a: "Hm." if a.model == "player" and not a.is_probe else sensible(a)
    with pytest.raises(bench.UserError, match="never made a move"):
        arena()
    server.answer = sensible
    assert arena()["finished"]


def test_each_sitting_records_what_it_ran_on(arena, monkeypatch, capsys):
    arena()
    monkeypatch.setattr("bench.runs.manifest.find_gpus", lambda: [Gpu("Other GPU", 1, 1)])
    arena(rounds=2)
    assert "Other GPU" in capsys.readouterr().err
    arena(rounds=2)
    first, second = json.loads(Path("run/manifest.json").read_text())["sittings"]
    assert (first["hardware"]["gpus"], second["hardware"]["gpus"]) == ([], ["Other GPU"])
    assert (
        second["servers"]["player"] == "vllm 0"
        and "Other GPU" in Path("run/report.html").read_text()
    )


@pytest.mark.parametrize("out", [None, "run"])
def test_the_default_run_is_resumed_however_busy_the_gpu_is(server, monkeypatch, out):
    def folder_with(free, total=80):
        gpus = [Gpu("card", free * 2**30, total * 2**30)]
        monkeypatch.setattr("bench.runs.suites.find_gpus", lambda: gpus)
        models = {"model": server.model("player"), "judge": server.model("judge")}
        results = bench.run(**models, deck="finance", rounds=1, max_turns=2, out=out)
        return results["name"], results["folder"]

    assert folder_with(78) == folder_with(40) == folder_with(2)


def test_a_question_that_once_hung_a_pattern_is_invalid(arena, server):
    question = f"Does it start with {', '.join('ABCDEFGHIJKLMNOPQRST')} in English?"
    server.answer = lambda asked: question if asked.model == "player" else sensible(asked)
    arena(max_turns=1)
    assert {game["turns"][0]["answer"] for game in games("run").values()} == {"Invalid"}


def test_a_long_run_of_baselines_hears_ctrl_c():
    process = start("run", "gpu", "--model=baseline/perfect", "--rounds=5000", "--out=run")
    eventually(Path("run/games.jsonl").exists)
    process.send_signal(signal.SIGTERM)
    assert "Stopped" in process.communicate()[1] and process.returncode == 1
    assert not reported("run")["finished"]


def test_a_player_with_no_game_at_one_table_can_be_left_out_of_it(arena, server):
    def answer(asked):
        is_mute = asked.model == "rival" and "term aaa" in asked.texts[0] and not asked.is_probe
        return "I cannot help with that, sorry." if is_mute else sensible(asked)

    server.answer, both = answer, {"deck": ["terms.txt", "things"], "max_turns": 4}
    with pytest.raises(bench.UserError, match="never made a move"):
        arena(model=[server.model("player"), server.model("rival")], **both)
    results = arena(**both)
    assert results["finished"] and [len(table["rows"]) for table in results["tables"]] == [1, 2]


def test_results_that_are_being_outdated_do_not_stay(arena, server):
    def answer(asked):
        if not asked.is_probe:
            stale.append(Path("run/results.json").exists())
        return sensible(asked)

    arena()
    server.answer, stale = answer, []
    assert arena(rounds=2)["finished"] and stale and not any(stale)
