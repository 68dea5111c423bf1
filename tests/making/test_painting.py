import asyncio
import shutil
import weakref
from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch
from huggingface_hub.errors import GatedRepoError
from huggingface_hub.utils import httpx

import bench
from bench.decks.loading import load_deck
from bench.errors import UserError
from bench.inference.fleet import open_models
from bench.making.portraits import generated as painted
from bench.making.portraits import image_model
from bench.making.portraits.characters import Character
from bench.making.portraits.crowds import plan_crowds
from bench.making.portraits.diffusion import GB, ImageSettings, choose_offload, paint, settings
from bench.making.portraits.generated import PortraitOptions, generated_deck
from bench.making.portraits.image_model import FLUX, check_fit, find_image_model, loaded
from bench.making.portraits.plan import plan_people
from bench.making.portraits.redrawing import best_attempts, unconfirmed_traits
from scripts.benchmarks.flux import TINY, random_flux

JUDGE = "HuggingFaceTB/SmolVLM-256M-Instruct"
WRITER = "HuggingFaceTB/SmolLM2-135M-Instruct"
SCHNELL_PARTS = [23.8 * GB, 9.5 * GB, 0.25 * GB, 0.17 * GB]


@pytest.fixture(scope="module")
def flux(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / "tiny-flux"
    random_flux(TINY, torch.float32).save_pretrained(folder)
    return folder


@pytest.mark.parametrize(("card", "offload"), [(24, "layers"), (32, "models"), (48, "none")])
def test_flux_is_offloaded_no_more_than_its_card_needs(card, offload):
    assert choose_offload(SCHNELL_PARTS, card * 2**30) == offload


@pytest.mark.parametrize(
    ("gpu", "memory", "message"),
    [(0, 128, "needs an NVIDIA GPU"), (2, 128, "2.0 GB free"), (24, 16, "24 and 16 GB free")],
)
def test_a_machine_too_small_for_the_image_model_is_refused(monkeypatch, gpu, memory, message):
    available = SimpleNamespace(available=memory * GB)
    monkeypatch.setattr(image_model.psutil, "virtual_memory", lambda: available)
    with pytest.raises(UserError, match=message):
        find_image_model(None, gpu * GB)
    check_fit(FLUX, 48 * GB)


def test_only_the_weights_that_would_be_loaded_are_counted():
    sizes = {
        "flux1-schnell.safetensors": 1000,
        "transformer/model-00001-of-00002.safetensors": 1,
        "transformer/model-00002-of-00002.safetensors": 2,
        "transformer/model.fp16.safetensors": 1000,
        "transformer/model.bin": 1000,
        "vae/model.bin": 4,
    }
    assert image_model.weight_bytes(sizes) == 7


def test_a_gated_model_says_how_to_get_it(monkeypatch):
    def gated(*args, **options):
        response = httpx.Response(401, request=httpx.Request("GET", "http://hub.invalid"))
        raise GatedRepoError("gated", response=response)

    monkeypatch.setattr(image_model, "hf_hub_download", gated)
    with pytest.raises(UserError, match=r"is gated.*HF_TOKEN"):
        find_image_model("owner/gated", 0)


def test_a_folder_that_is_no_pipeline_or_needs_its_own_code_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"no model_index\.json"):
        find_image_model(str(tmp_path), 0)
    (tmp_path / "model_index.json").write_text('{"_class_name": ["own_code", "Pipeline"]}')
    with pytest.raises(UserError, match="diffusers' own pipelines"):
        find_image_model(str(tmp_path), 0)


def test_a_local_models_revision_follows_its_content(flux, tmp_path):
    copy = shutil.copytree(flux, tmp_path / "copy")
    assert find_image_model(str(copy), 0).revision == find_image_model(str(flux), 0).revision
    next(copy.glob("vae/*.safetensors")).write_text("retrained")
    changed = find_image_model(str(copy), 0)
    assert changed.revision != find_image_model(str(flux), 0).revision
    with pytest.raises(UserError, match="Cannot load"), loaded(changed, 0):
        pass


def test_each_seed_paints_its_own_portrait_and_the_weights_are_freed(flux):
    with loaded(find_image_model(str(flux), 0), 0) as pipeline:
        weights = weakref.ref(pipeline.transformer)
        assert settings(pipeline, ImageSettings())["num_inference_steps"] == 4
        first, other, again, _ = paint(
            pipeline, [("a", n) for n in (1, 2, 1, 3)], ImageSettings(64), 0
        )
    assert first.size == (64, 80)
    assert first.tobytes() == again.tobytes() != other.tobytes()
    assert weights() is None


