"""Folders as Trainer and peft leave them play in their own format, or get one sentence."""

import json
import random
import shutil
from functools import partialmethod
from pathlib import Path

import numpy
import peft
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

import bench
from bench.inference.engines.local import batches, sampling
from bench.inference.finding import find_model
from tests.commands import games
from tests.random_models import TEMPLATE, make_adapter, make_model

OWN = "{% for m in messages %}### {{ m.role }}: {{ m.content }}\n{% endfor %}### assistant:"
SMALL = {"game": "twenty-questions", "rounds": 1, "secrets": 1, "max_turns": 1, "no_cache": True}


def train(folder, network, tokenizer=None):
    arguments = transformers.TrainingArguments(
        folder, max_steps=2, save_steps=1, learning_rate=0.01, use_cpu=True, report_to=[]
    )
    rows = [{"input_ids": [20, 30, 40], "labels": [20, 30, 40]}] * 4
    transformers.Trainer(network, arguments, train_dataset=rows, processing_class=tokenizer).train()
    return network


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    root = tmp_path_factory.mktemp("training")
    base, plain = make_model(root / "base", "llama"), make_model(root / "plain", "llama")
    (plain / "chat_template.jinja").unlink()
    same, own = (transformers.AutoTokenizer.from_pretrained(base) for _ in range(2))
    own.chat_template = OWN

    def load(folder=base):
        return transformers.AutoModelForCausalLM.from_pretrained(str(folder))

    def lora(folder=base, **options):
        config = peft.LoraConfig(target_modules=["q_proj"], task_type="CAUSAL_LM", **options)
        return peft.get_peft_model(load(folder), config)

    train(root / "full", load(), own)
    train(root / "full-bare", load())
    train(root / "lora-bare", lora())
    train(root / "lora-own", lora(), own)
    train(root / "lora-on-plain", lora(plain), own)
    merged = train(root / "lora", lora(), same).merge_and_unload()
    merged.save_pretrained(root / "merged-bare")
    merged.save_pretrained(root / "merged", max_shard_size="200KB")
    same.save_pretrained(root / "merged")
    lora(init_lora_weights="pissa").save_pretrained(root / "pissa")
    prompt = peft.PromptTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=2)
    peft.get_peft_model(load(), prompt).save_pretrained(root / "prompt")
    transformers.AutoModelForSequenceClassification.from_pretrained(base).save_pretrained(
        root / "reward"
    )
    make_model(root / "eyes", "qwen3_vl")
    return root


@pytest.fixture
def prompts(monkeypatch):
    """Plays with networks that write `says`, and returns the prompts as they got them."""
    seen, split, step = [], batches.split_at_picture, sampling.Sampler.step

    def dictated(sampler, writings, logits, says):
        script = sampler._tokenizer.encode(f"{says}</s>", add_special_tokens=False)
        logits = torch.full_like(logits, -1e9)
        logits[range(len(writings)), [script[len(each.tokens)] for each in writings]] = 0
        return step(sampler, writings, logits)

    def noting(loaded, request):
        head, tokens = split(loaded, request)
        if hasattr(request, "max_tokens"):
            seen.append(loaded.tokenizer.decode(tokens))
        return head, tokens

    def play(*models, says="Is it alive?", **options):
        monkeypatch.setattr(sampling.Sampler, "step", partialmethod(dictated, says=says))
        seen.clear()
        shutil.rmtree("run", ignore_errors=True)
        options = SMALL | {"judge": "self", "skip_judge_check": True, "out": "run"} | options
        bench.run("cpu", model=models, moves="free", **options)
        return list(seen)

    monkeypatch.setattr(batches, "split_at_picture", noting)
    return play


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("full/checkpoint-2", "### user: Let's"),
        ("merged", "<s>user\nLet's"),
        ("lora/checkpoint-2", "<s>user\nLet's"),
        ("lora-bare/checkpoint-2", "<s>user\nLet's"),
        ("lora-own/checkpoint-2", "### user: Let's"),
        ("lora-on-plain/checkpoint-2", "### user: Let's"),
    ],
)
def test_a_checkpoint_plays_in_the_format_that_it_was_trained_on(made, prompts, name, start):
    [prompt] = prompts(made / name, says="I give up.")
    assert prompt.startswith(start)


def test_adapters_share_a_loaded_base_with_all_that_have_their_format(made, prompts, capsys):
    steps = [
        f"{n}{step}={made}/{n}/checkpoint-{step}" for n in ("lora", "lora-own") for step in "12"
    ]
    seen = prompts(made / "base", *steps, says="I give up.")
    assert sorted(prompt[:3] for prompt in seen) == ["###"] * 2 + ["<s>"] * 3
    assert capsys.readouterr().err.count("Loading") == 2


