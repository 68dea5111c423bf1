import json
import os
from pathlib import Path

import pytest
from hypothesis import settings

import bench
from bench.inference.engines import endpoint
from tests.scripted import sensible
from tests.stand_in import StandIn

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# As the product sets it, for the tests that import torch first.
os.environ.setdefault("GOMP_SPINCOUNT", "30000")

if "/" in os.environ.get("BENCH_VLLM", ""):  # each test runs in a folder of its own
    os.environ["BENCH_VLLM"] = str(Path(os.environ["BENCH_VLLM"]).absolute())

KEYS = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GENAI_API_KEY", "BENCH_API_KEY")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the user's cache, keys, GPUs or current folder."""
    monkeypatch.setenv("BENCH_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    for key in KEYS:
        monkeypatch.delenv(key, raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def server():
    with StandIn(sensible) as running:
        yield running


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr(endpoint, "_LONGEST_PAUSE", 0.02)


@pytest.fixture
def arena(server):
    """Plays a small GuessArena against `server`, or as the options say."""
    Path("terms.txt").write_text("\n".join(f"term {letter * 3}" for letter in "abcdefgh"))

    def play(**options):
        models = {"model": server.model("player"), "judge": server.model("judge")}
        usual = {"deck": "terms.txt", "moves": "free", "rounds": 1, "out": "run"}
        return bench.run("cpu", **models | usual | options)

    return play


@pytest.fixture
def outside_data():
    """A folder of data that may not be committed."""
    if not (folder := os.environ.get("BENCH_TEST_DATA")):
        pytest.skip("BENCH_TEST_DATA is not set")
    return Path(folder)


@pytest.fixture
def checkpoint(tmp_path):
    """Makes a folder that looks like a model until its weights are loaded."""

    def make(name, gigabytes=0.001, vision=True, **config):
        folder = tmp_path / name
        folder.mkdir(exist_ok=True)
        config = {"model_type": "llama", "num_hidden_layers": 28, "num_key_value_heads": 4} | config
        config |= {"vision_config": {}} if vision else {}
        (folder / "config.json").write_text(json.dumps({"num_attention_heads": 32} | config))
        (folder / "chat_template.jinja").write_text("{{ messages }}")
        with (folder / "model.safetensors").open("wb") as weights:
            weights.write(name.encode())
            weights.truncate(int(gigabytes * 1e9))
        return folder

    return make
