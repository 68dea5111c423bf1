"""Which LoRA adapters an engine applies in full."""

import re

from bench.errors import UserError
from bench.inference.hub import Files

_WEIGHTS = "adapter_model.safetensors"
_VISION = re.compile(r"vision|visual|connector|projector|merger|audio")
_RANKS = (8, 16, 32, 64, 128, 256, 320, 512)


def check_adapter(files: Files, engine: str) -> None:
    """Refuse an adapter that would play as something between itself and its base."""
    config = files.read_json("adapter_config.json")
    if config.get("peft_type") != "LORA":
        raise UserError(f"{files.source} is not a LoRA adapter. Merge it into its base model.")
    names = _tensor_names(files)
    merge = "Merge it into its base model (PEFT's merge_and_unload), and play the result."
    # Biases and whole layers would be written into the base, which other players share.
    if whole := [name for name in names if "lora_" not in name]:
        raise UserError(f"{files.source} replaces {whole[0]}, which an adapter cannot. {merge}")
    if engine != "vllm":
        return
    skipped = [f"its vision layers ({name})" for name in names if _VISION.search(name)]
    skipped += [key for key in ("use_dora", "lora_bias") if config.get(key)]
    if skipped:
        raise UserError(
            f"vLLM would apply {files.source} without {skipped[0]}. {merge} "
            "Or use --engine transformers."
        )


def rank_limit(files: Files) -> int:
    """The smallest --max-lora-rank that vLLM accepts and the adapter fits."""
    config = files.read_json("adapter_config.json")
    rank = max([config.get("r", 8), *(config.get("rank_pattern") or {}).values()])
    return next((limit for limit in _RANKS if limit >= rank), _RANKS[-1])


def _tensor_names(files: Files) -> list[str]:
    path = files.find(_WEIGHTS)
    if path is None:
        raise UserError(f"{files.source} has no {_WEIGHTS}.")
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, "numpy") as tensors:
            return sorted(tensors.keys())
    except SafetensorError as error:
        raise UserError(f"{path} cannot be read: {error}.") from None
