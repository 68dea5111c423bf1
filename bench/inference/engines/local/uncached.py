"""Answering a batch from whole prompts, for networks whose state cannot be cut at a prefix."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import torch
from transformers import GenerationConfig

from bench.inference.dispatch.requests import Request
from bench.inference.engines.local.forward import on_device
from bench.inference.engines.local.loading import Loaded
from bench.inference.engines.local.prompts import render, to_tensors
from bench.inference.engines.local.sampling import Sampler, Writing


def prefill_uncached(loaded: Loaded, requests: Sequence[Request]) -> torch.Tensor:
    """The logits that follow each prompt."""
    seen: list[torch.Tensor] = []

    def keep(_: object, logits: torch.Tensor) -> torch.Tensor:
        seen.append(logits.clone())
        return logits

    _generate(loaded, requests, 1, logits_processor=[keep])
    return seen[0]


def generate_uncached(
    loaded: Loaded, writings: Sequence[Writing], sampler: Sampler, closing: threading.Event
) -> None:
    def pick(_: object, logits: torch.Tensor) -> torch.Tensor:
        going = [n for n, writing in enumerate(writings) if not writing.said]
        forced = torch.zeros_like(logits)
        if going:
            forced[going, sampler.step([writings[n] for n in going], logits[going])] = 1.0
        return forced

    def done(tokens: torch.Tensor, *_: object, **__: object) -> torch.Tensor:
        finished = [bool(writing.said) or closing.is_set() for writing in writings]
        return torch.tensor(finished, device=tokens.device)

    requests = [writing.request for writing in writings]
    budget = max(request.max_tokens for request in requests)
    _generate(loaded, requests, budget, logits_processor=[pick], stopping_criteria=[done])


def _generate(
    loaded: Loaded, requests: Sequence[Request], tokens: int, **hooks: list[Callable[..., Any]]
) -> None:
    tokenizer = loaded.tokenizer
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    pictures = [request.picture for request in requests if request.picture]
    inputs = to_tensors(loaded, [render(loaded, request) for request in requests], pictures)
    # Replaced, not overridden: `generate` fills whatever is left unset from the model's own.
    loaded.network.generation_config = GenerationConfig(
        max_new_tokens=tokens, do_sample=False, pad_token_id=tokenizer.pad_token_id
    )
    loaded.network.generate(**on_device(loaded.network, inputs), **hooks)
