"""`compare` on the folders that Trainer leaves, with tiny random weights in process."""

from collections import Counter
from itertools import groupby
from pathlib import Path

import peft
import psutil
import pytest
import transformers

import bench
from bench.inference.engines.local import loading
from tests.commands import games
from tests.random_models import make_model
from tests.skilled import write_deck


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    root = tmp_path_factory.mktemp("trainings")
    base = make_model(root / "base", "llama")
    tokenizer = transformers.AutoTokenizer.from_pretrained(base)
    lora = peft.LoraConfig(target_modules=["q_proj"], task_type="CAUSAL_LM")
    for name in ("full", "lora"):
        network = transformers.AutoModelForCausalLM.from_pretrained(str(base))
        network = peft.get_peft_model(network, lora) if name == "lora" else network
        arguments = transformers.TrainingArguments(
            root / name, max_steps=3, save_steps=1, learning_rate=0.01, use_cpu=True, report_to=[]
        )
        rows = [{"input_ids": [20, 30, 40], "labels": [20, 30, 40]}] * 4
        transformers.Trainer(
            network, arguments, train_dataset=rows, processing_class=tokenizer
        ).train()
    return root


@pytest.fixture
def compare(server, trained, monkeypatch):
    """Returns the answer, and how often each model was loaded for it."""
    loads, load = [], loading.load
    monkeypatch.setattr(loading, "load", lambda model: loads.append(model.label) or load(model))

    def call(folder, **more):
        loads.clear()
        options = {"deck": write_deck(), "judge": server.model("judge"), "max_turns": 1}
        answer = bench.compare(trained / "base", trained / folder, max_rounds=40, **options | more)
        return answer, Counter(loads)

    return call


def test_adapters_share_one_load_and_a_finished_comparison_needs_none(compare):
    answer, loads = compare("lora")
    assert [each["step"] for each in answer["candidates"]] == [1, 2, 3]
    assert answer["best"] is None and answer["finished"] and loads == {"base": 1}
    assert Path(answer["folder"]).parent == Path("runs")
    assert compare("lora") == (answer, {})


def test_full_checkpoints_load_twice_at_most_whether_or_not_the_base_fits_beside_them(
    compare, trained, monkeypatch
):
    answer, loads = compare("full", out="roomy")
    assert loads["base"] == 1 and sorted(loads.values())[-2:] == [2, 2]

    one = (trained / "base/model.safetensors").stat().st_size
    memory = psutil.virtual_memory()._replace(total=int(1.5 * one))
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)
    tight, loads = compare("full", out="tight", no_cache=True)
    assert tight["candidates"] == answer["candidates"]
    assert loads["base"] == 1 and max(loads.values()) == 2
    turns = [model for model, _ in groupby(game["model"] for game in games("tight").values())]
    assert turns[0] == "base" and "base" not in turns[1:]
