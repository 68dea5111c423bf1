"""The in-process engine on a GPU, with a model of real size and random weights."""

import asyncio
import itertools
import threading
import time

import pynvml

from bench.decks.board import board_picture
from bench.decks.loading import load_deck
from bench.inference.dispatch.constraints import one_of
from bench.inference.dispatch.requests import Message, Say
from bench.inference.engines.local import batches
from bench.inference.fleet import open_models
from bench.judging.questions import about_name, about_portrait
from tests.random_models import make_model
from tests.scripted import CLASSIC

SAMPLE = 24


def workloads():
    cards, questions = CLASSIC.cards, list(CLASSIC.facts)
    terms = load_deck("finance").cards
    boards = [board_picture(cards, cards[n % 12 : 13 + n // 12]) for n in range(128)]
    opening = "Ask a question about one of: " + ", ".join(card.name for card in terms) * 3
    return {
        "looks at 24 portraits": [
            about_portrait(card, f"{question[:-1]}{more}?")
            for card, question, more in itertools.product(cards, questions, ("", " today", " here"))
        ],
        "text verdicts": [
            about_name(term, f"Is it of kind {n}?") for term in terms for n in range(32)
        ],
        "guided moves on new boards": [
            Say((Message("user", "Ask."),), board, 32, 0.7, n, pattern=one_of(questions))
            for n, board in enumerate(boards)
        ],
        "free moves of 24 tokens": [
            Say((Message("user", f"{opening} {n}"),), None, 24, 0.7, n, pattern="[a-z ]{400}")
            for n in range(256)
        ],
    }


async def _timed(folder, together):
    """Seconds a request, the GPU's utilisation, and the replies, for each workload."""
    figures = {}
    async with open_models([str(folder)], engine="transformers", remember=False) as [model]:

        def ask(request):
            return model.say(request) if isinstance(request, Say) else model.choose(request)

        warm_up = board_picture(CLASSIC.cards, ())
        await ask(Say((Message("user", "Warm up."),), warm_up, 4, pattern="[a-z ]{400}"))
        for name, requests in workloads().items():
            sample = requests[:: len(requests) // SAMPLE][:SAMPLE]
            with _Utilisation() as busy:
                began = time.perf_counter()
                if together:
                    replies = dict(
                        zip(requests, await asyncio.gather(*map(ask, requests)), strict=True)
                    )
                else:
                    replies = {request: await ask(request) for request in sample}
                seconds = (time.perf_counter() - began) / len(replies)
            figures[name] = (seconds, busy.mean, [replies[each] for each in sample], len(replies))
    return figures


class _Utilisation:
    def __enter__(self):
        pynvml.nvmlInit()
        self._readings, self._ended = [], threading.Event()
        threading.Thread(target=self._read, daemon=True).start()
        return self

    def _read(self):
        card = pynvml.nvmlDeviceGetHandleByIndex(0)
        while not self._ended.wait(0.05):
            self._readings.append(pynvml.nvmlDeviceGetUtilizationRates(card).gpu)

    def __exit__(self, *_):
        self._ended.set()
        self.mean = sum(self._readings) / max(1, len(self._readings))


def cuda(scratch, options):
    """A GPU in process: batched with prefix reuse, against one whole prompt at a time."""
    import torch

    folder = make_model(scratch / "random-8b", "qwen3_vl", full_size=True)
    torch.cuda.empty_cache()
    fast = asyncio.run(_timed(folder, together=True))
    peak = torch.cuda.max_memory_allocated() / 2**30
    yield f"{torch.cuda.get_device_name()}, peak {peak:.0f} GiB"
    reusable, batches.can_reuse_prefixes = batches.can_reuse_prefixes, lambda network: False
    slow = asyncio.run(_timed(folder, together=False))
    batches.can_reuse_prefixes = reusable
    for name, (seconds, busy, replies, count) in fast.items():
        alone, idle, plain, _ = slow[name]
        same = sum(_gist(one) == _gist(other) for one, other in zip(replies, plain, strict=True))
        yield (
            f"{count} {name}: {1 / seconds:.0f} a second at {busy:.0f}% utilisation, against "
            f"{1 / alone:.1f} at {idle:.0f}% (a sample of {SAMPLE}, {same} with the same reply): "
            f"{alone / seconds:.1f}x"
        )


def _gist(reply):
    return reply.text if hasattr(reply, "text") else reply.word
