import json

import pytest
from aiohttp import web

import bench
from bench.inference.models import providers
from bench.inference.models.keys import find_key
from tests.scripted import sensible
from tests.stand_in import StandIn

SMALL = {"game": "twenty-questions", "deck": "things", "rounds": 1, "secrets": 2, "max_turns": 2}


@pytest.fixture
def hosts(monkeypatch):
    """Each provider's address, moved to a stand-in of its own."""
    with (
        StandIn(sensible, False) as a,
        StandIn(sensible, False) as b,
        StandIn(sensible, False) as c,
    ):
        servers = {"OpenAI": a, "Anthropic": b, "Google": c}
        moved = [p.model_copy(update={"url": servers[p.name].url}) for p in providers.providers()]
        monkeypatch.setattr(providers, "providers", lambda: moved)
        yield servers


def test_each_key_goes_to_its_own_provider_and_into_no_file(hosts, server, tmp_path, monkeypatch):
    (tmp_path / ".env").write_text(
        "\ufeffexport GENAI_API_KEY = 'key-Google'\r\nOPENAI_API_KEY=old"
    )
    monkeypatch.setenv("OPENAI_API_KEY", "key-OpenAI")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "key-Anthropic")
    players = ["gpt-4o", "claude-sonnet-4-5", "gemini-2.5-flash"]
    bench.run(model=players, judge=server.model("judge"), moves="free", out="run", **SMALL)
    for name, host in hosts.items():
        assert {asked.headers["Authorization"] for asked in host.asked} == {f"Bearer key-{name}"}
    assert not any("Authorization" in asked.headers for asked in server.asked)
    files = [path for path in tmp_path.rglob("*") if path.is_file() and path.name != ".env"]
    assert not any(
        b"key-OpenAI" in p.read_bytes() or b"key-Google" in p.read_bytes() for p in files
    )


@pytest.mark.parametrize(
    ("model", "provider", "fields"),
    [
        (
            "gpt-4o",
            "OpenAI",
            "max_completion_tokens temperature top_p seed frequency_penalty presence_penalty",
        ),
        ("gpt-5", "OpenAI", "max_completion_tokens seed"),
        ("claude-haiku-4-5-20251001", "Anthropic", "max_tokens temperature"),
        ("claude-opus-5", "Anthropic", "max_tokens"),
        ("gemini-2.5-flash", "Google", "max_tokens temperature top_p reasoning_effort"),
    ],
)
def test_a_provider_gets_only_the_fields_that_it_accepts(
    hosts, monkeypatch, model, provider, fields
):
    monkeypatch.setenv(providers.provider_of(model).key_variable, "key")
    bench.run(model=model, judge="self", moves="free", skip_judge_check=True, **SMALL)
    assert set(hosts[provider].asked[0].body) == {"model", "messages", *fields.split()}


def test_a_missing_key_is_named_before_anything_is_asked(hosts):
    with pytest.raises(bench.UserError, match="OPENAI_API_KEY"):
        bench.play_game("apple", "gpt-4o")
    assert hosts["OpenAI"].asked == []


def test_a_key_that_a_server_echoes_stays_out_of_the_message(server, monkeypatch):
    monkeypatch.setenv("BENCH_API_KEY", "hunter2")
    server.answer = lambda asked: web.Response(status=401, text=asked.headers["Authorization"])
    with pytest.raises(bench.UserError, match=r"Bearer \[key\]"):
        bench.play_game("apple", server.model("player"))


def test_a_redirect_is_not_followed(server):
    with StandIn(sensible) as elsewhere:
        place = {"Location": f"{elsewhere.url}/chat/completions"}
        server.answer = lambda _: web.Response(status=307, headers=place)
        with pytest.raises(bench.UserError, match="307"):
            bench.play_game("apple", server.model("player"))
        assert elsewhere.asked == []


def test_huggingface_token_is_read_under_either_name(tmp_path, monkeypatch):
    monkeypatch.delenv("HF_TOKEN", raising=False)
    (tmp_path / ".env").write_text("HUGGINGFACE_TOKEN=hf_1")
    assert find_key("HF_TOKEN", "HUGGINGFACE_TOKEN") == "hf_1"


def test_guided_moves_on_a_plain_server_go_by_response_format_and_are_validated():
    def answer(asked):
        constrained = "response_format" in asked.body and asked.model == "player"
        return json.dumps({"move": "Guess: sushi"}) if constrained else sensible(asked)

    with StandIn(answer, vllm=False) as server:
        options = {**SMALL, "judge": server.model("judge"), "moves": "guided"}
        assert (
            bench.run(model=server.model("player"), **options)["tables"][0]["rows"][0]["games"] == 2
        )
        with pytest.raises(bench.UserError, match="ignores response_format"):
            bench.run(model=server.model("rival"), **options)


def test_each_dialogue_and_picture_stays_with_one_replica(server, tmp_path):
    card = tmp_path / "player.toml"
    card.write_text(f'source = "{server.model("player")}"\n[vllm]\ndata_parallel_size = 4')
    bench.run(
        model=card, judge=server.model("judge"), moves="free", rounds=1, skip_judge_check=True
    )
    ranks = {}
    for asked in server.asked:
        if asked.model == "player":
            ranks.setdefault(asked.picture, set()).add(asked.headers["X-data-parallel-rank"])
    assert {len(each) for each in ranks.values()} == {1}
    assert set.union(*ranks.values()) == set("0123")
