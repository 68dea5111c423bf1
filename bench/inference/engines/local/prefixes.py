"""The keys and values of prompts already read, kept so that no prefix is read twice."""

import itertools
from collections import OrderedDict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

import torch

BLOCK = 16

_serial = itertools.count()


@dataclass(frozen=True, eq=False)
class Block:
    """A picture's head, or BLOCK tokens that follow another block."""

    kv: torch.Tensor  # a row for each token, with every layer's keys and values side by side
    shift: int = 0  # what the picture adds to later tokens' positions (M-RoPE models)
    serial: int = field(default_factory=_serial.__next__)


class Prefixes:
    """Holds at most `budget` bytes, and forgets the least recently used first."""

    def __init__(self, budget: int) -> None:
        self._budget, self._bytes = budget, 0
        self._blocks: OrderedDict[Hashable, Block] = OrderedDict()

    def get(self, key: Hashable) -> Block | None:
        if block := self._blocks.get(key):
            self._blocks.move_to_end(key)
        return block

    def put(self, key: Hashable, kv: torch.Tensor, shift: int = 0) -> Block:
        if block := self.get(key):
            return block
        block = self._blocks[key] = Block(kv.clone(), shift)  # a view would keep its whole batch
        self._bytes += kv.nbytes
        while self._bytes > self._budget:
            self._bytes -= self._blocks.popitem(last=False)[1].kv.nbytes
        return block

    def clear(self) -> None:
        self._blocks.clear()
        self._bytes = 0


def key_after(parent: Hashable, tokens: Sequence[int]) -> Hashable:
    return parent, tuple(tokens[:BLOCK])
