import asyncio

import pytest

from bench.cache import Cache
from bench.errors import Failure, UserError
from bench.inference.dispatch.constraints import first_tokens
from bench.inference.dispatch.replies import weigh
from bench.inference.dispatch.requests import Choose, Message, Picture, Say
from tests.scripted import scripted

HELLO = Say((Message("user", "Hello"),), temperature=0.7, seed=1)


def ask(model, *requests):
    async def main():
        call = {Say: model.say, Choose: model.choose}
        return await asyncio.gather(*(call[type(request)](request) for request in requests))

    return asyncio.run(main())


def test_equal_requests_reach_the_engine_once_even_in_a_later_process(tmp_path):
    first = scripted("m", ["one", "two"], cache=Cache(tmp_path / "c"))
    assert [said.text for said in ask(first, HELLO, HELLO)] == ["one", "one"]
    later = scripted("m", ["three"], cache=Cache(tmp_path / "c"))
    assert (ask(later, HELLO)[0].text, later.engine.requests) == ("one", [])


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 2},
        {"temperature": 0.8},
        {"max_tokens": 9},
        {"pattern": "two"},
        {"thinking": True},
        {"picture": Picture("x", bytes)},
    ],
)
def test_a_changed_request_is_a_new_one(change):
    model = scripted("m", ["one", "two"])
    assert [said.text for said in ask(model, HELLO, HELLO._replace(**change))] == ["one", "two"]


@pytest.mark.parametrize(
    "card",
    [
        {"source": "other/model"},
        {"revision": "b"},
        {"dtype": "float16"},
        {"template_options": {"style": 1}},
        {"image_options": {"size": 1}},
        {"vllm": {"kv-cache-dtype": "fp8"}},
        {"vllm": {"reasoning-parser": "qwen3"}},
    ],
)
def test_no_reply_crosses_over_to_another_model(card):
    cache = Cache(None)
    ask(scripted("m", ["one"], cache=cache), HELLO)
    assert ask(scripted("m", ["two"], cache=cache, **card), HELLO)[0].text == "two"


def test_requests_about_one_picture_are_sent_together_and_draw_nothing():
    model = scripted("m", verdict="Yes")
    pictures = [Picture(name, lambda: 1 / 0) for name in "abc"]
    ask(model, *(Choose(f"q{n}", ("Yes",), picture) for n in range(5) for picture in pictures))
    assert "".join(request.picture.digest for request in model.engine.requests) == "aaaaabbbbbccccc"


def test_at_temperature_0_rounds_share_their_requests():
    model = scripted("m", ["one", "two"])
    rounds = [HELLO._replace(temperature=0, seed=n, group=str(n)) for n in range(3)]
    assert {said.text for said in ask(model, *rounds)} == {"one"}


def test_a_failure_is_not_remembered():
    answers = [None, "Yes"]

    def flaky(_):
        if (answer := answers.pop(0)) is None:
            raise Failure("no")
        return answer

    model = scripted("m", verdict=flaky)
    with pytest.raises(Failure):
        ask(model, Choose("q", ("Yes",)))
    assert ask(model, Choose("q", ("Yes",)))[0].word == "Yes"


def test_a_stop_string_inside_unexpected_reasoning_does_not_end_the_reply():
    model = scripted("m", ["<think>Is it?", "<think>Is it? No.</think>Is it red? More"])
    assert ask(model, HELLO._replace(stop=("?",)))[0].text == "Is it red?"


def test_a_judge_abstains_if_the_words_hold_almost_none_of_its_probability():
    assert weigh({"Yes": 0.003, "No": 0.001}).word is None
    assert weigh({"Yes": 0.3, "No": 0.1}).probabilities == {"Yes": 0.75, "No": 0.25}


def test_a_verdict_starts_with_any_token_that_settles_one_word():
    tokens = {"Yes": (1, "Yes"), " Yes": (2, " Yes"), "Invalid": (3, "In"), " Invalid": (4, " ")}
    assert first_tokens(["Yes", "Invalid"], tokens.get) == {1: "Yes", 2: "Yes", 3: "Invalid"}
    with pytest.raises(UserError, match="apart"):
        first_tokens(["No", "Not"], lambda text: (5, "No"))


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("Yes they do.", "Yes"),
        ("No he does not", "No"),
        ("**Yes**", "Yes"),
        ("YES", "Yes"),
        ("yes", "Yes"),
        ("<|begin_of_box|>Yes<|end_of_box|>", "Yes"),
        ("\\boxed{No}", "No"),
        ("No idea", None),
        ("No theory fits", None),
        ("Yes/No", None),
        ("Yes or no", None),
    ],
)
def test_a_verdict_that_opens_in_another_way_is_read_from_text(text, word):
    model = scripted("m", [text], verdict=lambda _: None)
    assert ask(model, Choose("q", ("Yes", "No")))[0].word == word


def test_a_plain_verdict_is_one_request():
    model = scripted("m", ["No"], verdict="Yes")
    assert (ask(model, Choose("q", ("Yes", "No")))[0].word, len(model.engine.requests)) == (
        "Yes",
        1,
    )
