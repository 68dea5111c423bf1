"""Folders as training tools leave them: what cannot be played, and what to do about it."""

import re
from pathlib import Path
from typing import Any

import msgspec

from bench.errors import UserError
from bench.inference.models.formats import Format
from bench.inference.models.hub import Files

CONFIGS = ("config.json", "adapter_config.json")

_RESAVE = "Load it with {}, and save it again with save_pretrained, which writes safetensors."
_PICKLED = "pickled weights, which are never read."
_CARD = 'write a card with source = "{}" and tokenizer = "OWNER/BASE-MODEL"'
_OTHER_WEIGHTS = {
    "*.gguf": "GGUF weights. Serve them with llama.cpp or Ollama, and name that as NAME@URL.",
    "adapter_model.bin": f"{_PICKLED} {_RESAVE.format('peft')}",
    "pytorch_model*.bin": f"{_PICKLED} {_RESAVE.format('transformers')}",
    "global_step*": "DeepSpeed's shards. Join them with `zero_to_fp32.py --safe_serialization`.",
    "**/*.distcp": "FSDP's shards. Join them with `accelerate merge-weights`.",
    "model_world_size*": "FSDP's shards. Join them with your trainer's model merger.",
    "*.ckpt": f"a trainer's own state. {_RESAVE.format('that trainer')}",
    "model*.pt": f"a trainer's own state. {_RESAVE.format('that trainer')}",
}
_WRAPPED = {
    r"lora_[AB]\.|\.base_layer\.": "an unmerged adapter. Save the result of merge_and_unload()",
    r"_orig_mod\.": "torch.compile's wrapper. Save its `_orig_mod`",
    r"^(?:module|pretrained_model|base_model\.model)\.": "a wrapper. Save the model inside it",
}
_NOT_A_WRITER = re.compile(r"For\w*Classification|ForMaskedLM|ForQuestionAnswering|RewardModel")
_MAX_HEADER_BYTES = 100_000_000


def refuse_file(path: Path) -> UserError:
    """For a file that was named in place of a model's folder."""
    for pattern, remedy in _OTHER_WEIGHTS.items():
        if Path(path.name.lower()).match(pattern.removeprefix("**/")):
            return UserError(f"{path} holds {remedy}")
    if any((path.parent / name).exists() for name in CONFIGS):
        return UserError(f"{path} is one file of a model. Name its folder, {path.parent}.")
    return UserError(f"{path} is a file. Name a folder that save_pretrained has written.")


def check_folder(folder: Path) -> None:
    """Refuse a folder that has no configuration, or no weights of the kind that we read."""
    has_config = any((folder / name).exists() for name in CONFIGS)
    has_weights = any(folder.glob("*.safetensors"))
    if has_config and has_weights:
        return
    inner = {path.parent for name in CONFIGS for path in folder.glob(f"*/{name}")}
    if inner and not has_weights:
        last = max(inner, key=lambda path: (len(path.name), path.name))
        raise UserError(f"{folder} is no model itself, but holds some. Name one, such as {last}.")
    for pattern, remedy in _OTHER_WEIGHTS.items():
        places = (pattern.removeprefix("**/"), pattern.removeprefix("*"))
        if not has_weights and any(any(folder.glob(each)) for each in places):
            raise UserError(f"{folder} holds {remedy}")
    if has_weights:
        raise UserError(f"{folder} has weights but no config.json. Copy in its base model's.")
    lacking = "safetensors weights" if has_config else "config.json and no weights"
    raise UserError(f"{folder} has no {lacking}. Save the model there with save_pretrained.")


def check_model(files: Files, config: dict[str, Any], format_: Format) -> None:
    """Refuse a model that cannot chat."""
    source = files.source
    kinds = " ".join(map(str, config.get("architectures") or ()))
    if _NOT_A_WRITER.search(kinds) or config.get("is_encoder_decoder"):
        raise UserError(f"{source} is a {kinds or 'model'} that cannot chat. Name a chat model.")
    if "quantization" in config:
        raise UserError(f"{source} is quantised for MLX. Serve it, and name that as NAME@URL.")
    if not format_.template and not format_.tokenizer:
        raise UserError(
            f"{source} has no tokenizer files, and so no chat template: save the tokenizer that "
            f"it was trained with into it, or {_CARD.format(source)}."
        )
    if not format_.template:
        raise UserError(
            f"{source} has no chat template: use its instruction-tuned version, or put the "
            "template that it was trained with beside it, as chat_template.jinja."
        )


def check_loadable(files: Files, format_: Format) -> None:
    """Refuse local files that do not go together. A model from the hub is taken on trust."""
    if files.commit and len(format_.places) == 1:
        return
    source, config = files.source, files.read_json("config.json")
    if "vision_config" in config and format_.tokenizer and not format_.processor:
        raise UserError(
            f"{source} has a tokenizer but no processor for pictures: save the processor that it "
            f"was trained with into it, or {_CARD.format(source)}."
        )
    size = (config.get("text_config") or config).get("vocab_size")
    beyond = [token for token, id_ in format_.added_tokens.items() if size and id_ >= size]
    if used := [token for token in beyond if token in format_.template]:
        raise UserError(
            f"{source} has no embedding for {used[0]}, which the chat template uses. Name the "
            "tokenizer that it was trained with, or save the model with its resized embeddings."
        )
    for name in files.weight_files() if not files.commit else ():
        names = "\n".join(tensor_names(files.folder / name))
        for pattern, remedy in _WRAPPED.items():
            if re.search(pattern, names, re.MULTILINE):
                raise UserError(f"{source} was saved inside {remedy} with save_pretrained.")


def tensor_names(path: Path) -> list[str]:
    """From a safetensors file's header, which also tells whether all of the file is there."""
    again = "Wait until it has been written, or copy it again."
    if not path.is_file():
        raise UserError(f"{path} is missing. {again}")
    with path.open("rb") as file:
        start = file.read(9)
        if start.startswith(b"version "):
            raise UserError(f"{path} is only Git LFS's pointer to the weights. Run `git lfs pull`.")
        length = int.from_bytes(start[:8], "little")
        if len(start) == 9 and (start[8:] != b"{" or length > _MAX_HEADER_BYTES):
            return []  # not safetensors at all, which the engine will say
        text = start[8:] + file.read(max(length - 1, 0))
    try:
        header = msgspec.json.decode(text)
        header.pop("__metadata__", None)
        end = 8 + length + max((each["data_offsets"][1] for each in header.values()), default=0)
    except (msgspec.DecodeError, LookupError, TypeError):
        end = None
    if end is None or end > path.stat().st_size:
        raise UserError(f"{path} is cut short. {again}")
    return sorted(header)
