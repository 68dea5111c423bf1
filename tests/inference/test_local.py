"""The in-process engine, on real architectures with small random weights."""

import asyncio
import json
import re

import pytest
import torch

from bench.decks.board import board_picture, portrait
from bench.errors import UserError
from bench.games.catalogue import GAMES
from bench.games.dialogue import guided_pattern
from bench.games.moves import read_move
from bench.inference.dispatch import replies
from bench.inference.dispatch.requests import Choose, ContextFull, Message, Say
from bench.inference.engines.local import batches
from bench.inference.engines.local.forward import Forward
from bench.inference.engines.local.loading import load
from bench.inference.engines.local.prompts import render, split_at_picture, to_tensors
from bench.inference.finding import find_model
from bench.inference.fleet import open_models
from bench.inference.models.adapters import check_adapter
from bench.languages.language import language_names, load_language
from tests.random_models import make_adapter, make_model
from tests.scripted import CLASSIC, deck_of

RULES = "You are the judge of a guessing game. A player asks a question about a secret. " * 3
WORDS = ("Yes", "No", "Invalid", "End")


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root, made = tmp_path_factory.mktemp("models"), {}
    return lambda kind: made.get(kind) or made.setdefault(kind, make_model(root / kind, kind))


@pytest.fixture(autouse=True)
def never_abstain(monkeypatch):
    monkeypatch.setattr(replies, "MIN_MASS", 0)


def ask(names, *waves):
    """Each wave of requests at once, to each model. Returns each model's replies in order."""

    async def main():
        async with open_models(list(map(str, names)), remember=False) as models:
            answers = [[] for _ in models]
            for wave in waves:
                calls = [
                    [(m.say if isinstance(r, Say) else m.choose)(r) for r in wave] for m in models
                ]
                for mine, theirs in zip(answers, calls, strict=True):
                    mine += await asyncio.gather(*theirs)
            return answers

    return asyncio.run(main())


def say(text, picture=None, **options):
    return Say(
        (Message("user", text),), picture, **{"max_tokens": 12, "temperature": 0.7} | options
    )


@pytest.mark.parametrize("kind", ["llama", "qwen3_vl", "gemma3", "qwen3_5"])
def test_batching_and_prefix_reuse_give_what_generate_gives_one_at_a_time(
    folders, kind, monkeypatch
):
    cards = CLASSIC.cards
    seen = [portrait(cards[0]), portrait(cards[1]), board_picture(cards, cards[:9])]
    pictures = [None] if kind == "llama" else [None, *seen]
    texts = ["Hat?", f"{RULES} Is it red?", f"{RULES} Is this person wearing glasses or a hat?"]
    first = [Choose(text, WORDS, picture) for picture in pictures for text in texts]
    later = [Choose(f"{RULES} And now?", WORDS, picture) for picture in pictures]
    later += [
        say(text, picture, seed=n, max_tokens=6 + 3 * n)
        for picture in pictures
        for n, text in enumerate(texts)
    ]
    [batched] = ask([folders(kind)], first, later)
    monkeypatch.setattr(batches, "can_reuse_prefixes", lambda network: False)
    [alone] = ask([folders(kind)], *([request] for request in first + later))
    verdicts = len(first) + len(pictures)
    for one, other in zip(batched[:verdicts], alone[:verdicts], strict=True):
        assert one.probabilities == pytest.approx(other.probabilities, abs=2e-3)
    assert batched[verdicts:] == alone[verdicts:]
    assert len({str(each.probabilities) for each in batched[:verdicts]}) > verdicts // 2


def test_a_picture_and_a_shared_prefix_are_read_once(folders, monkeypatch):
    read, call = [], Forward._call

    def counted(self, cache, **inputs):
        read.append((inputs["input_ids"].numel(), "pixel_values" in inputs))
        return call(self, cache, **inputs)

    monkeypatch.setattr(Forward, "_call", counted)
    picture = portrait(CLASSIC.cards[0])
    waves = [
        [Choose(f"{RULES * 4}{wave} {n}?", WORDS, picture) for n in range(10)] for wave in "ab"
    ]
    ask([folders("qwen3_vl")], *waves)
    assert sum(has_picture for _, has_picture in read) == 1
    one_prompt = len((RULES * 4).split())
    assert sum(tokens for tokens, _ in read) < 20 * one_prompt / 4


@pytest.mark.parametrize("kind", ["llama", "qwen3_vl"])
def test_a_prompt_has_exactly_one_start_token(folders, kind):
    loaded = load(find_model(str(folders(kind))))
    assert split_at_picture(loaded, say("Hi"))[1].count(0) == 1
    if kind != "llama":
        head, rest = split_at_picture(loaded, say("Hi", picture := portrait(CLASSIC.cards[0])))
        assert [*to_tensors(loaded, [head], [picture])["input_ids"][0], *rest].count(0) == 1


