import asyncio

import pytest
from pydantic import BaseModel

from bench.errors import UserError
from bench.inference.dispatch.requests import ContextFull
from bench.making.portraits.characters import write_characters
from bench.making.portraits.plan import plan_people
from bench.making.writing import write_all, write_json


class Terms(BaseModel):
    terms: list[str]


@pytest.mark.parametrize(
    "reply",
    [
        '{"terms": ["anode"]}',
        'Here you are:\n```json\n{"terms": ["anode"]}\n```\nEnjoy!',
        '{"terms": ["anode", "cath',
    ],
)
def test_json_is_read_through_chatter_and_up_to_a_cut(scripted, reply):
    written = asyncio.run(write_json(scripted(lambda _: reply), "List.", Terms, 50, seed=0))
    assert written.terms == ["anode"]


@pytest.mark.parametrize("reply", ["", "anode, cathode", '{"terms": "anode"}', "{nonsense}"])
def test_an_unreadable_reply_gets_one_more_try_with_another_seed(scripted, reply):
    writer = scripted(lambda _: reply)
    assert asyncio.run(write_json(writer, "List.", Terms, 50, seed=7)) is None
    assert [request.seed for request in writer.requests] == [7, 8]


def test_too_short_a_context_is_the_users_to_fix(scripted):
    def full(_):
        raise ContextFull

    jobs = [write_json(scripted(full), "List.", Terms, 50, seed) for seed in range(3)]
    with pytest.raises(UserError, match="too short a context"):
        asyncio.run(write_all("Writing", jobs))


@pytest.mark.parametrize(("written", "used"), [("zuri Okafor", ["Zuri"]), ("../<b>", [])])
def test_a_written_name_is_used_once_and_only_if_it_is_a_name(scripted, written, used):
    people = plan_people(8, 0)
    writer = scripted(lambda _: {"name": written, "description": ""})
    names = [role.name for role in asyncio.run(write_characters(writer, people, ""))]
    assert names == used + [person.name for person in people[len(used) :]]


def test_the_image_prompt_follows_the_plan_whatever_the_description_says(scripted):
    description = "A pilot in a hangar, wearing glasses and a hat, with a big beard."
    writer = scripted(lambda _: {"name": "Zuri", "description": description})
    for role in asyncio.run(write_characters(writer, plan_people(24, 0), "the 1920s")):
        look = role.person.look
        named = [word in role.prompt for word in ("glasses", "beard", " hat", "smiling")]
        assert named == [look.glasses, look.beard, look.hat, look.smile]
        assert "the 1920s. A pilot in a hangar" in role.prompt
