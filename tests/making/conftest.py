import json
from contextlib import asynccontextmanager

import pytest

from bench.inference.dispatch.requests import Said


class ScriptedWriter:
    """A language model that replies with `script(prompt)`, as JSON if that is not text."""

    label = "scripted"

    def __init__(self, script):
        self.script, self.requests = script, []
        self.identity = {"source": "scripted", "revision": None}

    async def say(self, request):
        self.requests.append(request)
        reply = self.script(request.messages[0].text)
        if isinstance(reply, Said):
            return reply
        return Said(reply if isinstance(reply, str) else json.dumps(reply))

    @asynccontextmanager
    async def opened(self, names, **options):
        yield [self]


@pytest.fixture
def scripted():
    return ScriptedWriter
