"""A diffusers pipeline at work, in whatever GPU memory there is."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import torch
from PIL import Image

from bench.errors import UserError

GB = 10**9
WORKING_MEMORY = 6 * GB  # for a batch's activations, beside the weights
_BATCH, _SMALL_BATCH, _SMALL_GPU = 8, 2, 10 * GB
_SCHNELL = {"num_inference_steps": 4, "guidance_scale": 0.0, "max_sequence_length": 256}

Offload = Literal["none", "models", "layers"]


@dataclass(frozen=True, slots=True)
class ImageSettings:
    """How portraits are painted. Steps and guidance of None are the pipeline's own."""

    width: int = 640
    steps: int | None = None
    guidance: float | None = None

    def __post_init__(self) -> None:
        if self.width % 64 or not 64 <= self.width <= 1024:
            raise UserError("--width must be a multiple of 64, from 64 to 1024.")

    @property
    def height(self) -> int:
        return self.width * 5 // 4


def free_gpu_memory() -> int:
    """Bytes free on the first visible CUDA device, and 0 if there is none."""
    return torch.cuda.mem_get_info()[0] if torch.cuda.is_available() else 0


def choose_offload(part_bytes: Sequence[int], free: int) -> Offload:
    """The least offloading under which a pipeline with parts of these sizes fits."""
    if sum(part_bytes) + WORKING_MEMORY <= free:
        return "none"
    return "models" if max(part_bytes) + WORKING_MEMORY <= free else "layers"


def place(pipeline: Any, free: int) -> Offload:
    """Put the pipeline on a GPU with `free` bytes, or leave it on the CPU if that is 0."""
    pipeline.set_progress_bar_config(disable=True)
    if hasattr(pipeline.components.get("vae"), "enable_slicing"):
        pipeline.vae.enable_slicing()  # decoding a whole batch takes more memory than painting it
    if not free:
        return "none"
    parts = [part for part in pipeline.components.values() if isinstance(part, torch.nn.Module)]
    offload = choose_offload([sum(p.nbytes for p in part.parameters()) for part in parts], free)
    if offload == "none":
        pipeline.to("cuda")
    elif offload == "models":
        pipeline.enable_model_cpu_offload()
    else:
        pipeline.enable_sequential_cpu_offload()
    return offload


def paint(
    pipeline: Any, jobs: Sequence[tuple[str, int]], image_settings: ImageSettings, free: int
) -> Iterator[Image.Image]:
    """A portrait for each (prompt, seed). A batch shares the cost of offloading."""
    size = _BATCH if free >= _SMALL_GPU else _SMALL_BATCH
    waiting = iter(jobs)
    while batch := list(itertools.islice(waiting, size)):
        try:
            yield from pipeline(
                prompt=[prompt for prompt, _ in batch],
                # On the CPU, so that a seed gives the same noise on every machine.
                generator=[torch.Generator().manual_seed(seed) for _, seed in batch],
                **settings(pipeline, image_settings),
            ).images
        except torch.OutOfMemoryError:
            raise UserError(
                "The GPU ran out of memory. Stop what else is using it, or lower --width."
            ) from None


def settings(pipeline: Any, image_settings: ImageSettings) -> dict[str, float]:
    # FluxPipeline's defaults are for the dev model. Schnell is the one with no guidance input.
    flux = type(pipeline).__name__ == "FluxPipeline"
    schnell = flux and not pipeline.transformer.config.guidance_embeds
    given = {"num_inference_steps": image_settings.steps, "guidance_scale": image_settings.guidance}
    return {
        "width": image_settings.width,
        "height": image_settings.height,
        **(_SCHNELL if schnell else {}),
        **{key: value for key, value in given.items() if value is not None},
    }
