"""The text-to-image model: found and measured before any download, then loaded and freed."""

import gc
import hashlib
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
import torch
from huggingface_hub import errors, hf_hub_download, is_offline_mode, model_info

from bench.errors import Failure, UserError
from bench.inference.models.hub import Files, fingerprint, hub_errors, hub_token
from bench.making.portraits.diffusion import GB, WORKING_MEMORY, place
from bench.terminal import tell

MAX_CPU_BYTES = 8 * GB  # a larger model would take hours on a CPU

_INDEX = "model_index.json"
# A part's weights. Copies in another precision have one more dot: model.fp16.safetensors.
_WEIGHTS = re.compile(r"[^/]+/[^./]+\.(safetensors|bin)")
_INSTEAD = "Give a smaller --image-model, or use --drawn, which needs no model."


@dataclass(frozen=True, slots=True)
class ImageModel:
    source: str  # a Hugging Face id, or an absolute path
    revision: str  # a commit, or a fingerprint of a folder's content
    weight_bytes: int

    @property
    def identity(self) -> dict[str, str]:
        path = Path(self.source)
        return {
            "source": path.name if path.is_absolute() else self.source,
            "revision": self.revision,
        }


FLUX = ImageModel("black-forest-labs/FLUX.1-schnell", "main", 33_700_000_000)


def find_image_model(name: str | None, free: int) -> ImageModel:
    """Pin a model that fits beside `free` bytes of GPU memory, fetching nothing but its index."""
    if name in (None, FLUX.source):
        check_fit(FLUX, free)  # before sending anyone to accept its terms in vain
    model = _pin(name or FLUX.source)
    check_fit(model, free)
    return model


def _pin(name: str) -> ImageModel:
    if Path(name).expanduser().is_dir():
        folder = Path(name).expanduser().resolve()
        _check_index(Files(name, folder))
        parts = [folder, *sorted(part for part in folder.iterdir() if part.is_dir())]
        revision = hashlib.sha256("".join(map(fingerprint, parts)).encode()).hexdigest()
        return ImageModel(str(folder), revision, weight_bytes(_sizes_in(folder)))
    if name.startswith(("/", ".", "~")):
        raise UserError(f"There is no image model folder at {name}.")
    with hub_errors(name):
        try:
            folder = Path(hf_hub_download(name, _INDEX, token=hub_token())).parent
        except errors.RemoteEntryNotFoundError:
            raise _not_a_pipeline(name) from None
    _check_index(Files(name, folder))
    sizes = _sizes_in(folder)
    with suppress(Exception):  # with no network, what is on this disk is all that can be loaded
        listing = model_info(name, revision=folder.name, files_metadata=True, token=hub_token())
        sizes = {file.rfilename: file.size or 0 for file in listing.siblings or ()}
    return ImageModel(name, folder.name, weight_bytes(sizes))


def weight_bytes(sizes: Mapping[str, int]) -> int:
    """Of a repository's files, the size of those that would be loaded."""
    weights = [Path(name) for name in sizes if _WEIGHTS.fullmatch(name)]
    safe = {file.parent for file in weights if file.suffix == ".safetensors"}
    used = [file for file in weights if file.suffix == ".safetensors" or file.parent not in safe]
    return sum(sizes[file.as_posix()] for file in used)


def check_fit(model: ImageModel, free: int) -> None:
    """Refuse a model that this machine, with `free` bytes of GPU memory, cannot run."""
    size = f"{model.identity['source']} has {model.weight_bytes / GB:.0f} GB of weights"
    if not free and model.weight_bytes > MAX_CPU_BYTES:
        raise UserError(f"{size} and needs an NVIDIA GPU, but none was found. {_INSTEAD}")
    if 0 < free < WORKING_MEMORY:
        raise UserError(
            f"The GPU has {free / GB:.1f} GB free, and painting needs {WORKING_MEMORY // GB} GB. "
            "Stop what else is using it, or choose another with CUDA_VISIBLE_DEVICES."
        )
    memory = psutil.virtual_memory().available
    if model.weight_bytes > max(memory, free - WORKING_MEMORY):
        raise UserError(
            f"{size}, which must fit in the GPU's memory or the machine's, and they have "
            f"{free / GB:.0f} and {memory / GB:.0f} GB free. {_INSTEAD}"
        )


@contextmanager
def loaded(model: ImageModel, free: int) -> Iterator[Any]:
    """The pipeline, ready to paint. Afterwards its memory is free for the judges."""
    import diffusers  # slow to import
    import transformers

    tell(f"Loading {model.source} ({model.weight_bytes / GB:.1f} GB)")
    for library in (diffusers, transformers):
        library.logging.set_verbosity_error()  # such as that CLIP reads only a prompt's start
        library.logging.disable_progress_bar()
    half = torch.bfloat16 if free and torch.cuda.is_bf16_supported() else torch.float16
    local = Path(model.source).is_absolute()
    try:
        pipeline = diffusers.AutoPipelineForText2Image.from_pretrained(
            model.source,
            revision=None if local else model.revision,
            token=hub_token(),
            local_files_only=local or is_offline_mode(),
            dtype=half if free else torch.float32,
            trust_remote_code=False,
        )
    except (OSError, ValueError) as error:
        ending = Failure if isinstance(error, OSError) and not local else UserError
        raise ending(f"Cannot load {model.source} as a text-to-image model: {error}") from None
    try:
        place(pipeline, free)
        yield pipeline
    finally:
        vars(pipeline).clear()  # the caller's name for the pipeline must not keep its weights
        gc.collect()
        torch.cuda.empty_cache()


def _check_index(files: Files) -> None:
    if not isinstance(files.read_json(_INDEX).get("_class_name"), str):
        raise _not_a_pipeline(files.source)


def _not_a_pipeline(name: str) -> UserError:
    return UserError(
        f"{name} has no {_INDEX} that names one of diffusers' own pipelines. "
        "Give a text-to-image model in diffusers' format."
    )


def _sizes_in(folder: Path) -> dict[str, int]:
    files = (file for file in folder.glob("*/*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.stat().st_size for file in files}
