"""Guess Who the normal way, against a loop that makes one call at a time and reuses nothing."""

import asyncio
import os
import random
import time
import uuid
from contextlib import contextmanager
from unittest.mock import patch

import msgspec

from bench.inference.dispatch.requests import Choose, Say
from bench.inference.engines import vllm_api
from bench.inference.engines.local import batches
from bench.inference.engines.vllm_executable import find_vllm
from bench.inference.fleet import open_models
from bench.judging.questions import about_portrait
from scripts.benchmarks.fixtures import Client, load, play
from scripts.benchmarks.measuring import KEY, real_vllm, write_suite
from tests.scripted import CLASSIC

SAMPLE = 6  # of each kind of call


class Noting(Client):
    """The normal model, with a note of every call that the games make."""

    def __init__(self, model):
        super().__init__(model.spec)
        self.calls, self._model = [], model

    def say(self, request):
        self.calls.append((request, self._model.say(request)))
        return self.calls[-1][1]

    def choose(self, request):
        self.calls.append((request, self._model.choose(request)))
        return self.calls[-1][1]


async def _measure(scratch, name, engine, no_reuse, hunts):
    """Longer runs begin with the shorter ones' rounds, so each step adds to the last."""
    suite = scratch / "s.toml"
    write_suite(suite, models=[name], judges=["self"], moves="guided", rounds=max(hunts) // 8)
    setup, fixtures = load(suite)
    steps, done, seconds = [], 0, 0.0
    async with open_models([name], engine=engine, remember=False) as [model]:
        await model.choose(Choose("Warm up.", ("Yes", "No")))
        noting = Noting(model)
        for count in sorted(hunts):
            began = time.perf_counter()
            clients = {fixtures[0].model: noting}
            await asyncio.gather(*(play(setup, each, clients) for each in fixtures[done:count]))
            done, seconds = count, seconds + time.perf_counter() - began
            steps.append((count, seconds, model.sent - 1, list(noting.calls)))
        began = time.perf_counter()
        for n, card in enumerate(CLASSIC.cards[:SAMPLE]):
            await model.choose(about_portrait(card, f"Is this person over {20 + n}?"))
        further = (time.perf_counter() - began) / SAMPLE
    costs, same = {}, 0
    with no_reuse():
        async with open_models([name], engine=engine, remember=False) as [model]:
            await model.choose(Choose("Warm up.", ("Yes", "No")))
            for kind, ask, field in ((Say, model.say, "text"), (Choose, model.choose, "word")):
                calls = {request: reply for request, reply in noting.calls if type(request) is kind}
                began = time.perf_counter()
                for request in random.Random(0).sample(list(calls), SAMPLE):
                    same += getattr(await ask(request), field) == getattr(
                        calls[request].result(), field
                    )
                costs[kind] = (time.perf_counter() - began) / SAMPLE
    lines = []
    for count, seconds, sent, calls in steps:
        slow = sum(costs[type(request)] for request, _ in calls)
        lines.append(
            f"{count} hunts: {seconds:.0f} s for {sent:,} requests, against {slow:.0f} s for "
            f"{len(calls):,} calls: {slow / seconds:.1f}x"
        )
    return [
        *lines,
        f"the slow side is timed on {2 * SAMPLE} of its calls, of which {same} gave the same reply",
        f"a further look at a known card: {further:.3f} s against {costs[Choose]:.2f} s for the "
        f"first: {costs[Choose] / further:.0f}x",
    ]


@contextmanager
def _never_seen_before():
    """vLLM caches prefixes by their salt, and pictures by their id."""
    usual = vllm_api._body

    def salted(model, request, *arguments, **options):
        body = usual(model, request, *arguments, **options) | {"cache_salt": uuid.uuid4().hex}
        if request.picture:
            parts = body["messages"][0]["content"]
            parts[0] = msgspec.json.decode(parts[0]) | {"uuid": uuid.uuid4().hex}
        return body

    with patch.object(vllm_api, "_body", salted):
        yield


def loop(scratch, options):
    """Guided Guess Who, self-judged, against one call at a time. Loading is left out of both."""

    def whole_prompts():
        return patch.object(batches, "can_reuse_prefixes", lambda network: False)

    work = _measure(scratch, options.model, "transformers", whole_prompts, options.hunts)
    yield from (f"transformers, {line}" for line in asyncio.run(work))
    if find_vllm():
        with real_vllm(scratch, options.model) as server, patch.dict(os.environ, BENCH_API_KEY=KEY):
            work = _measure(scratch, server.model(), None, _never_seen_before, options.hunts[:1])
            yield from (f"vLLM, {line}" for line in asyncio.run(work))