def test_redraws_are_bounded_and_the_best_take_is_kept(tmp_path):
    person = plan_people(8, 0)[0]
    verdicts = iter([{"glasses", "beard"}, {"beard"}, {"glasses", "smile"}])
    questions = dict.fromkeys(("glasses", "beard", "smile"), "?")
    (take,) = best_attempts(
        [Character(person, "Ana", "a prompt")],
        questions,
        redraws=2,
        draw=lambda jobs: [tmp_path / str(seed) for _, seed in jobs],
        check=lambda deck, cards: [frozenset(next(verdicts))],
    )
    assert take.seed == int(take.card.image.name) == person.seed + 1
    assert set(take.confirmed_card.traits) == {"glasses", "smile"}


@pytest.mark.real
def test_a_real_judge_catches_a_planted_wrong_trait_and_only_that_card_is_redrawn():
    classic = load_deck("classic")
    right = {card.name: card.image for card in classic.cards}
    people = {person.name: person for person in plan_people(24, 0)}
    assert (people["Nadia"].look.glasses, people["Omar"].look.glasses) == (True, False)
    drawn = []

    def draw(jobs):
        drawn.append([name for name, _ in jobs])
        planted = {"Nadia": right["Omar"]} if len(drawn) == 1 else {}
        return [(right | planted)[name] for name, _ in jobs]

    async def check(deck, cards):
        async with open_models([JUDGE], engine="transformers", vision=True) as judges:
            return await unconfirmed_traits(judges, deck, cards)

    takes = best_attempts(
        [Character(people[name], name, name) for name in ("Nadia", "Diego")],
        {trait: classic.questions[trait] for trait in ("glasses", "beard")},
        redraws=2,
        draw=draw,
        check=lambda deck, cards: asyncio.run(check(deck, cards)),
    )
    assert drawn == [["Nadia", "Diego"], ["Nadia"]]
    assert [(t.card.image, t.unconfirmed) for t in takes] == [(right[n], set()) for n in drawn[0]]


@pytest.fixture
def order(flux, server):
    judges = [server.model("judge")]
    return PortraitOptions(
        8, 0, "", WRITER, str(flux), judges, 1, ImageSettings(64), "transformers"
    )


def test_a_deck_of_boards_is_painted_checked_and_redrawn(order, server, tmp_path, monkeypatch):
    plan, checked = plan_crowds(2, 8, 0), []

    async def doubt_the_first_card_once(judges, deck, cards):
        checked.append([card.name for card in cards])
        return [
            frozenset({"flower"} if n == 0 and len(cards) > 1 else ()) for n in range(len(cards))
        ]

    monkeypatch.setattr(painted, "unconfirmed_traits", doubt_the_first_card_once)
    deck = generated_deck(tmp_path / "deck", replace(order, boards=2, model=server.model("model")))
    names = [person.name for person in plan.people]
    assert checked == [names, names[:1]] and deck.questions == plan.questions
    for card, person in zip(deck.cards, plan.people, strict=True):
        assert (card.name, card.board) == (person.name, person.board)
        assert card.traits == {trait: person.traits[trait] for trait in plan.questions}


@pytest.mark.real
def test_a_judge_that_cannot_see_is_refused_before_any_work(order, tmp_path):
    with pytest.raises(UserError, match="SmolLM2-135M"):
        generated_deck(tmp_path / "deck", replace(order, judges=[WRITER]))
    assert not (tmp_path / "deck").exists()


@pytest.mark.real
def test_the_whole_pipeline_resumes_and_writes_a_deck_that_plays(
    order, server, tmp_path, monkeypatch
):
    out, jobs_done = tmp_path / "deck", []

    def paint_until_interrupted(pipeline, jobs, *options):
        for job, image in zip(jobs, paint(pipeline, jobs, *options), strict=True):
            jobs_done.append(job)
            yield image
            if len(jobs_done) == 3:
                raise KeyboardInterrupt

    monkeypatch.setattr(painted, "paint", paint_until_interrupted)
    with pytest.raises(KeyboardInterrupt):
        generated_deck(out, order)
    deck = generated_deck(out, order)

    history = deck.provenance["portraits"]
    assert len(set(jobs_done)) == len(jobs_done) > 8  # redraws, and nothing painted twice
    assert {(entry["prompt"], entry["seed"]) for entry in history.values()} < set(jobs_done)
    assert any(entry["unconfirmed"] for entry in history.values())  # the pictures are noise
    for card in deck.cards:
        assert not set(card.traits) & set(history[card.name]["unconfirmed"])
    assert deck.provenance["image_model"]["source"] == "tiny-flux"
    assert str(tmp_path.parent) not in (out / "deck.toml").read_text()
    assert len(list(out.iterdir())) == 8 + 2

    results = bench.run(
        game="guess-who",
        deck=out,
        model=server.model("player"),
        judge=server.model("judge"),
        rounds=1,
        skip_judge_check=True,
        out=tmp_path / "run",
    )
    assert [row["games"] for table in results["tables"] for row in table["rows"]] == [8]
