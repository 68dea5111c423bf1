"""An OpenAI-compatible server whose models are a function. It can speak vLLM's dialect."""

import asyncio
import math
import threading
from dataclasses import dataclass

import msgspec
from aiohttp import web

from bench.judging.questions import KINDS

WORDS = [space + word for word in ("Yes", "No", "Maybe", *KINDS) for space in ("", " ")]


@dataclass
class Asked:
    body: dict
    headers: dict

    @property
    def model(self):
        return self.body["model"]

    @property
    def system(self):
        first = self.body["messages"][0]
        return first["content"] if first["role"] == "system" else None

    @property
    def _dialogue(self):
        return self.body["messages"][self.system is not None :]

    @property
    def texts(self):
        contents = (message["content"] for message in self._dialogue)
        return [each if isinstance(each, str) else each[-1]["text"] for each in contents]

    @property
    def is_probe(self):
        """A request that only tries the model out, or recognises it."""
        is_short = self.body.get("temperature") == 0 and 16 <= self.body.get("max_tokens", 0) < 24
        return is_short or self.texts[0].startswith("Is snow white?")

    @property
    def picture(self):
        first = self._dialogue[0]["content"]
        parts = [] if isinstance(first, str) else first
        return next((part["image_url"]["url"] for part in parts if "image_url" in part), None)


class StandIn:
    """`answer(asked)` gives text, a whole choice as a dict, or an aiohttp response.

    `before(asked, request)` is awaited first, and may delay, or return a response in its place.
    `about` adds to each listed model, and `usage(asked)` to the usage. `hidden` paths are 404.
    """

    def __init__(self, answer, vllm=True, before=None, port=0, keep=True, context=8192, at=""):
        self.answer, self.vllm, self.before, self.context = answer, vllm, before, context
        self.names = ["model", "player", "rival", "judge", "judge2", "judge3"]
        self.asked, self.count, self._keep, self.port = [], 0, keep, port
        self.about, self.usage, self.hidden, self._at = {}, lambda asked: {}, (), at
        self.app = web.Application(client_max_size=2**26, middlewares=[self._gateway])
        self.app.add_routes(
            [
                web.get("/health", self._version),
                web.get(f"{at}/version", self._version),
                web.get(f"{at}/v1/models", self._models),
                web.post(f"{at}/tokenize", self._tokenize),
                web.post(f"{at}/detokenize", self._detokenize),
                web.post(f"{at}/v1/chat/completions", self._complete),
            ]
        )

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}{self._at}/v1"

    def model(self, name):
        return f"{name}@{self.url}"

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)

    async def _start(self):
        self._runner = web.AppRunner(self.app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port, backlog=4096).start()
        self.port = self._runner.addresses[0][1]

    @web.middleware
    async def _gateway(self, request, handler):
        return web.Response(status=404) if request.path in self.hidden else await handler(request)

    async def _version(self, _):
        return _json({"version": "0"})

    async def _models(self, _):
        about = {"owned_by": "vllm", "max_model_len": self.context} if self.vllm else {}
        return _json({"data": [{"id": name, **about, **self.about} for name in self.names]})

    async def _tokenize(self, request):
        text = (await request.json()).get("prompt")
        return _json({"tokens": [WORDS.index(text)] if text else [], "token_strs": ["?"]})

    async def _detokenize(self, request):
        return _json({"prompt": WORDS[(await request.json())["tokens"][0]]})

    async def _complete(self, request):
        asked = Asked(msgspec.json.decode(await request.read()), request.headers)
        if self.before and (instead := await self.before(asked, request)) is not None:
            return instead
        self.count += 1
        if self._keep:
            self.asked.append(asked)
        choice = self.answer(asked)
        if isinstance(choice, web.StreamResponse):
            return choice
        if isinstance(choice, str):
            choice = {"message": {"role": "assistant", "content": choice}, "finish_reason": "stop"}
        text = choice["message"].get("content")
        text = text if isinstance(text, str) else ""
        if self.vllm and (tokens := asked.body.get("logprob_token_ids")):
            shares = {token: 0.9 if WORDS[token] == text else 1e-4 for token in tokens}
            top = [{"token": f"token_id:{t}", "logprob": math.log(p)} for t, p in shares.items()]
            choice = {"logprobs": {"content": [{**top[0], "top_logprobs": top}]}} | choice
        count = len(text.split())
        usage = {"prompt_tokens": 0, "completion_tokens": count, "total_tokens": count}
        usage |= self.usage(asked)
        about = {"id": "0", "object": "chat.completion", "created": 0, "model": asked.model}
        return _json({**about, "choices": [{"index": 0, **choice}], "usage": usage})


def _json(value):
    return web.Response(body=msgspec.json.encode(value), content_type="application/json")
