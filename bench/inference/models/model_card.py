"""A model card: where a model is, and how to run it."""

import os
import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, JsonValue, PositiveInt, field_serializer, field_validator

from bench.files import SHIPPED, Strict, read_toml, validate
from bench.inference.models.addresses import resembles_url, shown
from bench.prompts import MAX_PROMPT_LENGTH

# Cards travel in manifests, so they may not set what loads code, opens ports or drops the key.
VLLM_OPTIONS = frozenset(
    """
    attention-backend block-size cpu-offload-gb data-parallel-address data-parallel-backend
    data-parallel-rpc-port data-parallel-size data-parallel-size-local disable-custom-all-reduce
    distributed-executor-backend enable-expert-parallel enforce-eager kv-cache-dtype
    master-addr master-port max-num-batched-tokens max-num-seqs
    mm-encoder-tp-mode mm-processor-cache-gb nnodes node-rank pipeline-parallel-size
    reasoning-parser tensor-parallel-size
    """.split()  # noqa: SIM905
)
KEY_VARIABLE = "BENCH_API_KEY"
CHANGE_REPLIES = ("kv-cache-dtype", "reasoning-parser")  # the rest change only their rounding
_CLUSTER = re.compile(r"addr|port|node|(?:parallel|executor)-backend")
_INPUTS = {"images", "videos", "audio", "text", "conversation", "messages", "tokenize"}


class ModelCard(Strict):
    source: Annotated[str, Field(min_length=1)]  # anything that --model takes, but a card
    revision: str | None = None
    base: str | None = None  # for an adapter whose own configuration names it wrongly
    tokenizer: str | None = None  # a model whose tokenizer, processor and template fill any gaps
    family: str = ""
    tested: str = ""  # where it has been run; a note for people
    vision: bool | None = None  # this and `thinking` are read from the model if left out
    thinking: Literal["never", "optional", "always"] | None = None
    system: Annotated[str, Field(max_length=MAX_PROMPT_LENGTH)] = ""  # in all that it is asked
    thinking_switch: str = "enable_thinking"
    context: PositiveInt | None = None
    dtype: Literal["auto", "bfloat16", "float16", "float32"] = "auto"
    quantization: Literal["fp8"] | None = None
    concurrency: PositiveInt | None = None
    # The prefix keeps a card from sending some other service's key to its own server.
    key_variable: Annotated[str, Field(pattern=r"^BENCH_\w+$")] = KEY_VARIABLE
    template_options: dict[str, JsonValue] = {}
    image_options: dict[str, JsonValue] = {}
    vllm: dict[str, bool | int | float | str] = {}

    @field_serializer("source")
    def _without_keys(self, source: str) -> str:
        return shown(source)

    @field_validator("vllm")
    @classmethod
    def _passed_through(cls, options: dict[str, bool | str]) -> dict[str, bool | str]:
        options = {key.replace("_", "-"): value for key, value in options.items()}
        for key, value in options.items():
            if key not in VLLM_OPTIONS:
                raise ValueError(f"{key!r} is not one of {', '.join(sorted(VLLM_OPTIONS))}")
            if key.endswith(("-size", "nnodes")) and not (isinstance(value, int) and value > 0):
                raise ValueError(f"{key} must be a whole number above 0")
            if "backend" in key and not re.fullmatch(r"\w+", str(value)):
                raise ValueError(f"{key} must be the name of a built-in back end")
        return options

    @field_validator("template_options", "image_options")
    @classmethod
    def _no_remote_code(cls, options: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if "trust_remote_code" in options:
            raise ValueError("remote model code is never run")
        if taken := sorted(_INPUTS & options.keys()):
            raise ValueError(f"{taken[0]} comes from the game, and is not an option")
        return options

    @field_validator("image_options")
    @classmethod
    def _no_paths(cls, options: dict[str, JsonValue]) -> dict[str, JsonValue]:
        for key, value in options.items():
            if re.search(r"file|path|dir", key) or re.search(r"[/~]|[\"']\.", repr(value)):
                raise ValueError(f"{key} may not name a file")
        return options

    @property
    def joins_a_cluster(self) -> bool:
        return any(_CLUSTER.search(key) and value != "mp" for key, value in self.vllm.items())

    def parallel(self, kind: Literal["tensor", "pipeline", "data"]) -> int:
        return int(self.vllm.get(f"{kind}-parallel-size", 1))


def shipped_cards() -> dict[str, Path]:
    return {path.stem: path for path in sorted((SHIPPED / "models").glob("*.toml"))}


def read_card(path: Path) -> ModelCard:
    card = validate(ModelCard, read_toml(path), path)
    names = {key: getattr(card, key) for key in ("source", "base", "tokenizer")}
    return card.model_copy(update={k: beside(path.parent, v) for k, v in names.items() if v})


def beside(folder: Path, name: str) -> str:
    """A model's name, as a file in `folder` means it. The current folder plays no part."""
    path = folder / Path(name).expanduser()
    is_path = name.startswith((".", "~")) or name.lower().endswith((".toml", ".gguf"))
    if os.path.lexists(path) or (is_path and not resembles_url(name)):
        return str(path.resolve())
    return name
