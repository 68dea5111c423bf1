"""Real small models, on each engine. Those on vLLM need BENCH_VLLM or an installed vLLM."""

import asyncio
import urllib.error
import urllib.request
from pathlib import Path

import psutil
import pytest

import bench
from bench.cache import Cache
from bench.decks.deck import Deck
from bench.decks.loading import write_deck
from bench.inference.engines.vllm_executable import find_vllm
from bench.inference.finding import find_model
from bench.inference.fleet import open_models
from bench.judging.questions import about_name, about_portrait
from tests.commands import command, games
from tests.random_models import make_adapter
from tests.scripted import CLASSIC

pytestmark = pytest.mark.real
needs_vllm = pytest.mark.skipif(not find_vllm(), reason="there is no vLLM")


@pytest.fixture(autouse=True)
def one_cache(isolated, tmp_path_factory, monkeypatch):
    """So that `vllm --version`, which is slow, is asked once."""
    monkeypatch.setenv("BENCH_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "real-cache"))


SEEING, TALKING = "smolvlm-256m", "smollm2-135m"
GLASSES = "Is this person wearing glasses?"


def moves(folder):
    return {
        id_: [(t["question"], t["answer"], t["board"]) for t in g["turns"]]
        for id_, g in games(folder).items()
    }


def servers():
    children = psutil.Process().children(recursive=True)
    return [
        child
        for child in children
        if child.status() != psutil.STATUS_ZOMBIE and "serve" in child.cmdline()
    ]


def verdicts(names, requests, engine, then=None):
    async def main():
        async with open_models(list(map(str, names)), engine=engine, remember=False) as models:
            asked = [asyncio.gather(*map(model.choose, requests)) for model in models]
            found = await asyncio.gather(*asked)  # so that a base and its adapter share batches
            if then:
                await asyncio.to_thread(then)
            return found

    return asyncio.run(main())


@pytest.mark.parametrize("engine", ["transformers", pytest.param("vllm", marks=needs_vllm)])
def test_a_real_model_plays_all_three_games(engine):
    write_deck(
        Deck("few", "portraits", CLASSIC.cards[:8], questions=CLASSIC.questions), Path("few")
    )
    bench.run(
        game=["guess-who", "guess-arena", "twenty-questions"],
        deck=["few", "finance", "things"],
        model=SEEING,
        judge="self",
        engine=engine,
        rounds=1,
        secrets=2,
        max_turns=3,
        skip_judge_check=True,
        out="run",
    )
    played = list(games("run").values())
    assert len(played) == 6
    kinds = {turn["kind"] for game in played for turn in game["turns"]}
    assert {"question", "guess"} <= kinds and not kinds & {"not_a_question", "refusal"}
    assert all(g["turns"][-1]["kind"] == "guess" for g in played if g["game"] != "guess-who")
    for hunt in (game for game in played if game["game"] == "guess-who"):
        assert hunt["turns"][0]["question"] in CLASSIC.facts
        assert len(hunt["turns"][-1]["board"]) < 8
        assert sum(hunt["turns"][0]["votes"][0]["probabilities"].values()) == pytest.approx(
            1, abs=0.01
        )
    assert not servers()


@needs_vllm
def test_the_engines_agree_on_verdicts_and_the_server_is_closed_to_others():
    def knock():
        server = servers()[-1]
        family = [server, *server.children(recursive=True)]
        listening = [c.laddr for p in family for c in p.net_connections() if c.status == "LISTEN"]
        assert {address.ip for address in listening} <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
        port = next(word[7:] for word in server.cmdline() if word.startswith("--port="))
        for path in ("/v1/models", "/metrics"):
            with pytest.raises(urllib.error.HTTPError, match="401"):
                urllib.request.urlopen(f"http://127.0.0.1:{port}{path}")

    cards = CLASSIC.cards[:3]
    requests = [about_portrait(c, question) for c in cards for question in list(CLASSIC.facts)[:3]]
    [local] = verdicts([SEEING], requests, "transformers")
    [served] = verdicts([SEEING], requests, "vllm", then=knock)
    for one, other in zip(local, served, strict=True):
        assert one.probabilities == pytest.approx(other.probabilities, abs=0.01)
    assert [each.word == "Yes" for each in local[::3]] == [CLASSIC.facts[GLASSES][c] for c in cards]


@pytest.mark.parametrize("engine", ["transformers", pytest.param("vllm", marks=needs_vllm)])
def test_an_adapter_changes_a_real_models_verdicts(engine, tmp_path):
    base = find_model(TALKING)
    base.files().download()
    adapter = make_adapter(tmp_path / "tuned", base.card.source, ["q_proj", "v_proj"])
    requests = [about_name(card, "Is it a person?") for card in CLASSIC.cards[:4]]
    plain, tuned = verdicts([TALKING, adapter], requests, engine)
    assert all(each.probabilities for each in plain + tuned)
    assert all(
        one.probabilities != pytest.approx(other.probabilities, abs=0.002)
        for one, other in zip(plain, tuned, strict=True)
    )


TEXT_GAME = {
    "game": "twenty-questions",
    "model": TALKING,
    "rounds": 1,
    "secrets": 3,
    "max_turns": 4,
}


def test_a_manifest_repeated_offline_with_no_cache_gives_the_same_games(monkeypatch):
    bench.run(
        **TEXT_GAME, judge="self", moves="free", max_tokens=24, skip_judge_check=True, out="first"
    )
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    again = command("run", "first/manifest.json", "--out=again", "--no-cache", "--skip-judge-check")
    assert again.returncode == 0, again.stderr
    assert moves("again") == moves("first")


@needs_vllm
def test_a_real_server_that_is_killed_in_mid_run_is_restarted_and_no_game_is_lost(
    capsys, monkeypatch
):
    def kill_at_the_first_reply(*_):
        monkeypatch.setattr(Cache, "put", put)
        for child in servers()[-1].children(recursive=True):
            child.kill()

    put = Cache.put
    monkeypatch.setattr(Cache, "put", kill_at_the_first_reply)
    bench.run(
        **TEXT_GAME, judge="self", engine="vllm", skip_judge_check=True, out="run", cache="replies"
    )
    assert "Restarting it" in capsys.readouterr().err
    assert len(games("run")) == 3 and not servers()


@pytest.mark.parametrize("language", ["english", "mandarin"])
def test_play_game_needs_no_key_and_loads_a_local_model_once(language, capsys):
    for name in ("apple", "sushi"):
        game = bench.play_game(name, TALKING, 1, language=language, game_type="things", seed=1)[
            name
        ]
        assert len(game["guesser"]) == 1 and game["guesser"][0]
    assert capsys.readouterr().err.count("Loading") <= 1
