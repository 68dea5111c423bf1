"""Servers differ. A reply is a move only if the server really gave one."""

import asyncio
import json
import random
import time
from pathlib import Path

import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st

import bench
from bench.inference.dispatch.replies import read_word, split_reasoning
from bench.inference.dispatch.requests import Choose, Said
from bench.inference.engines import endpoint
from tests.commands import games, reported, rows
from tests.scripted import read_prompt, sensible

either_kind = pytest.mark.parametrize("vllm", [True, False])


@pytest.fixture(autouse=True)
def quickly(quick_retries):
    pass


def only(name, answer):
    """Model `name` answers its games' requests so, and all else is `sensible`."""
    return lambda a: answer(a) if a.model == name and not a.is_probe else sensible(a)


def reply(content, finish="stop", **more):
    return {"message": {"role": "assistant", "content": content, **more}, "finish_reason": finish}


def error(status, text):
    return web.json_response({"error": {"message": text}}, status=status)


def moves(folder):
    played = games(folder).items()
    return {id_: [(t["question"], t["answer"]) for t in game["turns"]] for id_, game in played}


FAULTS = {
    "null": lambda: reply(None),
    "empty": lambda: reply(""),
    "no parts": lambda: reply([]),
    "filtered": lambda: reply(None, "content_filter"),
    "filtered midway": lambda: reply("Is it a", "content_filter"),
    "aborted": lambda: reply("Is it a", "abort"),
    "renamed": lambda: reply("Is it") | {"native_finish_reason": "network_error"},
    "renamed filter": lambda: reply("") | {"native_finish_reason": "SAFETY"},
    "tool call": lambda: reply(None, "tool_calls", tool_calls=[{}]),
    "error in a 200": lambda: error(200, "Provider returned error"),
    "no choices": lambda: web.json_response({"choices": []}),
    "queue": lambda: error(400, "Request waited too long in the queue"),
    "unloaded": lambda: error(400, "Model unloaded."),
    "shared cache": lambda: error(500, "Context size has been exceeded."),
    "rate": lambda: error(413, "Request too large: the token count per minute is exceeded"),
    "backend": lambda: error(424, "Request failed during generation"),
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("name", ["player", "judge"])
def test_a_fault_is_retried_then_leaves_the_game_unplayed_and_is_not_kept(
    arena, server, name, fault
):
    server.vllm = len(fault) % 2
    arena(out="clean")
    later = lambda a: len(a.texts) > 1 or name == "judge"  # noqa: E731
    server.answer = only(name, lambda a: FAULTS[fault]() if later(a) else sensible(a))
    with pytest.raises(bench.Failure, match="unplayed: 8") as raised:
        arena(skip_judge_check=True)
    assert {"player", "judge"} & set(str(raised.value).replace(":", "").split()) == {name}
    draw = random.Random(0)
    server.answer = only(name, lambda a: FAULTS[fault]() if draw.random() < 0.2 else sensible(a))
    arena()
    assert moves("run") == moves("clean")


@pytest.mark.parametrize(
    ("status", "text"),
    [
        (400, "This model's maximum context length is 4096 tokens. However, you requested 5000"),
        (400, "request (4200 tokens) exceeds the available context size (4096 tokens)"),
        (400, "The decoder prompt (length 9000) is longer than the maximum model length of 8192."),
        (400, "litellm.ContextWindowExceededError: too much"),
        (400, "Cannot truncate prompt with n_keep (5000) >= n_ctx (4096)"),
        (400, "the model is loaded with context length of only 4096 tokens"),
        (422, "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4096."),
    ],
)
def test_each_servers_words_for_a_full_context_are_known(arena, server, status, text):
    server.answer = only("player", lambda a: error(status, text) if a.texts[3:] else sensible(a))
    arena()
    assert all(game["context_full"] for game in games("run").values())


def test_a_reply_that_the_servers_context_cuts_off_is_not_blamed_on_the_budget(arena, server):
    server.answer = only("player", lambda _: reply("<think>Hmm", "length"))
    server.usage = lambda _: {"prompt_tokens": 1000, "completion_tokens": 1048}
    with pytest.raises(bench.UserError, match="context of 2048"):
        arena(thinking=True)


def test_a_model_that_says_nothing_loses_that_turn(arena, server):
    server.answer = only("player", lambda a: sensible(a) if len(a.texts) > 1 else reply(""))
    server.usage = lambda _: {"completion_tokens": 1}
    arena()
    assert {game["turns"][0]["kind"] for game in games("run").values()} == {"not_a_question"}


KETTLE = "Is it a kettle? Guess: term aaa"
HARMONY = f"<|channel|>analysis<|message|>{KETTLE}<|end|><|start|>assistant<|channel|>final"
FORMS = {
    "parts": lambda text: reply(
        [{"type": "thinking", "thinking": KETTLE}, {"type": "text", "text": text}]
    ),
    "nested parts": lambda text: reply(
        [
            {"type": "thinking", "thinking": [{"type": "text", "text": KETTLE}]},
            *({"type": "text", "text": half} for half in (text[:2], text[2:])),
        ]
    ),
    "apart": lambda text: reply(text, reasoning_content=KETTLE),
    "opened by the template": lambda text: f"{KETTLE}</think>{text}",
    "tags": lambda text: f"<reasoning>{KETTLE}</reasoning><answer>{text}</answer>",
    "harmony": lambda text: f"{HARMONY}<|message|>{text}<|return|>",
    "harmony without its tokens": lambda text: f"analysis{KETTLE}assistantfinal{text}",
}


@pytest.mark.parametrize("form", FORMS)
@either_kind
@pytest.mark.parametrize("heeds_budget", [False, True])
def test_only_the_answer_is_a_move_however_the_reasoning_comes(
    arena, server, form, vllm, heeds_budget
):
    def answer(asked):
        if "logprob_token_ids" in asked.body:
            return sensible(asked)
        given = FORMS[form](sensible(asked))
        if not (heeds_budget and isinstance(given, str)):
            return given
        if "stop" in asked.body:
            return given[: given.index("?") + 1]
        return (
            given
            if asked.body["max_tokens"] > 100
            else reply(given[: given.index("aaa")], "length")
        )

    server.vllm = vllm
    arena(out="clean")
    server.answer = answer
    arena()
    assert moves("run") == moves("clean")
    assert all("kettle" in game["turns"][0]["reasoning"] for game in games("run").values())


@either_kind
def test_a_server_that_takes_every_answer_for_reasoning_is_stopped_with_that_cause(
    arena, server, vllm
):
    server.vllm = vllm
    server.answer = only("player", lambda a: reply(None, reasoning_content=sensible(a)))
    with pytest.raises(bench.UserError, match="reasoning parser"):
        arena()
    assert not rows(reported("run"))


@pytest.mark.parametrize("tokens", [4.0, "4", None, -1, 1e400, [], "many"])
def test_any_count_of_tokens_plays(arena, server, tokens):
    server.usage = lambda _: {"completion_tokens": tokens, "prompt_tokens": tokens}
    arena()
    counts = {turn["tokens"] for game in games("run").values() for turn in game["turns"]}
    assert counts == {4 if tokens in (4, "4") else 0} and reported("run")["finished"]


@pytest.mark.parametrize(
    ("notes", "window"), [("word " * 7200, 2048), ("語" * 30_000, 2048), ("word " * 2000, 2150)]
)
@either_kind
def test_a_server_that_cuts_the_prompt_is_stopped(arena, server, vllm, notes, window):
    def count(asked):
        return sum(len(text.split()) + text.count("語") for text in asked.texts)

    Path("notes.txt").write_text(notes)
    server.vllm, server.usage = vllm, lambda asked: {"prompt_tokens": count(asked)}
    arena(knowledge="notes.txt", strategy="knowledge", out="whole")
    server.usage = lambda asked: {"prompt_tokens": min(count(asked), window - 30)}
    with pytest.raises(bench.UserError, match="the prompt is being cut"):
        arena(knowledge="notes.txt", strategy="knowledge")


@pytest.mark.parametrize(
    "is_off",
    [
        lambda body: body.get("chat_template_kwargs") == {"enable_thinking": False},
        lambda body: body.get("reasoning_effort") == "none",
    ],
)
def test_thinking_is_switched_off_and_on_in_each_servers_way(arena, server, is_off):
    endless = reply("", "length", reasoning="Hmm")
    server.vllm, server.answer = False, lambda a: sensible(a) if is_off(a.body) else endless
    assert arena()["finished"]
    with pytest.raises(bench.UserError, match="Its reasoning is cut off"):
        arena(thinking=True, out="on")


def test_a_judge_that_reasons_first_gets_room_or_is_refused_with_that_cause(arena, server):
    def thinker(asked):
        done = asked.body["max_tokens"] > 1000
        return f"<think>Hm</think>{sensible(asked)}" if done else reply("<think>Hm", "length")

    server.vllm, server.answer = False, only("judge", thinker)
    assert arena()["finished"]
    server.answer = only("judge", lambda _: reply("Let us see. First,", "length"))
    with pytest.raises(bench.UserError, match=r"no verdict on 120 of 120.*reasons first"):
        arena(out="prose")


@pytest.mark.parametrize(
    "hidden", [("/version", "/tokenize", "/detokenize"), ("/tokenize",), ("/v1/models",)]
)
def test_whatever_answers_chat_requests_plays(arena, server, hidden):
    arena(out="direct")
    server.hidden = hidden
    arena()
    assert moves("run") == moves("direct")


def test_a_vllm_too_old_for_one_pass_verdicts_judges_in_words(arena, server):
    arena(out="new")
    server.answer = lambda asked: reply(sensible(asked)) | {"logprobs": None}
    arena()
    assert moves("run") == moves("new")


@pytest.mark.parametrize(
    "rejects",
    [
        lambda body: body.get("top_p") == 1,
        lambda body: "top_p" in body and "temperature" in body,
        lambda body: body.get("temperature") == 0,
        lambda body: "reasoning_effort" in body or "logprobs" in body,
        lambda body: "chat_template_kwargs" in body,
        lambda body: "max_tokens" in body,
    ],
)
def test_a_field_that_a_server_rejects_is_left_out_and_no_other(arena, server, rejects):
    async def strict(asked, request):
        why = "Use max_completion_tokens" if rejects({"max_tokens": 1}) else "No."
        return error(422, why) if rejects(asked.body) else None

    server.vllm = False
    arena(out="lenient")

    def longest():
        moves = (asked for asked in server.asked if asked.model == "player")
        return max(moves, key=lambda asked: len(asked.texts)).body

    last = longest()
    server.before, server.asked = strict, []
    arena()
    assert moves("run") == moves("lenient")
    assert len(last.keys() - longest().keys()) <= 1
    assert all(
        asked.body["temperature"] < 0.1 for asked in server.asked if read_prompt(asked.texts[-1])
    )


def test_a_server_that_rejects_every_game_is_not_said_to_play_them_next_time(arena, server):
    server.answer = only("player", lambda _: error(400, "Roles must alternate"))
    with pytest.raises(bench.UserError, match="Roles must alternate"):
        arena()


@pytest.mark.parametrize(("owner", "sent"), [("llamacpp", True), ("some/model", False)])
def test_penalties_go_only_to_servers_that_take_0_for_none(arena, server, owner, sent):
    server.vllm, server.about = False, {"owned_by": owner}
    arena()
    assert {"presence_penalty" in asked.body for asked in server.asked} == {sent}


def test_a_vllm_that_ignores_the_constraint_cannot_play_guided_moves(arena):
    with pytest.raises(bench.UserError, match="ignores structured_outputs"):
        arena(moves="guided")
    assert not rows(reported("run"))


@pytest.mark.parametrize(
    ("given", "label"), [("lr=1e-4", "lr=1e-4"), ("mine=lr=1e-4", "mine"), ("lr=player", "lr")]
)
def test_a_served_name_may_hold_an_equals_sign(arena, server, given, label):
    server.names.append("lr=1e-4")
    assert list(rows(arena(model=server.model(given)))) == [label]


def test_a_silent_server_is_named_before_its_requests_time_out(arena, server, capsys, monkeypatch):
    said = []

    async def hang(asked, request):
        while len(asked.texts) > 1 and "no reply" not in "".join(said):
            await asyncio.sleep(0.05)
            said.append(capsys.readouterr().err)

    monkeypatch.setattr(endpoint, "_SECONDS_SILENT", 0.2, raising=False)
    server.before = hang
    arena(timeout=10)
    assert f"{server.port} has given no reply" in "".join(said)


def test_retries_leave_the_callers_random_numbers_alone(arena, server):
    server.answer = lambda asked: error(500, "Oops") if server.count % 9 == 0 else sensible(asked)
    state = random.getstate()
    arena()
    assert random.getstate() == state


values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.sampled_from(["", "text", "stop", "Is it?"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["type", "text", "thinking", "content"]), inner, max_size=3
        )
    ),
)


