"""Other weights behind the same name never get the old ones' games or replies."""

import asyncio
import itertools
import json
import random
import signal
from pathlib import Path

import pytest
from aiohttp import web

import bench
from tests.commands import command, eventually, games, reported, rows, start
from tests.scripted import sensible
from tests.stand_in import StandIn


def retrained(name):
    """`sensible`, with another model behind `name`."""

    def answer(asked):
        if asked.model != name:
            return sensible(asked)
        return "No" if name == "judge" else "Guess: term aaa"

    return answer


def with_bare_prompts(shift):
    """A server that gives log probabilities, `shift()` away from -1, and always the same text."""

    async def complete(request):
        count = (await request.json())["max_tokens"]
        logprobs = {"tokens": ["a"] * count, "token_logprobs": [shift() - 1] * count}
        return web.json_response({"choices": [{"text": "a" * count, "logprobs": logprobs}]})

    server = StandIn(sensible)
    server.app.add_routes([web.post("/v1/completions", complete)])
    return server


@pytest.mark.parametrize("options", [{}, {"no_cache": True}, {"rounds": 2}])
@pytest.mark.parametrize("name", ["player", "judge"])
@pytest.mark.parametrize("vllm", [True, False])
def test_other_weights_behind_a_name_are_refused(arena, server, vllm, name, options):
    server.vllm = vllm
    arena()
    before, server.answer = games("run"), retrained(name)
    with pytest.raises(bench.UserError, match=f"other weights now answer for {name}"):
        arena(**options)
    assert games("run") == before
    server.answer = sensible
    assert arena(**options)["finished"]


def test_a_listing_shows_other_weights_that_answer_the_probes_alike(arena, server):
    server.about = {"root": "/runs/checkpoint-100", "created": 1}
    arena()
    server.about["created"] = 2
    arena()
    server.about["root"] = "/runs/checkpoint-200"
    with pytest.raises(bench.UserError, match=r"checkpoint-100.*checkpoint-200"):
        arena()
    arena(rounds=2, same_weights=True)
    assert json.loads(Path("run/manifest.json").read_text())["sittings"][-1]["same_weights"]
    assert arena(rounds=3)["finished"]


@pytest.mark.parametrize(("rounding", "change"), [(0, 0.01), (0.06, 0.3)])
def test_log_probabilities_show_any_change_beyond_the_servers_own_rounding(arena, rounding, change):
    shift, noise = 0.0, random.Random(0)
    with with_bare_prompts(lambda: shift + noise.uniform(0, rounding)) as server:
        arena(model=server.model("player"))
        arena(model=server.model("player"), rounds=2)
        shift = change
        with pytest.raises(bench.UserError, match="3 of 3 probes"):
            arena(model=server.model("player"), rounds=3)


def test_a_server_that_now_and_then_answers_otherwise_is_not_taken_for_another(arena, server):
    arena()
    calls = itertools.count()
    server.answer = lambda a: "Odd" if a.is_probe and next(calls) % 5 == 0 else sensible(a)
    assert arena(rounds=2)["finished"]


def test_a_changed_judge_is_checked_anew_where_no_game_was_played(arena, server):
    server.answer = lambda a: web.Response(status=400) if len(a.texts) == 3 else sensible(a)
    with pytest.raises(bench.UserError, match="rejected"):
        arena()
    server.answer = retrained("judge")
    with pytest.raises(bench.UserError, match="fails its check"):
        arena()


def test_a_revision_that_was_not_changed_with_the_weights_gets_no_old_replies(arena, server):
    Path("player.toml").write_text(f'source = "{server.model("player")}"\nrevision = "v1"')
    arena(model="player.toml")
    server.answer = retrained("player")
    arena(model="player.toml", out="new")
    assert {game["turns"][0]["question"] for game in games("new").values()} == {"Guess: term aaa"}


def test_weights_that_are_swapped_in_mid_play_leave_no_blended_score(arena, server):
    server.answer = lambda asked: (retrained("player") if server.count > 120 else sensible)(asked)
    with pytest.raises(bench.UserError, match="changed during play"):
        arena(rounds=10)
    assert not games("run") and len(Path("run/mixed.jsonl").read_text().splitlines()) == 80
    assert rows(arena(rounds=10))["player"]["score"] == 1 / 8


