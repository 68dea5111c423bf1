"""What a model is, from its configuration alone: no weights are read."""

import re
from typing import Any

from pydantic import ValidationError

from bench.errors import UserError
from bench.files import Strict
from bench.inference.dispatch.replies import CLOSES_REASONING, OPENS_REASONING
from bench.inference.models.checkpoints import check_model
from bench.inference.models.formats import Format
from bench.inference.models.hub import Files

_DTYPE_BYTES = {"float32": 4, "bfloat16": 2, "float16": 2}


class Facts(Strict):
    vision: bool
    always_thinks: bool
    family: str
    context: int
    disk_bytes: int
    parameters: int | None  # None for quantised weights, which take in memory what they do on disk
    kv_per_token: int  # values, not bytes
    heads: int

    def weight_bytes(self, bytes_per_parameter: float) -> int:
        return int(self.parameters * bytes_per_parameter) if self.parameters else self.disk_bytes


def read_facts(files: Files, format_: Format) -> Facts:
    config = files.read_json("config.json")
    if not config:
        raise UserError(f"{files.source} has no config.json, so it is not a model.")
    check_model(files, config, format_)
    try:
        return _facts(files, config, format_.template)
    except (ArithmeticError, AttributeError, TypeError, ValidationError) as error:
        cause = str(error).splitlines()[0]
        raise UserError(f"The config.json of {files.source} cannot be read: {cause}.") from None


def _facts(files: Files, config: dict[str, Any], template: str) -> Facts:
    text: dict[str, Any] = config.get("text_config") or config.get("llm_config") or config
    heads = text.get("num_attention_heads") or 32
    head_size = text.get("head_dim") or text.get("hidden_size", 4096) // heads
    kinds = text.get("layer_types") or ["full_attention"] * text.get("num_hidden_layers", 32)
    layers = sum("attention" in kind and kind != "linear_attention" for kind in kinds)
    disk_bytes = sum(map(files.size, files.weight_files()))
    dtype = config.get("dtype") or config.get("torch_dtype") or text.get("dtype")
    quantised = "quantization_config" in config or "quantization_config" in text
    return Facts(
        vision="vision_config" in config,
        always_thinks=_always_thinks(template),
        family=re.split(r"[\d_-]", config.get("model_type", ""))[0],
        context=text.get("max_position_embeddings") or 8192,
        disk_bytes=disk_bytes,
        parameters=None if quantised else disk_bytes // _DTYPE_BYTES.get(str(dtype), 2),
        kv_per_token=2 * layers * (text.get("num_key_value_heads") or heads) * head_size,
        heads=heads,
    )


def _always_thinks(template: str) -> bool:
    """Whether the template opens every reply with reasoning, and has no switch for that."""
    opening = template.rpartition("add_generation_prompt")[2]
    return bool(OPENS_REASONING.search(opening)) and not (
        CLOSES_REASONING.search(opening) or "thinking" in opening
    )