@given(values, values, values, values)
def test_whatever_a_reply_holds_it_is_text_or_is_tried_again(content, reasoning, ending, usage):
    from bench.inference.engines.completions import read_said

    choice = reply(content, ending, reasoning=reasoning)
    try:
        said = read_said({"choices": [choice], "usage": {"completion_tokens": usage}})
    except (ValueError, LookupError, TypeError, AttributeError):  # those that `Endpoint` retries
        return
    assert set(said.text + said.reasoning) <= set("text" + "stop" + "Is it?")
    assert json.dumps(said.tokens).isdecimal()


PIECES = ["answer", ":", " ", "*", "_", "Yes", "<", "<|", "think", ">", "<|channel|>", "assistant"]
PIECES += ["analysis", "final", "</", "|>", "\n", "a", "<think>", "</think>", "<|start|>", "-"]
pieces = st.lists(st.sampled_from(PIECES), max_size=4).map("".join)


@given(pieces, pieces.filter(bool), pieces)
def test_reading_a_reply_or_a_verdict_takes_linear_time(start, middle, end):
    text = start + middle * (64_000 // len(middle)) + end
    began = time.thread_time()
    split_reasoning(Said(text), thinking=False)
    read_word(text, Choose("", ("Yes", "No")))
    assert time.thread_time() - began < 2  # in quadratic time, it would be far more


def words_in(asked):
    return sum(len(text.split()) for text in asked.texts)


def test_an_empty_reply_that_never_ended_is_no_move(arena, server):
    server.usage = lambda _: {"completion_tokens": 3}
    server.answer = only("player", lambda a: reply("", None) if a.texts[1:] else sensible(a))
    with pytest.raises(bench.Failure, match="unplayed: 8"):
        arena()


@pytest.mark.parametrize("ending", ["COMPLETE", "end", "stop_word", "model_length"])
def test_other_words_for_an_ordinary_ending_play(arena, server, ending):
    server.answer = only("player", lambda a: reply("Is it big?", ending))
    assert arena()["finished"]


@pytest.mark.parametrize("window", [2048, 2150])
def test_nothing_that_came_of_a_cut_prompt_is_kept(arena, server, window):
    def answer(asked):
        if words_in(asked) <= limit:
            return sensible(asked)
        return "I give up." if asked.body["seed"] % 2 else "Was my prompt cut?"

    Path("notes.txt").write_text("word " * 2400)
    options = {"knowledge": "notes.txt", "strategy": "knowledge", "rounds": 6}
    server.answer, limit = only("player", answer), window
    server.usage = lambda asked: {"prompt_tokens": min(words_in(asked), limit)}
    with pytest.raises(bench.UserError, match="being cut"):
        arena(**options)
    limit = 8192
    arena(**options)
    arena(**options, out="clean")
    assert moves("run") == moves("clean")


def test_counts_that_waver_are_not_taken_for_a_cut_prompt(arena, server):
    Path("notes.txt").write_text("word " * 1930)
    draw = random.Random(0)
    server.usage = lambda asked: {"prompt_tokens": words_in(asked) + draw.choice([0, 30])}
    assert arena(knowledge="notes.txt", strategy="knowledge", rounds=4)["finished"]


def test_a_budget_that_outgrows_the_context_loses_no_game(arena, server):
    def answer(asked):
        if words_in(asked) + asked.body["max_tokens"] > 4096 + 155:
            refused.append(asked)
            return error(400, "This model's maximum context length is 4251 tokens.")
        return sensible(asked)

    arena(max_tokens=4096, out="roomy")
    server.answer, refused = only("player", answer), []
    arena(max_tokens=4096)
    assert refused and moves("run") == moves("roomy")


def test_one_reply_of_reasoning_alone_costs_its_turn_and_no_more(arena, server):
    musing = reply("", reasoning_content="Let me see.")
    server.answer = only("player", lambda a: musing if len(a.texts) == 3 else sensible(a))
    assert arena()["finished"]
    assert {game["turns"][1]["kind"] for game in games("run").values()} == {"not_a_question"}


@pytest.mark.parametrize("said", ["Hmm.", "Error: upstream request failed"])
def test_words_that_only_pass_for_a_guess_are_no_move(arena, server, said):
    server.answer = only("player", lambda _: said)
    with pytest.raises(bench.UserError, match="never made a move"):
        arena(deck="things", rounds=6)


@pytest.mark.parametrize("echo", ["ab/SECRET==", "ab%2FSECRET%3D%3D", "ab\\/SECRET=="])
def test_a_key_that_is_echoed_with_escapes_is_not_shown(arena, server, monkeypatch, echo):
    monkeypatch.setenv("BENCH_API_KEY", "ab/SECRET==")
    server.answer = lambda _: web.Response(status=401, text=f"Bad key {echo}")
    with pytest.raises(bench.UserError, match=r"Bad key \[key\]"):
        arena()


def test_a_server_that_hangs_just_after_an_answer_is_down(server):
    async def main():
        client = endpoint.Endpoint(server.url, None, timeout=0.5)
        hung = asyncio.create_task(client.call("/chat/completions", {}))
        await asyncio.sleep(0)
        await client.call("/models")
        with pytest.raises(endpoint.Down):
            await hung
        await client.aclose()

    server.before = lambda *_: asyncio.sleep(60)
    asyncio.run(main())