def test_replies_keep_to_their_constraints_in_any_script(folders):
    patterns = ["(Is it red|Is it big)[?]", "它[一-龥]{2,4}吗？", "क्या [ऀ-ॣ]{2,5}[?]"]
    schema = {"type": "object", "properties": {"ok": {"type": "boolean"}}, "required": ["ok"]}
    requests = [say("Go", pattern=pattern, max_tokens=60) for pattern in patterns]
    [[*texts, shaped]] = ask(
        [folders("llama")], [*requests, say("Go", schema=json.dumps(schema), max_tokens=40)]
    )
    assert all(re.fullmatch(p, said.text) for p, said in zip(patterns, texts, strict=True))
    assert json.loads(shaped.text) in ({"ok": True}, {"ok": False})


def test_a_prompt_that_fills_the_context_is_told_with_its_numbers(folders):
    with pytest.raises(ContextFull, match="budget of 8190, exceed 8192"):
        ask([folders("llama")], [say("Hello there", max_tokens=8190)])


def test_adapters_share_one_base_and_do_not_leak_into_each_other(folders, tmp_path, capsys):
    base = folders("llama")
    one, other = (make_adapter(tmp_path / name, base, ["q_proj", "v_proj"]) for name in ("a", "bb"))
    questions = [Choose(f"{RULES} Is it {n}?", ("Yes", "Invalid", "End")) for n in range(8)]
    capsys.readouterr()
    together = ask([one, base, other], questions[:4], questions[4:])
    assert capsys.readouterr().err.count("Loading llama") == 1
    shares = [[p for each in answers for p in each.probabilities.values()] for answers in together]
    for model, found in zip((one, base, other), shares, strict=True):
        alone = [p for each in ask([model], questions)[0] for p in each.probabilities.values()]
        assert found == pytest.approx(alone, abs=2e-3)
    assert shares[0] != pytest.approx(shares[1], abs=0.02)


def test_an_adapter_that_would_be_applied_in_part_is_refused(folders, tmp_path):
    eyes = find_model(str(make_adapter(tmp_path / "eyes", folders("qwen3_vl"), ["qkv", "q_proj"])))
    check_adapter(eyes.files(), "transformers")
    with pytest.raises(UserError, match="without its vision layers"):
        check_adapter(eyes.files(), "vllm")
    head = make_adapter(
        tmp_path / "head", folders("llama"), ["q_proj"], modules_to_save=["lm_head"]
    )
    with pytest.raises(UserError, match=r"replaces .*lm_head"):
        ask([head], [])


@pytest.mark.parametrize("language", language_names())
def test_every_languages_guided_moves_compile_and_are_read_as_moves(folders, language):
    spoken = load_language(language)
    table = GAMES["twenty-questions"].table(CLASSIC, spoken, strategy="cot", moves="guided")
    first = guided_pattern(table, is_last=False)
    listed = GAMES["guess-arena"].table(deck_of("Nadia", "Omar"), spoken, moves="guided")
    last = guided_pattern(listed, is_last=True)
    requests = [say("Go", pattern=pattern, max_tokens=30) for pattern in (first, last)]
    [[reasoned, guessed]] = ask([folders("llama")], requests)
    assert reasoned.tokens > 0
    assert read_move(guessed.text, spoken).candidates[0] in ("Nadia", "Omar")


@pytest.mark.parametrize(
    ("template", "prompt"),
    [
        ("{% for m in messages %}{{ m.role }}:{{ m.content }};{% endfor %}", "system:S;user:Go;"),
        ("{% for m in messages if m.role == 'user' %}{{ m.content }};{% endfor %}", "S\n\nGo;"),
        (
            "{{ raise_exception('No') if messages[0].role == 'system' else messages[0].content }}",
            "S\n\nGo",
        ),
    ],
)
def test_a_system_prompt_reaches_the_model_whatever_its_template(folders, template, prompt):
    loaded = load(find_model(str(folders("llama"))))
    loaded.processor.chat_template = template
    assert render(loaded, say("Go", system="S")) == prompt
    assert render(loaded, Choose("Go", WORDS, system="S")) == prompt


def dropped(*arguments):
    raise AttributeError("no such operator")


@pytest.mark.parametrize("operator", [dropped, lambda inputs: inputs, lambda i, w, *_: i @ w.T * 2])
def test_torchs_private_operator_may_go_or_change(folders, monkeypatch, operator):
    request = [Choose(RULES, WORDS)]
    [[usual]] = ask([folders("llama")], request)
    monkeypatch.setattr(torch.ops.mkldnn, "_linear_pointwise", operator)
    [[without]] = ask([folders("llama")], request)
    assert without.probabilities == pytest.approx(usual.probabilities, abs=1e-4)


@pytest.mark.parametrize("fault", ["NaN", "no embedding"])
def test_a_diverged_or_mismatched_checkpoint_is_stopped_with_the_cause(folders, tmp_path, fault):
    loaded = load(find_model(str(folders("llama"))))
    if fault == "NaN":
        loaded.network.model.norm.weight.data[:] = torch.nan
    else:
        loaded.tokenizer.add_tokens(["zyzzyva"])
    loaded.network.save_pretrained(tmp_path / "broken")
    loaded.tokenizer.save_pretrained(tmp_path / "broken")
    with pytest.raises(UserError, match=fault):
        ask([tmp_path / "broken"], [say("zyzzyva", pattern="Yes|No")])
