"""Mistakes get one sentence and exit status 2, before any weights load."""

import socket
from pathlib import Path

import pytest
from aiohttp import web
from tokenizers import Tokenizer, models, pre_tokenizers

import bench
from bench.inference.placement.gpus import Gpu
from bench.inference.placement.plan import GIB
from tests.commands import command
from tests.scripted import sensible


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--model smolvlm", "Unknown model 'smolvlm'"),
        ("--model nobody/nothing --judge self", "nobody/nothing is not on this disk"),
        ("--model ./missing", "no model folder"),
        ("suite.toml", "unknown key 'round'"),
        ("--model card.toml", "'trust-remote-code' is not one of"),
        ("--model m@http://user:pw@127.0.0.1:1/v1", "may not hold a key"),
    ],
)
def test_the_command_says_one_sentence(arguments, message):
    Path("suite.toml").write_text("round = 3")
    Path("card.toml").write_text('source = "a/b"\n[vllm]\ntrust_remote_code = true')
    done = command("run", *arguments.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr.splitlines()[-1] and "Traceback" not in done.stderr
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"game": "chess"}, "guess-who, guess-arena, twenty-questions"),
        ({"game": "twenty-questions", "language": "latin"}, "english, french"),
        ({"game": "guess-arena", "strategy": "luck"}, "basic, cot, knowledge"),
        ({"strategy": "cot"}, "guess-who has no strategy cot"),
        ({"language": "hindi"}, "played in English"),
        ({"game": "guess-who", "deck": "finance"}, "needs pictures"),
        ({"game": "guess-arena", "deck": "things", "strategy": "knowledge"}, "--knowledge FILE"),
        ({"model": ["a=one/x", "a=two/x"]}, "Two models are called 'a'"),
        ({"judge": ["a=one/x", "b=one/x"]}, "two votes"),
        ({"rounds": 0}, "rounds"),
        ({"rounds": 100_000}, "at most 2,000,000"),
        ({"thinking": "on"}, "no room for thinking"),
        ({"engine": "ollama"}, "vllm, transformers"),
    ],
)
def test_bad_options_name_the_way_out(options, message):
    with pytest.raises(bench.UserError, match=message):
        bench.run("cpu", **options)


def test_baselines_need_no_judge_and_so_no_network():
    done = command("run", "gpu", "--model", "baseline/perfect", "--rounds", "1")
    assert done.returncode == 0 and "baseline/perfect" in done.stdout


def test_a_dead_url_is_found_before_a_judge_loads(checkpoint):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}/v1"
        with pytest.raises(bench.UserError, match="Nothing answers at"):
            bench.run(model=f"m@{url}", judge=checkpoint("judge"))


def test_a_name_that_the_server_does_not_serve_is_refused(server):
    with pytest.raises(bench.UserError, match="serves model, player"):
        bench.run(model=server.model("typo"), judge="self")


def test_a_model_that_cannot_see_is_refused_for_guess_who(checkpoint, server):
    with pytest.raises(bench.UserError, match="text cannot see"):
        bench.run(model=checkpoint("text", vision=False), judge="self")
    server.answer = lambda a: web.Response(status=400) if a.model == "rival" else sensible(a)
    with pytest.raises(bench.UserError, match="rival cannot see"):
        bench.run(model=server.model("rival"), judge=server.model("judge"))


def test_a_prompt_that_cannot_fit_is_said_with_both_numbers(checkpoint):
    folder = checkpoint("short", max_position_embeddings=256)
    tokenizer = Tokenizer(models.WordLevel({"?": 0}, unk_token="?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    with pytest.raises(bench.UserError, match=r"needs \d+ tokens.*budget of 200.* is 256"):
        bench.run(game="guess-arena", model=folder, judge="self", max_tokens=200)


def test_a_folder_with_other_files_of_ours_is_left_alone():
    Path("results.json").write_text("mine")
    with pytest.raises(bench.UserError, match="not a run's"):
        bench.run(model="baseline/blind", judge="self", out=".")
    assert Path("results.json").read_text() == "mine"


@pytest.fixture
def one_24_gb_card(monkeypatch):
    gpus = [Gpu("card", int(23.5 * GIB), 24 * GIB, "3")]
    monkeypatch.setattr("bench.runs.preflight.find_gpus", lambda: gpus)
    monkeypatch.setattr("bench.inference.finding.fingerprint", lambda folder: folder.name)


def test_a_dry_run_shows_the_plan_and_writes_nothing(checkpoint, one_24_gb_card):
    judges = [checkpoint(name, 1) for name in ("a", "b", "c")]
    player = checkpoint("seven", 16.6)
    plan = bench.run(model=player, judge=judges, engine="vllm", dry_run=True)["plan"]
    assert "seven: GPU 3, 20.0 GiB on each, awake in wave 2" in plan
    assert plan.count("CUDA_VISIBLE_DEVICES=3") == plan.count("--enable-sleep-mode") == 4
    assert "--gpu-memory-utilization=0.802" in plan
    assert not Path("runs").exists()


def test_what_cannot_fit_is_refused_with_the_numbers(checkpoint, one_24_gb_card):
    with pytest.raises(bench.UserError, match=r"large does not fit: it needs 59\.6 GiB"):
        bench.run(model=checkpoint("large", 64), judge="self", engine="vllm")
