"""One padded forward pass over rows whose prefixes are already known."""

import inspect
from collections.abc import Sequence
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import DynamicCache


def can_reuse_prefixes(network: Any) -> bool:
    """Recurrent layers keep a state, not keys and values, so it cannot be cut at a prefix."""
    config = network.config.get_text_config()
    kinds = {type(layer).__name__ for layer in DynamicCache(config=network.config).layers}
    plain = kinds <= {"DynamicLayer", "DynamicSlidingWindowLayer"}
    return plain and not getattr(config, "num_kv_shared_layers", 0)


class Forward:
    def __init__(self, network: Any) -> None:
        self._network = network
        self.device: torch.device = network.device
        # transformers renamed it, and a version that does not know a name ignores it.
        is_renamed = "cache" in inspect.signature(network.forward).parameters
        self._cache_keyword = "cache" if is_renamed else "past_key_values"
        cache = DynamicCache()
        self._call(cache, input_ids=torch.zeros((1, 1), dtype=torch.long))
        self._layout = [(each.shape[1], each.shape[3], each.device) for each in _tensors(cache)]
        self.nothing = self.unpack(cache, 0)[0, :0]
        self.bytes_per_token = self.nothing.shape[1] * self.nothing.element_size()

    def heads(self, inputs: dict[str, Any]) -> tuple[torch.Tensor, list[int]]:
        """Read heads of one length. Returns their keys and values, and their position shifts."""
        cache = DynamicCache()
        self._call(cache, **inputs, logits_to_keep=1)
        shifts = getattr(self._network.base_model, "rope_deltas", None)
        kv = self.unpack(cache, 0)
        return kv, [0] * len(kv) if shifts is None else shifts.flatten().tolist()

    def pack(self, known: Sequence[Sequence[torch.Tensor]]) -> tuple[Any, torch.Tensor]:
        """A cache of each row's known pieces, padded on the left, and its attention mask."""
        lengths = torch.tensor([sum(map(len, pieces)) for pieces in known])
        width = int(lengths.max())
        cache = DynamicCache()
        if width:
            blank = self.nothing.new_zeros((width, self.nothing.shape[1]))
            padded = [
                piece
                for pieces, length in zip(known, lengths.tolist(), strict=True)
                for piece in (blank[: width - length], *pieces)
            ]
            whole = torch.cat(padded).view(len(known), width, -1)
            parts = whole.split([heads * size for heads, size, _ in self._layout], dim=2)
            tensors = [
                part.unflatten(2, (heads, size)).transpose(1, 2).to(device)
                for part, (heads, size, device) in zip(parts, self._layout, strict=True)
            ]
            for layer in range(len(tensors) // 2):
                cache.update(tensors[2 * layer], tensors[2 * layer + 1], layer)
        return cache, (torch.arange(width) >= width - lengths[:, None]).long().to(self.device)

    def unpack(self, cache: Any, start: int) -> torch.Tensor:
        """The cache from column `start` on, as (row, token, every layer's keys and values)."""
        parts = [each[:, :, start:].transpose(1, 2).flatten(2) for each in _tensors(cache)]
        return torch.cat([part.to(self.device) for part in parts], dim=2)

    def extend(
        self, cache: Any, mask: torch.Tensor, tokens: Sequence[Sequence[int]], starts: Sequence[int]
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Read each row's `tokens` from position `starts`. Returns its last logits, and the mask.

        New tokens are padded on the right, so that no row has a gap for a sliding window to count.
        """
        ids = pad_sequence([torch.tensor(row) for row in tokens], batch_first=True)
        lengths = torch.tensor([len(row) for row in tokens])
        columns = torch.arange(ids.shape[1])
        mask = torch.cat([mask, (columns < lengths[:, None]).to(mask)], dim=1)
        positions = torch.tensor(starts)[:, None] + torch.minimum(columns, lengths[:, None] - 1)

        def last_only(_: object, inputs: tuple[torch.Tensor]) -> torch.Tensor:
            return inputs[0][torch.arange(len(ids)), lengths - 1].unsqueeze(1)

        with self._network.get_output_embeddings().register_forward_pre_hook(last_only):
            logits = self._call(cache, input_ids=ids, attention_mask=mask, position_ids=positions)
        return logits[:, -1].float().to(self.device), mask

    def _call(self, cache: Any, **inputs: Any) -> torch.Tensor:
        inputs = on_device(self._network, inputs) | {self._cache_keyword: cache}
        logits: torch.Tensor = self._network(**inputs, use_cache=True).logits
        return logits


def on_device(network: Any, inputs: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value.to(network.device, network.dtype if value.is_floating_point() else None)
        if torch.is_tensor(value)
        else value
        for name, value in inputs.items()
    }


def _tensors(cache: Any) -> list[torch.Tensor]:
    return [tensor for layer in cache.layers for tensor in (layer.keys, layer.values)]