def test_vllm_is_given_the_adapters_template_beside_the_bases_weights(made, monkeypatch):
    options = SMALL | {"judge": "self", "engine": "vllm", "dry_run": True}
    plan = bench.run("cpu", model=made / "lora-own/checkpoint-2", **options)["plan"]
    folder = Path(plan.split(" serve ")[1].split()[0])
    assert (folder / "chat_template.jinja").read_text() == OWN
    assert (folder / "model.safetensors").samefile(made / "base/model.safetensors")


@pytest.mark.parametrize("name", ["full-bare/checkpoint-2", "merged-bare"])
def test_a_card_names_the_tokenizer_that_a_checkpoint_lacks(made, prompts, name):
    with pytest.raises(bench.UserError, match=r"no tokenizer files.*tokenizer = "):
        prompts(made / name)
    Path("c.toml").write_text(f'source = "{made / name}"\ntokenizer = "{made}/full/checkpoint-1"')
    assert prompts("c.toml")[0].startswith("### user")
    Path("c.toml").write_text(f'source = "{made / name}"\ntokenizer = "{made}/base"')
    with pytest.raises(bench.UserError, match="format was"):
        bench.run("cpu", model="c.toml", judge="self", moves="free", out="run", **SMALL)


def test_a_card_names_the_processor_that_a_checkpoint_lacks(made, prompts):
    shutil.copytree(made / "eyes", "tuned")
    Path("tuned/processor_config.json").unlink()
    with pytest.raises(bench.UserError, match="no processor for pictures"):
        prompts("./tuned", game="guess-who")
    Path("c.toml").write_text(f'source = "tuned"\ntokenizer = "{made}/eyes"')
    # Random weights may give no verdict, and then their looks are read from this text too.
    assert prompts("c.toml", game="guess-who", says="Yes. Is it alive?")


def test_an_adapters_base_is_found_from_where_it_was_trained_or_by_a_card(made, prompts):
    shutil.copytree(made / "base", "project/base")
    shutil.copytree(made / "lora/checkpoint-2", "project/out/step")
    change("project/out/step/adapter_config.json", base_model_name_or_path="./base")
    assert prompts("project/out/step")
    change("project/out/step/adapter_config.json", base_model_name_or_path="/scratch/gone")
    with pytest.raises(bench.UserError, match=r"no model folder at /scratch/gone.*base = "):
        prompts("project/out/step")
    Path("project/c.toml").write_text('source = "out/step"\nbase = "base"')
    assert prompts("project/c.toml")


def change(path, **values):
    Path(path).write_text(json.dumps(json.loads(Path(path).read_text()) | values))


def renamed(path, rename):
    save_file({rename(name): tensor for name, tensor in load_file(path).items()}, path)


def instead(path, name):
    path.unlink()
    (path.parent / name).parent.mkdir(exist_ok=True)
    (path.parent / name).touch()


WEIGHTS, ADAPTER = Path("it/model.safetensors"), Path("it/adapter_model.safetensors")
FULL, LORA = "full/checkpoint-2", "lora/checkpoint-2"