def test_runs_of_other_weights_behind_one_name_are_not_pooled(arena, server):
    arena(out="a")
    arena(out="b", rounds=2)
    assert rows(reported("a", "b"))["player"]["games"] == 16
    server.answer = retrained("player")
    arena(out="c", rounds=2)
    done = command("report", "a", "c")
    assert done.returncode == 2 and "weights of player" in done.stderr


def test_a_finished_run_whose_server_has_gone_still_gives_its_results(arena, capsys):
    with StandIn(sensible) as gone:
        first = arena(model=gone.model("player"))
    assert arena(model=gone.model("player")) == first
    assert "weights that it had then" in capsys.readouterr().err


@pytest.mark.parametrize("spelling", ["{}/", "{}/chat/completions", "LOCALHOST"])
def test_one_model_under_two_spellings_of_its_url_judges_itself(arena, server, spelling):
    url = spelling.format(server.url).replace("LOCALHOST", f"HTTP://localhost:{server.port}/v1")
    results = arena(model=server.model("player"), judge=f"j=player@{url}")
    assert rows(results)["player"]["self_judged"]
    with pytest.raises(bench.UserError, match="two votes"):
        arena(judge=[server.model("player"), f"j=player@{url}"])


def test_a_server_that_answers_to_any_name_judges_itself(arena, server):
    def answer(asked):
        asked.body["model"] = "the only one"
        return sensible(asked)

    server.vllm, server.answer = False, answer
    assert rows(arena())["player"]["self_judged"]


def test_a_repeat_says_that_other_weights_answer(arena, server, capsys):
    arena()
    server.answer = retrained("player")
    bench.run("run", out="again")
    assert "Differences: other weights now answer for player" in capsys.readouterr().err


def test_a_repeat_relocates_one_model_and_keeps_the_others(arena, server, capsys):
    with StandIn(sensible) as old:
        arena(model=[server.model("player"), f"ck4={old.model('rival')}", "baseline/blind"])
    bench.run("run/manifest.json", model=f"ck4={server.model('rival')}", out="moved")
    assert games("moved") == games("run")
    capsys.readouterr()
    assert set(rows(bench.run("run", model="player", rounds=2, out="one"))) == {"player"}
    said = capsys.readouterr().err
    assert 'models was ["player", "ck4", "baseline/blind"]' in said and "rounds was 1" in said


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_weights_swapped_in_an_interrupted_sitting_keep_no_game(arena, server, stop):
    async def before(asked, _):
        if asked.model == "player" and not asked.is_probe:
            seen.append(asked)
            server.answer = retrained("player") if len(seen) > 5 else sensible
            await asyncio.sleep(60 if len(seen) > 20 else 0)

    truth, seen = arena(rounds=30, out="clean"), []
    server.before = before
    models = [f"--model={server.model('player')}", f"--judge={server.model('judge')}"]
    process = start(
        "run", "cpu", *models, "--deck=terms.txt", "--moves=free", "--rounds=30", "--out=run"
    )
    eventually(lambda: len(seen) > 20 and Path("run/games.jsonl").exists())
    process.send_signal(stop)
    process.communicate()
    server.before = None
    if stop == signal.SIGKILL:
        kept = games("run")
        with pytest.raises(bench.UserError, match="other weights"):
            arena(rounds=30)
        assert games("run") == kept
    server.answer = sensible
    assert rows(arena(rounds=30))["player"]["score"] == rows(truth)["player"]["score"]
    assert games("run") == games("clean")


def test_two_servers_are_both_asked_though_their_cards_name_one_revision(arena, server):
    with StandIn(retrained("player")) as other:
        for name, each in {"a": server, "b": other}.items():
            Path(f"{name}.toml").write_text(f'source = "{each.model("player")}"\nrevision = "9"')
        arena(model=["a.toml", "b.toml"])
    firsts = {(game["model"], game["turns"][0]["question"]) for game in games("run").values()}
    assert {model for model, move in firsts if move == "Guess: term aaa"} == {"b"}


def test_a_name_with_and_without_its_usual_tag_is_one_model(arena, server):
    server.vllm = False
    assert rows(arena(judge=server.model("player:latest")))["player"]["self_judged"]
