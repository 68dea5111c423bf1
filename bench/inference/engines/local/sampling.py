"""From logits to replies: verdicts, and sampling under an Outlines constraint."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache

import torch
from outlines_core import Guide, Index, Vocabulary
from transformers.convert_slow_tokenizer import bytes_to_unicode

from bench.errors import UserError
from bench.inference.dispatch.constraints import first_tokens, pattern_of
from bench.inference.dispatch.replies import marks_reasoning, weigh
from bench.inference.dispatch.requests import Choose, Chosen, Said, Say
from bench.inference.engines.local.loading import Loaded


class Writing:
    """One reply as it is written. Its own generator makes it independent of its batch."""

    def __init__(self, request: Say, guide: Guide | None, device: torch.device) -> None:
        self.request, self.guide = request, guide
        self.generator = torch.Generator(device).manual_seed(request.seed)
        self.tokens: list[int] = []
        self.said: Said | None = None


class Sampler:
    def __init__(self, loaded: Loaded) -> None:
        self._tokenizer = tokenizer = loaded.tokenizer
        self._device = loaded.network.device
        listed = loaded.network.generation_config.eos_token_id
        ends = [tokenizer.eos_token_id, *(listed if isinstance(listed, list) else [listed])]
        self._ends = [token for token in ends if token is not None]
        added = tokenizer.added_tokens_decoder.items()
        special = {token: each.content for token, each in added if each.special}
        self._unspoken = {token for token in special if not marks_reasoning(special[token])}
        self._index = lru_cache(maxsize=512)(lambda pattern: Index(pattern, self._vocabulary))
        self._words = lru_cache(maxsize=None)(lambda words: first_tokens(words, self._first_token))

    def verdicts(self, requests: Sequence[Choose], logits: torch.Tensor) -> list[Chosen]:
        _refuse_nan(logits)
        tokens = sorted({token for request in requests for token in self._words(request.words)})
        verdicts = []
        for request, row in zip(requests, logits.softmax(-1)[:, tokens].tolist(), strict=True):
            mass, words = dict.fromkeys(request.words, 0.0), self._words(request.words)
            for token, probability in zip(tokens, row, strict=True):
                if token in words:
                    mass[words[token]] += probability
            verdicts.append(weigh(mass))
        return verdicts

    def begin(self, request: Say) -> Writing:
        pattern = pattern_of(request)
        return Writing(request, Guide(self._index(pattern)) if pattern else None, self._device)

    def step(self, writings: Sequence[Writing], logits: torch.Tensor) -> list[int]:
        """Add a token to each reply, and set `said` on those that are complete."""
        _refuse_nan(logits)
        if any(writing.guide for writing in writings):
            logits = logits.masked_fill(~self._allowed(writings, logits.shape[1]), -torch.inf)
        noise = torch.ones_like(logits)
        for row, writing in zip(noise, writings, strict=True):
            if writing.request.temperature:
                row.exponential_(generator=writing.generator)
        # The Gumbel trick. Rounding in the logits changes its pick only at a near tie.
        heat = logits.new_tensor([writing.request.temperature or 1.0 for writing in writings])
        tokens = (logits / heat[:, None] - noise.clamp_(min=1e-30).log_()).argmax(-1).tolist()
        for writing, token in zip(writings, tokens, strict=True):
            self._add(writing, token)
        return tokens

    def _add(self, writing: Writing, token: int) -> None:
        request, guide = writing.request, writing.guide
        complete = token in self._ends
        if not complete:
            writing.tokens.append(token)
            if guide:
                guide.advance(token, return_tokens=False)
                # Where only the end can follow, it is not worth a forward pass.
                complete = guide.is_finished() and len(guide.get_tokens()) == 1
            if request.stop:
                tail = self._tokenizer.decode(writing.tokens[-8:])
                complete = complete or any(stop in tail for stop in request.stop)
        if complete or len(writing.tokens) >= request.max_tokens:
            text = self._tokenizer.decode([t for t in writing.tokens if t not in self._unspoken])
            writing.said = Said(text, tokens=len(writing.tokens), cut_off=not complete)

    def _allowed(self, writings: Sequence[Writing], size: int) -> torch.Tensor:
        words = -(-max(size, len(self._tokenizer)) // 32)
        bits = torch.full((len(writings), words), -1, dtype=torch.int32)
        for row, writing in zip(bits, writings, strict=True):
            if writing.guide:
                writing.guide.write_mask_into(row.data_ptr(), words, row.element_size())
        places = torch.arange(32, dtype=torch.int32, device=self._device)
        return (bits.to(self._device)[:, :, None] >> places & 1).flatten(1)[:, :size].bool()

    def _first_token(self, text: str) -> tuple[int, str]:
        token = self._tokenizer.encode(text, add_special_tokens=False)[0]
        return token, self._tokenizer.decode([token])

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        """Tokens as bytes: outside Latin scripts, many tokens are part of a character."""
        tokens = self._tokenizer.get_vocab()
        byte_of = {character: byte for byte, character in bytes_to_unicode().items()}
        byte_level = "Ġthe" in tokens
        special = {*self._tokenizer.added_tokens_decoder, *self._ends}
        pieces = defaultdict(list)
        for text, token in tokens.items():
            if token in special and not text.isspace():
                continue
            if byte_level and all(character in byte_of for character in text):
                pieces[bytes(map(byte_of.__getitem__, text))].append(token)
            elif re.fullmatch(r"<0x[0-9A-F]{2}>", text):
                pieces[bytes.fromhex(text[3:5])].append(token)
            else:
                pieces[text.replace("▁", " ").encode()].append(token)
        return Vocabulary(self._ends[0], dict(pieces))


def _refuse_nan(logits: torch.Tensor) -> None:
    """Under a constraint, even these would spell a move."""
    if logits[:, 0].isnan().any():
        raise UserError("Its outputs are NaN: its training diverged, or it needs another `dtype`.")
