"""The peer: a suite as an Inspect AI task. Usage: inspect_task SUITE OUT CONNECTIONS

Games are concurrent samples, looks and votes are concurrent within a game, replies are cached,
the picture comes first, verdicts are one token, and logging is cut to the least. It also has our
fast board pictures for free.
"""

import asyncio
import base64
import math
import os
import sys
from functools import lru_cache
from pathlib import Path

import requests
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import (
    ChatMessageAssistant,
    ChatMessageUser,
    ContentImage,
    ContentText,
    GenerateConfig,
    get_model,
)
from inspect_ai.solver import solver

from bench.inference.dispatch.constraints import first_tokens, pattern_of
from bench.inference.dispatch.replies import end_at_stop, weigh
from bench.inference.dispatch.requests import Said
from scripts.benchmarks.fixtures import Client, load, play

SUITE, OUT, CONNECTIONS = Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3])


@lru_cache(maxsize=256)
def _image(picture):
    return ContentImage(image=f"data:image/jpeg;base64,{base64.b64encode(picture.jpeg()).decode()}")


def _messages(request):
    kinds = {"user": ChatMessageUser, "assistant": ChatMessageAssistant}
    messages = [kinds[role](content=text) for role, text in request.messages]
    if request.picture:
        messages[0].content = [_image(request.picture), ContentText(text=messages[0].content)]
    return messages


class Inspected(Client):
    def choose(self, request):
        return asyncio.ensure_future(self._choose(request))

    async def _generate(self, request, **config):
        return await self.model.generate(
            _messages(request), config=GenerateConfig(**config), cache=True
        )

    async def _say(self, request, **config):
        output = await self._generate(request, max_tokens=request.max_tokens, **config)
        said = Said(output.completion.strip(), cut_off=self._was_cut_off(output, request))
        return end_at_stop(said, request.stop)

    def _was_cut_off(self, output, request):
        return output.stop_reason == "max_tokens"


class OnVllm(Inspected):
    def __init__(self, spec):
        super().__init__(spec)
        self._name, self._url = spec.address
        self._key, self._tokens = os.environ["BENCH_API_KEY"], {}
        config = GenerateConfig(max_connections=CONNECTIONS)
        self.model = get_model(
            f"openai-api/served/{self._name}", base_url=self._url, api_key=self._key, config=config
        )

    async def say(self, request):
        extra = {"include_stop_str_in_output": True}
        if pattern := pattern_of(request):
            extra["structured_outputs"] = {"regex": pattern}
        sampling = {"temperature": request.temperature, "seed": request.seed}
        return await self._say(
            request, stop_seqs=list(request.stop) or None, extra_body=extra, **sampling
        )

    async def _choose(self, request):
        if request.words not in self._tokens:
            self._tokens[request.words] = first_tokens(request.words, self._first_token)
        words = self._tokens[request.words]
        extra = {"allowed_token_ids": list(words), "logprob_token_ids": list(words)}
        extra["return_tokens_as_token_ids"] = True
        output = await self._generate(
            request, max_tokens=1, temperature=0, logprobs=True, extra_body=extra
        )
        mass = dict.fromkeys(request.words, 0.0)
        for each in output.choices[0].logprobs.content[0].top_logprobs:
            mass[words[int(each.token.removeprefix("token_id:"))]] += math.exp(each.logprob)
        return weigh(mass)

    def _first_token(self, text):
        def post(path, **body):
            url, headers = (
                self._url.removesuffix("/v1") + path,
                {"Authorization": f"Bearer {self._key}"},
            )
            return requests.post(url, json={"model": self._name, **body}, headers=headers).json()

        token = post("/tokenize", prompt=text, add_special_tokens=False)["tokens"][0]
        return token, post("/detokenize", tokens=[token])["prompt"]


class InProcess(Inspected):
    """Inspect's `hf` provider, which batches, and takes neither pictures nor constraints."""

    def __init__(self, spec):
        super().__init__(spec)
        options = {"device": "cpu", "dtype": "float32", "do_sample": False}
        config = GenerateConfig(max_connections=CONNECTIONS)
        self.model = get_model(
            f"hf/{spec.card.source}", config=config, batch_size=CONNECTIONS, **options
        )

    async def say(self, request):
        return await self._say(request, stop_seqs=list(request.stop) or None)

    def _was_cut_off(self, output, request):
        return output.usage.output_tokens >= request.max_tokens

    async def _choose(self, request):
        output = await self._generate(request, max_tokens=1, logprobs=True, top_logprobs=20)
        mass = dict.fromkeys(request.words, 0.0)
        for each in output.choices[0].logprobs.content[0].top_logprobs:
            if (word := each.token.lstrip(" Ġ")) in mass:
                mass[word] += math.exp(each.logprob)
        return weigh(mass)


def main():
    os.environ["INSPECT_CACHE_DIR"] = str(OUT / "cache")
    setup, fixtures = load(SUITE)
    specs = setup.manifest.models.items()
    clients = {label: (OnVllm if spec.is_remote else InProcess)(spec) for label, spec in specs}
    lines = []

    @solver
    def game():
        async def solve(state, generate):
            lines.append(await play(setup, fixtures[state.sample_id - 1], clients))
            return state

        return solve

    samples = [Sample(input=fixture.id, id=n) for n, fixture in enumerate(fixtures, 1)]
    [log] = eval(
        Task(dataset=samples, solver=game()),
        model=clients[fixtures[0].model].model,
        max_samples=CONNECTIONS,
        display="none",
        log_dir=str(OUT / "logs"),
        log_images=False,
        log_realtime=False,
        log_model_api=False,
    )
    if log.status != "success":
        raise SystemExit(log.error.traceback)
    (OUT / "games.jsonl").write_text("".join(lines))


main()