@pytest.mark.parametrize(
    ("source", "spoil", "message"),
    [
        ("full", None, "Name one, such as .*checkpoint-2"),
        ("pissa", None, "pissa had changed. Merge"),
        ("prompt", None, "not a LoRA adapter"),
        ("reward", None, "cannot chat"),
        ("plain", None, "no chat template"),
        (FULL, lambda: instead(WEIGHTS, "pytorch_model.bin"), "pickled"),
        (FULL, lambda: instead(WEIGHTS, "model-Q4.gguf"), "GGUF.*NAME@URL"),
        (FULL, lambda: instead(WEIGHTS, "global_step2/x.pt"), "zero_to_fp32"),
        (FULL, lambda: instead(WEIGHTS, "pytorch_model_fsdp_0/__0_0.distcp"), "merge-weights"),
        (FULL, WEIGHTS.unlink, "no safetensors weights"),
        (FULL, Path("it/config.json").unlink, "no config.json"),
        (FULL, lambda: WEIGHTS.write_bytes(WEIGHTS.read_bytes()[:-9]), "cut short"),
        (FULL, lambda: WEIGHTS.write_bytes(b""), "cut short"),
        (FULL, lambda: WEIGHTS.write_text("version https://git-lfs"), "git lfs pull"),
        (FULL, lambda: renamed(WEIGHTS, "_orig_mod.{}".format), "torch.compile"),
        (FULL, lambda: renamed(WEIGHTS, "module.{}".format), "inside a wrapper"),
        (FULL, lambda: renamed(WEIGHTS, lambda n: n.replace("j.", "j.base_layer.")), "unmerged"),
        (FULL, lambda: change("it/config.json", quantization={"bits": 4}), "MLX"),
        (FULL, lambda: change("it/config.json", num_attention_heads="x"), "cannot be read"),
        (FULL, lambda: change("it/config.json", model_type="x", auto_map={}), "own code"),
        (FULL, lambda: Path("it/tokenizer.json").write_text("{"), "damaged"),
        (FULL, Path("it/tokenizer.json").unlink, "no tokenizer files"),
        (FULL, lambda: Path("it/chat_template.jinja").write_text("{% if"), "not valid Jinja"),
        ("merged", lambda: next(Path("it").glob("model-0*")).unlink(), "has no model-0"),
        (LORA, lambda: instead(ADAPTER, "adapter_model.bin"), "pickled"),
        (LORA, lambda: save_file({}, ADAPTER), "no tensors"),
        (LORA, lambda: renamed(ADAPTER, "_orig_mod.{}".format), "wrapper"),
        (LORA, lambda: change("it/adapter_config.json", task_type="SEQ_CLS"), "not to chat"),
        (LORA, lambda: change("it/adapter_config.json", base_model_name_or_path=None), "base = "),
        (LORA, lambda: change("it/adapter_config.json", base_model_name_or_path="gpt-4o"), "base"),
    ],
)
def test_what_cannot_play_gets_its_remedy_before_any_weights_load(
    made, prompts, monkeypatch, source, spoil, message
):
    shutil.copytree(made / source, "it")
    if spoil:
        spoil()
    monkeypatch.setattr(
        transformers.AutoModelForCausalLM, "from_pretrained", lambda *_, **__: 1 / 0
    )
    with pytest.raises(bench.UserError, match=message):
        prompts("./it")


@pytest.mark.parametrize(
    ("name", "message"),
    [("m.GGUF", "GGUF.*NAME@URL"), ("it/config.json", "Name its folder"), ("m.pt", "is a file")],
)
def test_a_file_in_place_of_a_folder_gets_its_remedy(name, message):
    Path("it").mkdir()
    Path(name).touch()
    with pytest.raises(bench.UserError, match=message):
        find_model(name)


def test_a_template_that_writes_the_date_writes_a_fixed_one(made, prompts):
    shutil.copytree(made / "base", "dated")
    date = "{% if strftime_now is defined %}{{ strftime_now('%d %B %Y, %-d %b') }}{% endif %}"
    Path("dated/chat_template.jinja").write_text(f"\n{date}{TEMPLATE}")
    adapter = make_adapter(Path("tuned").resolve(), Path("dated").resolve(), ["q_proj"])
    seen = prompts("./dated", adapter, says="I give up.")
    assert {prompt.partition("<s>")[0] for prompt in seen} == {"\n01 January 2026, 1 Jan"}
    assert len(seen) == 2


def test_only_the_final_channel_of_a_local_model_is_its_move(made, prompts):
    shutil.copytree(made / "base", "harmony")
    tokenizer = transformers.AutoTokenizer.from_pretrained("harmony")
    tokenizer.add_tokens(
        ["<|channel|>", "<|message|>", "<|start|>", "<|end|>"], special_tokens=True
    )
    tokenizer.save_pretrained("harmony")
    network = transformers.AutoModelForCausalLM.from_pretrained("harmony")
    network.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    network.save_pretrained("harmony")
    words = "<|channel|>analysis<|message|>Is it a kettle?<|end|><|start|>assistant"
    prompts("./harmony", says=f"{words}<|channel|>final<|message|>Is it alive?")
    [turn] = next(iter(games("run").values()))["turns"]
    assert (turn["question"], turn["reasoning"]) == ("Is it alive?", "Is it a kettle?")


def test_a_run_leaves_a_training_scripts_generators_and_logging_alone(made, prompts):
    def state():
        generators = torch.get_rng_state().tolist(), numpy.random.get_state()[1].tolist()
        return *generators, random.getstate(), transformers.logging.get_verbosity()

    transformers.set_seed(1)
    transformers.logging.set_verbosity_warning()
    before = state()
    prompts(made / "base", made / LORA)
    assert state() == before
