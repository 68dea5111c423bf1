"""Answering a batch while reading each picture and each shared prefix only once."""

import threading
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch

from bench.inference.engines.local.forward import Forward
from bench.inference.engines.local.prefixes import BLOCK, Block, Prefixes, key_after
from bench.inference.engines.local.sampling import Sampler, Writing


@dataclass(eq=False)
class Prompt:
    """A prompt on its way through the network."""

    parent: Hashable  # what its next block hangs from
    unread: list[int]
    head_inputs: dict[str, Any] | None = None  # a picture that has yet to be read
    known: list[torch.Tensor] = field(default_factory=list)
    position: int = 0
    logits: torch.Tensor | None = None

    def follow(self, block: Block) -> None:
        self.parent = block.serial
        self.known.append(block.kv)
        self.position += len(block.kv) + block.shift


class Reuse:
    def __init__(self, forward: Forward, prefixes: Prefixes) -> None:
        self._forward, self.prefixes = forward, prefixes
        on_cpu = forward.device.type == "cpu"
        self._tokens_a_pass, self._pictures_a_pass = (1024, 1) if on_cpu else (16_384, 16)

    def read(self, rows: Sequence[Prompt]) -> torch.Tensor:
        """Read whole prompts, and return the logits that follow each."""
        self._read_pictures([row for row in rows if row.head_inputs])
        waiting = list(rows)
        while waiting:
            # Of the rows that go on alike, one is read now, and the rest find its blocks next.
            leaders: dict[Hashable, Prompt] = {}
            for row in waiting:
                self._skip_known(row)
                shared = len(row.unread) > BLOCK
                leaders.setdefault(key_after(row.parent, row.unread) if shared else row, row)
            for chunk in self._chunks(list(leaders.values())):
                self._read_text(chunk)
            waiting = [row for row in waiting if row.logits is None]
        return torch.stack([row.logits for row in rows if row.logits is not None])

    def write(
        self,
        rows: Sequence[Prompt],
        writings: Sequence[Writing],
        sampler: Sampler,
        closing: threading.Event,
    ) -> Iterator[Writing]:
        """Write all the replies together, and yield each as it is completed."""
        logits = self.read(rows)
        cache, mask = self._forward.pack([row.known for row in rows])
        positions = [row.position for row in rows]
        while not closing.is_set():
            tokens = sampler.step(writings, logits)
            yield from (writing for writing in writings if writing.said)
            going = [n for n, writing in enumerate(writings) if not writing.said]
            if not going:
                return
            if len(going) < len(writings):
                cache.batch_select_indices(torch.tensor(going))
                mask = mask[going]
                writings, positions = [writings[n] for n in going], [positions[n] for n in going]
            logits, mask = self._forward.extend(
                cache, mask, [[tokens[n]] for n in going], positions
            )
            positions = [position + 1 for position in positions]

    def _read_pictures(self, rows: Sequence[Prompt]) -> None:
        alike: defaultdict[Hashable, dict[Hashable, dict[str, Any]]] = defaultdict(dict)
        for row in rows:
            inputs = row.head_inputs or {}
            alike[tuple(value.shape for value in inputs.values())][row.parent] = inputs
        blocks = {}
        for heads in alike.values():
            keys = list(heads)
            for start in range(0, len(keys), self._pictures_a_pass):
                chunk = keys[start : start + self._pictures_a_pass]
                names = heads[chunk[0]]
                inputs = {name: torch.cat([heads[key][name] for key in chunk]) for name in names}
                for key, kv, shift in zip(chunk, *self._forward.heads(inputs), strict=True):
                    blocks[key] = self.prefixes.put(key, kv, shift)
        for row in rows:
            row.follow(blocks[row.parent])
            row.head_inputs = None

    def _skip_known(self, row: Prompt) -> None:
        # The last token is always read, since only a forward pass gives logits.
        while len(row.unread) > BLOCK and (
            block := self.prefixes.get(key_after(row.parent, row.unread))
        ):
            row.follow(block)
            del row.unread[:BLOCK]

    def _chunks(self, rows: list[Prompt]) -> Iterator[list[Prompt]]:
        """Rows of like length, so that little of a pass is padding."""
        chunk: list[Prompt] = []
        tokens = 0
        for row in sorted(rows, key=lambda row: len(row.unread)):
            padded = (len(chunk) + 1) * len(row.unread)
            padding = padded - tokens - len(row.unread)
            if chunk and (padded > self._tokens_a_pass or padding > self._tokens_a_pass // 12):
                yield chunk
                chunk, tokens = [], 0
            chunk.append(row)
            tokens += len(row.unread)
        yield chunk

    def _read_text(self, rows: Sequence[Prompt]) -> None:
        cache, mask = self._forward.pack([row.known for row in rows])
        unread, positions = [row.unread for row in rows], [row.position for row in rows]
        logits, _ = self._forward.extend(cache, mask, unread, positions)
        for row, last, kv in zip(
            rows, logits, self._forward.unpack(cache, mask.shape[1]), strict=True
        ):
            while len(row.unread) >= BLOCK:
                row.follow(self.prefixes.put(key_after(row.parent, row.unread), kv[:BLOCK]))
                kv, row.unread = kv[BLOCK:], row.unread[BLOCK:]
            row.known.append(kv[: len(row.unread)].clone())
            row.position += len(row.unread)
            row.unread, row.logits = [], last
