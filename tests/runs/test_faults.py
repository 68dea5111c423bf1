"""Whatever fails, no finished game is lost, none counts twice, and nobody loses by it."""

import asyncio
import random
import resource
import signal
from functools import partial
from pathlib import Path

import pytest
from aiohttp import web

import bench
from tests.commands import command, eventually, games, start
from tests.scripted import sensible


def arguments(server, out, rounds=3):
    models = f"--model {server.model('player')} --judge {server.model('judge')}"
    both = "--game guess-who --game guess-arena --moves free"
    return f"run {models} {both} --rounds {rounds} --out {out}".split()


def run(server, out, **options):
    models = {"model": server.model("player"), "judge": server.model("judge")}
    both = {"game": ["guess-who", "guess-arena"], "moves": "free", "rounds": 3, "out": out}
    return bench.run(**models | both | options)


def test_a_server_that_fails_a_fifth_of_its_requests_gives_the_same_games(server, quick_retries):
    run(server, "clean")
    draw, faults = random.Random(0), set()

    async def unreliable(asked, request):
        if draw.random() >= 0.2:
            return None
        faults.add(fault := draw.choice([429, 500, "reset", "cut", "half", "stall"]))
        if fault in (429, 500):
            return web.Response(status=fault)
        if fault == "half":
            return web.Response(body=b'{"choices": [{"mess')
        if fault == "stall":
            await asyncio.sleep(5)
        response = web.StreamResponse(headers={"Content-Length": "500"})
        if fault == "cut":
            await response.prepare(request)
            await response.write(b'{"choices"')
        if request.transport:
            request.transport.abort()
        return response

    server.before = unreliable
    run(server, "rough", timeout=1)
    assert games("rough") == games("clean") and len(faults) == 6


@pytest.mark.parametrize("status", [400, 500])
def test_a_request_that_always_fails_leaves_its_game_for_the_next_run(
    server, quick_retries, status
):
    run(server, "clean")
    secret = next(
        game["secret"] for game in games("clean").values() if game["game"] == "guess-arena"
    )
    server.answer = lambda asked: (
        web.Response(status=status) if f"Secret: {secret}\n" in asked.texts[0] else sensible(asked)
    )
    with pytest.raises(bench.Failure, match=r"unplayed: 1\."):
        run(server, "rough", skip_judge_check=True)
    assert len(games("rough")) == len(games("clean")) - 1
    server.answer = sensible
    run(server, "rough")
    assert games("rough") == games("clean")


def test_a_player_whose_words_fill_its_context_loses_that_game(server):
    full = "This model's maximum context length is 99 tokens."
    server.answer = lambda a: (
        web.Response(status=400, text=full)
        if a.model == "player" and len(a.texts) > 3
        else sensible(a)
    )
    run(server, "run", game="guess-arena", rounds=1)
    endings = {(g["outcome"], g["context_full"], len(g["turns"])) for g in games("run").values()}
    assert endings == {("out_of_turns", True, 2)}


def test_a_budget_that_cuts_moves_off_is_named(server, capsys):
    cut = {"message": {"content": "<think>Hmm"}, "finish_reason": "length"}
    server.answer = lambda asked: cut if len(asked.texts) == 3 else sensible(asked)
    run(server, "run", game="guess-arena", rounds=1, max_turns=2, max_tokens=77)
    assert "lost 8 turns to its budget of 77 tokens" in capsys.readouterr().err


def test_twenty_kills_lose_no_game_and_count_none_twice(server):
    assert command(*arguments(server, "clean", 8)).returncode == 0
    draw, total, kept = random.Random(1), server.count, b""
    for kill in range(1, 21):
        goal = total + (kill - draw.random()) * total / 21
        least = server.count + 10
        process = start(*arguments(server, "rough", 8))
        eventually(lambda: server.count >= max(goal, least) or process.poll() is not None)  # noqa: B023
        process.kill()
        process.communicate()
        if Path("rough/games.jsonl").exists():
            written = Path("rough/games.jsonl").read_bytes()
            assert written.startswith(kept)
            kept = written[: written.rfind(b"\n") + 1]
    assert kept and command(*arguments(server, "rough", 8)).returncode == 0
    assert games("rough") == games("clean")


def test_a_full_disk_keeps_finished_games_and_its_torn_line_is_dropped(server):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))

    run(server, "clean")
    full = command(
        *arguments(server, "rough"), "--no-cache", "--skip-judge-check", preexec_fn=limit
    )
    assert full.returncode == 1 and "Finished games are kept" in full.stderr
    assert Path("rough/games.jsonl").stat().st_size == 60_000
    assert command("report", "rough").returncode == 0
    run(server, "rough")
    assert games("rough") == games("clean")


@pytest.mark.parametrize("signals", [[signal.SIGINT], [signal.SIGINT] * 2, [signal.SIGTERM]])
def test_an_interrupted_run_exits_1_and_holds_its_folder_until_then(server, signals):
    async def stall(asked, request):
        if asked.model == "player" and len(asked.texts) > 3:
            await asyncio.sleep(600)

    server.before = stall
    # A shell's background jobs, as tests may be, hand down an ignored SIGINT.
    listening = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    process = start(*arguments(server, "run"), preexec_fn=listening)
    eventually(lambda: Path("run/games.jsonl").exists() and Path("run/games.jsonl").stat().st_size)
    with pytest.raises(bench.UserError, match="Another run is using"):
        run(server, "run")
    for each in signals:
        process.send_signal(each)
    errors = process.communicate(timeout=60)[1]
    assert process.returncode == 1 and "Traceback" not in errors
    kept, server.before = games("run"), None
    run(server, "run")
    assert games("run").items() > kept.items()
