"""Cutting the waiting requests into batches that fit in memory, and answering them."""

import gc
import itertools
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, cast

import psutil
import torch

from bench.errors import Failure, UserError
from bench.inference.dispatch.requests import Choose, ContextFull, Request, Say, prefix_of
from bench.inference.engines.local.forward import Forward, can_reuse_prefixes
from bench.inference.engines.local.loading import Loaded
from bench.inference.engines.local.prefixes import Prefixes
from bench.inference.engines.local.prompts import split_at_picture, to_tensors
from bench.inference.engines.local.reuse import Prompt, Reuse
from bench.inference.engines.local.sampling import Sampler
from bench.inference.engines.local.uncached import generate_uncached, prefill_uncached
from bench.inference.models.spec import ModelSpec

_COPIES = 3  # of a batch's keys and values that exist at once while it is padded and extended
_WHOLE_BYTES_PER_TOKEN = 200_000  # a stand-in where the cache cannot be measured by the token


@dataclass(eq=False)
class Queued:
    model: ModelSpec
    request: Request
    deliver: Callable[[object], object]  # takes the reply, or an exception
    done: bool = False

    def finish(self, reply: object) -> None:
        self.done = True
        self.deliver(reply)


class Batcher:
    @torch.inference_mode()
    def __init__(self, loaded: Loaded, context: int, closing: threading.Event) -> None:
        self._loaded, self._context, self._closing = loaded, context, closing
        self._sampler = Sampler(loaded)
        device = loaded.network.device
        on_cuda = device.type == "cuda"
        free = torch.cuda.mem_get_info(device)[0] if on_cuda else psutil.virtual_memory().available
        # Other models load later, and need room too.
        self._budget = free // 3 if on_cuda else min(free // 4, 2 * 2**30)
        # A picture takes a CPU a second or more, and replies should not all wait for the last.
        self._new_pictures = 8 if device.type == "cpu" else 256
        self._reuse: Reuse | None = None
        self._bytes_per_token = _WHOLE_BYTES_PER_TOKEN
        self._row_bytes = 16 * len(loaded.tokenizer)  # logits, noise and masks
        if can_reuse_prefixes(loaded.network):
            forward = Forward(loaded.network)
            self._reuse = Reuse(forward, Prefixes(free // 6))
            self._bytes_per_token = _COPIES * forward.bytes_per_token

    def answer(self, jobs: Sequence[Queued]) -> None:
        def kind(job: Queued) -> tuple[str, bool, bool]:
            return str(job.model.revision), isinstance(job.request, Say), not job.request.picture

        ordered = sorted(jobs, key=lambda job: (kind(job), prefix_of(job.request)))
        for _, group in itertools.groupby(ordered, key=kind):
            alike = list(group)
            try:
                adapter = self._loaded.switch_to(alike[0].model)
                while (
                    left := [job for job in alike if not job.done]
                ) and not self._closing.is_set():
                    self._answer_alike(adapter, left)
            except (UserError, Failure) as error:
                for job in alike:
                    job.finish(error)

    def close(self) -> None:
        self.__dict__.clear()
        gc.collect()
        torch.cuda.empty_cache()

    @torch.inference_mode()
    def _answer_alike(self, adapter: str, jobs: Sequence[Queued]) -> None:
        """Answer `jobs`, or as many as memory allows before the batches have to shrink."""
        try:
            for batch in self._batches(adapter, jobs):
                if self._closing.is_set():
                    return
                if isinstance(jobs[0].request, Say):
                    self._write(batch)
                else:
                    self._choose(batch)
        except torch.OutOfMemoryError:
            if self._budget < 2**20:
                raise Failure(f"{jobs[0].model.label} ran out of GPU memory.") from None
            self._budget //= 2
            if self._reuse:
                self._reuse.prefixes.clear()

    def _batches(self, adapter: str, jobs: Sequence[Queued]) -> Iterator[dict[Queued, Prompt]]:
        batch: dict[Queued, Prompt] = {}
        heads: dict[Hashable, dict[str, Any]] = {}
        longest = 0
        for job in jobs:
            row = self._row(adapter, job.request, heads)
            head = row.head_inputs["input_ids"].shape[1] if row.head_inputs else 0
            prompt = head + sum(map(len, row.known)) + len(row.unread)
            budget = job.request.max_tokens if isinstance(job.request, Say) else 1
            if prompt + budget > self._context:
                sizes = f"{prompt} tokens, plus a budget of {budget}, exceed {self._context}"
                job.finish(ContextFull(f"the prompt's {sizes}"))
                continue
            # Few replies use a large budget. If they do, the batch shrinks and is tried again.
            longest = max(longest, prompt + min(budget, 512))
            batch[job] = row
            pixels = sum(value.nbytes for inputs in heads.values() for value in inputs.values())
            needed = pixels + len(batch) * (longest * self._bytes_per_token + self._row_bytes)
            if needed >= self._budget or len(heads) >= self._new_pictures:
                yield batch
                batch, heads, longest = {}, {}, 0
        if batch:
            yield batch

    def _row(self, adapter: str, request: Request, heads: dict[Hashable, dict[str, Any]]) -> Prompt:
        head, tokens = split_at_picture(self._loaded, request)
        if max(tokens, default=0) >= self._loaded.network.get_input_embeddings().weight.shape[0]:
            raise UserError(
                f"{self._loaded.model.label} has no embedding for a token that its tokenizer has. "
                "Name the tokenizer that it was trained with, or save its resized embeddings."
            )
        if not request.picture:
            return Prompt(adapter, tokens)
        row = Prompt((adapter, request.picture.digest, head), tokens)
        if self._reuse and (block := self._reuse.prefixes.get(row.parent)):
            row.follow(block)
            return row
        if row.parent not in heads:
            heads[row.parent] = to_tensors(self._loaded, [head], [request.picture])
        row.head_inputs = heads[row.parent]
        return row

    def _choose(self, batch: dict[Queued, Prompt]) -> None:
        requests = [cast(Choose, job.request) for job in batch]
        if self._reuse:
            logits = self._reuse.read(list(batch.values()))
        else:
            logits = prefill_uncached(self._loaded, requests)
        for job, verdict in zip(batch, self._sampler.verdicts(requests, logits), strict=True):
            job.finish(verdict)

    def _write(self, batch: dict[Queued, Prompt]) -> None:
        jobs = {self._sampler.begin(cast(Say, job.request)): job for job in batch}
        if self._reuse:
            rows = list(batch.values())
            for writing in self._reuse.write(rows, list(jobs), self._sampler, self._closing):
                jobs[writing].finish(writing.said)
        else:
            generate_uncached(self._loaded, list(jobs), self._sampler, self._closing)
            for writing, job in jobs.items():
                if writing.said:
                    job.finish(writing.said)
