"""A model card: where a model is, and how to run it."""

import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, JsonValue, PositiveInt, field_validator

from bench.files import SHIPPED, Strict, read_toml, validate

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


class ModelCard(Strict):
    source: Annotated[str, Field(min_length=1)]  # anything that --model takes, but a card
    revision: str | None = None
    family: str = ""
    tested: str = ""  # where it has been run; a note for people
    vision: bool | None = None  # this and `thinking` are read from the model if left out
    thinking: Literal["never", "optional", "always"] | None = None
    thinking_switch: str = "enable_thinking"
    context: PositiveInt | None = None
    dtype: Literal["auto", "bfloat16", "float16", "float32"] = "auto"
    quantization: Literal["fp8"] | None = None
    concurrency: PositiveInt | None = None
    # The prefix keeps a card from sending some other service's key to its own server.
    key_variable: Annotated[str, Field(pattern=r"^BENCH_\w+$")] = "BENCH_API_KEY"
    template_options: dict[str, JsonValue] = {}
    image_options: dict[str, JsonValue] = {}
    vllm: dict[str, bool | int | float | str] = {}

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
        return options

    def chat_options(self, thinking: bool) -> dict[str, JsonValue]:
        return {**self.template_options, self.thinking_switch: thinking}

    def parallel(self, kind: Literal["tensor", "pipeline", "data"]) -> int:
        return int(self.vllm.get(f"{kind}-parallel-size", 1))


def shipped_cards() -> dict[str, Path]:
    return {path.stem: path for path in sorted((SHIPPED / "models").glob("*.toml"))}


def read_card(path: Path) -> ModelCard:
    card = validate(ModelCard, read_toml(path), path)
    beside = path.parent / Path(card.source).expanduser()
    return card.model_copy(update={"source": str(beside.resolve())}) if beside.is_dir() else card
