"""Which LoRA adapters an engine applies in full."""

import re

from bench.errors import UserError
from bench.inference.models.checkpoints import tensor_names
from bench.inference.models.hub import Files

_WEIGHTS = "adapter_model.safetensors"
_VISION = re.compile(r"vision|visual|connector|projector|merger|audio")
_RANKS = (8, 16, 32, 64, 128, 256, 320, 512)
_CHANGES_THE_BASE = re.compile(r"pissa|olora|corda|loftq|lora_ga", re.IGNORECASE)
_NOT_IN_VLLM = ("use_dora", "lora_bias", "alpha_pattern", "alora_invocation_tokens")


def check_adapter(files: Files, engine: str) -> None:
    """Refuse an adapter that would play as something between itself and its base."""
    config = files.read_json("adapter_config.json")
    merge = "Merge it into its base model (PEFT's merge_and_unload), and play the result."
    if config.get("peft_type") != "LORA":
        raise UserError(f"{files.source} is not a LoRA adapter. Merge it into its base model.")
    if (task := config.get("task_type")) not in (None, "CAUSAL_LM"):
        raise UserError(f"{files.source} was trained for {task}, not to chat. Name a chat model.")
    if not (path := files.find(_WEIGHTS)):
        raise UserError(
            f"{files.source} has adapter_config.json but no {_WEIGHTS}. Save the adapter again, "
            "or, if this is a merged model, delete that adapter_config.json."
        )
    if not (names := tensor_names(path)):
        raise UserError(f"{path} holds no tensors. Save the adapter again, from its whole weights.")
    if wrapper := re.search(r"_orig_mod|_fsdp_wrapped_module|(base_model\.model\.){2}", names[0]):
        raise UserError(
            f"{files.source} was saved inside a wrapper ({wrapper[0]}), so it fits no layer of its "
            "base. Unwrap the model, and save it again."
        )
    # All of these would be written into the base, which other players share.
    if whole := [name for name in names if "lora_" not in name]:
        raise UserError(f"{files.source} replaces {whole[0]}, which an adapter cannot. {merge}")
    start = _CHANGES_THE_BASE.match(str(config.get("init_lora_weights")))
    if change := (start and start[0]) or (config.get("layer_replication") and "layer_replication"):
        raise UserError(f"{files.source} was trained on a base that {change} had changed. {merge}")
    if engine != "vllm":
        return
    skipped = [f"its vision layers ({name})" for name in names if _VISION.search(name)]
    skipped += [key for key in _NOT_IN_VLLM if config.get(key)]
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
