"""Weights and their processor, loaded with accelerate."""

import ctypes
import platform
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers
from jinja2 import TemplateSyntaxError

from bench.errors import UserError
from bench.inference.models.spec import ModelSpec
from bench.terminal import tell


@dataclass
class Loaded:
    network: Any
    processor: Any  # the tokenizer itself, for a model that cannot see
    model: ModelSpec  # the one whose turn it is: the base, or an adapter
    adapters: set[str] = field(default_factory=set)
    has_system_role: bool | None = None  # found when it is first needed

    @property
    def tokenizer(self) -> Any:
        return getattr(self.processor, "tokenizer", self.processor)

    def switch_to(self, model: ModelSpec) -> str:
        """Apply `model`'s adapter alone, or none if it is the base. Returns the adapter's name."""
        self.model = model
        if not model.base:
            if self.adapters:
                self.network.disable_adapters()
            return ""
        name = f"adapter_{model.revision}"
        if name not in self.adapters:
            _load_adapter(self.network, model, name)
            self.adapters.add(name)
        self.network.enable_adapters()
        self.network.set_adapter(name)
        return name


def load(model: ModelSpec) -> Loaded:
    tell(f"Loading {model.label}")
    folder, sees = model.folder(), bool(model.facts and model.facts.vision)
    processor = _load_processor(model, folder, sees)
    accelerated = torch.cuda.is_available() or torch.backends.mps.is_available()
    # On a CPU, half precision would let the batch that a request is in change its reply.
    automatic = "auto" if accelerated else "float32"
    networks = (
        transformers.AutoModelForImageTextToText if sees else transformers.AutoModelForCausalLM
    )
    network, found = networks.from_pretrained(
        folder,
        dtype=automatic if model.card.dtype == "auto" else model.card.dtype,
        device_map="auto" if accelerated else "cpu",
        use_safetensors=True,
        trust_remote_code=False,
        output_loading_info=True,
    )
    if missing := sorted(found["missing_keys"]):
        raise ValueError(f"its files lack {len(missing)} tensors, such as {missing[0]}")
    if not accelerated and network.dtype == torch.float32 and torch.backends.mkldnn.is_available():
        _multiply_with_onednn(network)
    if not accelerated and platform.libc_ver()[0] == "glibc":
        _keep_freed_memory()
    return Loaded(network.eval(), processor, model)


@contextmanager
def leaving_no_trace() -> Iterator[None]:
    """The caller may be a seeded training script, with logging of its own."""
    logging = transformers.logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    gpus = range(torch.cuda.device_count()) if torch.cuda.is_initialized() else ()
    try:
        with torch.random.fork_rng(gpus):
            yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


def _load_processor(model: ModelSpec, folder: Path, sees: bool) -> Any:
    """First, since what is wrong with these files need not wait for the weights."""
    config = model.files().read_json("config.json")
    if config.get("model_type") not in transformers.CONFIG_MAPPING:
        raise ValueError(
            f"it has no architecture {config.get('model_type')!r}, and a model's own code is "
            "never run. Serve the model yourself, and name that as NAME@URL."
        )
    if not model.format().tokenizer:  # transformers would make up an empty one
        raise ValueError("it has no tokenizer files. Name them with `tokenizer` in a card.")
    processors = transformers.AutoProcessor if sees else transformers.AutoTokenizer
    processor = processors.from_pretrained(folder, trust_remote_code=False)
    try:
        processor.apply_chat_template([{"role": "user", "content": ""}], tokenize=False)
    except TemplateSyntaxError as error:
        raise ValueError(f"its chat template is not valid Jinja: {error}") from None
    except Exception:  # it may want real messages, and says so when it gets them
        pass
    return processor


def _multiply_with_onednn(network: torch.nn.Module) -> None:
    """The same arithmetic as torch's default, MKL, which runs at half speed on AMD processors."""

    def forward(layer: torch.nn.Linear, inputs: torch.Tensor) -> Any:
        return torch.ops.mkldnn._linear_pointwise(inputs, layer.weight, layer.bias, "none", [], "")

    # The operator is private, so any version of torch may drop it, or change what it does.
    trial, inputs = torch.nn.Linear(8, 4), torch.randn(2, 3, 8)
    try:
        with torch.no_grad():
            torch.testing.assert_close(forward(trial, inputs), trial(inputs))
    except (AssertionError, AttributeError, RuntimeError, TypeError):
        return
    for layer in network.modules():
        if type(layer) is torch.nn.Linear:
            layer.forward = partial(forward, layer)  # type: ignore[method-assign]


def _keep_freed_memory() -> None:
    """Else each layer's activations go back to the system, only to be faulted in again."""
    trim_threshold, top_pad, mmap_threshold = -1, -2, -3  # from malloc.h
    for option, megabytes in ((trim_threshold, 1024), (top_pad, 256), (mmap_threshold, 32)):
        ctypes.CDLL(None).mallopt(option, megabytes * 2**20)


def _load_adapter(network: Any, model: ModelSpec, name: str) -> None:
    try:
        with warnings.catch_warnings(action="ignore"):  # PEFT warns of a second adapter
            found = network.load_adapter(str(model.files().folder), adapter_name=name)
    except (ValueError, RuntimeError) as error:
        raise UserError(f"The adapter {model.label} does not fit its base: {error}") from None
    if left := sorted({*found.unexpected_keys, *(k for k in found.missing_keys if name in k)}):
        raise UserError(f"The adapter {model.label} would be applied without {left[0]}.")
    network.eval()
