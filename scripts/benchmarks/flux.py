"""Peak GPU memory and time of painting portraits with a FLUX.1-schnell of random weights.

The pipeline has the real model's size, so memory and time are the real model's, but the pictures
are noise. It needs no network, and about 36 GB of main memory.

    python scripts/benchmarks/flux.py [--gigabytes 24 32 80]
    python scripts/benchmarks/flux.py --tiny
"""

import argparse
import gc
import string
import sys
import time
from pathlib import Path

import torch
from accelerate import init_empty_weights
from diffusers import (
    AutoencoderKL,
    FlowMatchEulerDiscreteScheduler,
    FluxPipeline,
    FluxTransformer2DModel,
)
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import (
    CLIPTextConfig,
    CLIPTextModel,
    PreTrainedTokenizerFast,
    T5Config,
    T5EncoderModel,
)

sys.path.insert(0, str(Path(__file__).parents[2]))

from bench.making.portraits.diffusion import GB, ImageSettings, free_gpu_memory, paint, place

PORTRAITS = 8
CUDA_CONTEXT = 600_000_000  # what CUDA itself takes of a card, outside PyTorch's count

REAL = {
    "transformer": {},  # diffusers' defaults are FLUX.1-schnell
    "vae": {"block_out_channels": (128, 256, 512, 512), "layers_per_block": 2},
    "clip": {"hidden_size": 768, "intermediate_size": 3072, "num_attention_heads": 12},
    "t5": {"d_model": 4096, "d_ff": 10240, "num_heads": 64, "num_layers": 24},
}
TINY = {
    "transformer": {
        "num_layers": 1,
        "num_single_layers": 1,
        "attention_head_dim": 16,
        "num_attention_heads": 2,
        "joint_attention_dim": 32,
        "pooled_projection_dim": 32,
        "axes_dims_rope": (4, 4, 8),
    },
    "vae": {"block_out_channels": (8, 8, 8, 8), "norm_num_groups": 4},
    "clip": {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1},
    "t5": {"d_model": 32, "d_ff": 32, "d_kv": 8, "num_heads": 2, "num_layers": 1},
}


def random_flux(sizes: dict[str, dict], dtype: torch.dtype) -> FluxPipeline:
    with init_empty_weights():
        parts = {
            "transformer": FluxTransformer2DModel(**sizes["transformer"]),
            "vae": AutoencoderKL(
                down_block_types=("DownEncoderBlock2D",) * 4,
                up_block_types=("UpDecoderBlock2D",) * 4,
                latent_channels=16,
                scaling_factor=0.3611,
                shift_factor=0.1159,
                use_quant_conv=False,
                use_post_quant_conv=False,
                **sizes["vae"],
            ),
            "text_encoder": CLIPTextModel(CLIPTextConfig(**sizes["clip"])),
            "text_encoder_2": T5EncoderModel(
                T5Config(feed_forward_proj="gated-gelu", **sizes["t5"])
            ),
        }
    noise = (0.02 * torch.randn(2**22, generator=torch.Generator().manual_seed(0))).to(dtype)
    for part in parts.values():
        _fill(part.eval(), noise)
    parts["text_encoder_2"].tie_weights()
    return FluxPipeline(
        scheduler=FlowMatchEulerDiscreteScheduler(),
        tokenizer=_tokenizer(77),
        tokenizer_2=_tokenizer(512),
        **parts,
    )


def _fill(part: torch.nn.Module, noise: torch.Tensor) -> None:
    """Repeat one block of noise: drawing 17 billion random numbers would take minutes."""
    weights = {}
    for name, empty in part.named_parameters(remove_duplicate=False):
        weights[name] = torch.empty(empty.shape, dtype=noise.dtype)
        for block in weights[name].view(-1).split(len(noise)):
            block.copy_(noise[: len(block)])
        if empty.dim() == 1 and name.endswith("weight"):  # a normalisation's scale
            weights[name] += 1
    part.load_state_dict(weights, assign=True)


def _tokenizer(length: int) -> PreTrainedTokenizerFast:
    vocabulary = {word: n for n, word in enumerate(["<pad>", "<unk>", *string.ascii_lowercase])}
    words = Tokenizer(models.WordLevel(vocabulary, unk_token="<unk>"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    return PreTrainedTokenizerFast(
        tokenizer_object=words, pad_token="<pad>", unk_token="<unk>", model_max_length=length
    )


def measure(tiny: bool, gigabytes: float) -> None:
    free = 0
    if not tiny:
        free = min(free_gpu_memory(), int(gigabytes * GB) - CUDA_CONTEXT)
        torch.cuda.set_per_process_memory_fraction(free / torch.cuda.mem_get_info()[1])
        torch.cuda.reset_peak_memory_stats()
    pipeline = random_flux(*((TINY, torch.float32) if tiny else (REAL, torch.bfloat16)))
    parts = [part for part in pipeline.components.values() if isinstance(part, torch.nn.Module)]
    weights = sum(each.nbytes for part in parts for each in part.parameters())
    image_settings = ImageSettings(64) if tiny else ImageSettings()
    offload = place(pipeline, free)
    began = time.perf_counter()
    images = list(
        paint(pipeline, [("a b c", seed) for seed in range(PORTRAITS)], image_settings, free)
    )
    seconds = (time.perf_counter() - began) / len(images)
    where = "CPU" if tiny else f"{torch.cuda.get_device_name()} capped to {gigabytes:g} GB"
    print(f"{where}: {weights / GB:.2f} GB of weights, offload: {offload}")
    print(f"  {len(images)} portraits of {images[0].size}, {seconds:.2f} s each")
    if not tiny:
        used, held = torch.cuda.max_memory_allocated(), torch.cuda.max_memory_reserved()
        print(f"  peak GPU memory: {used / GB:.1f} GB allocated, {held / GB:.1f} GB reserved")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tiny", action="store_true", help="a tiny pipeline, on the CPU")
    parser.add_argument("--gigabytes", type=float, nargs="+", default=[24], help="GPU memory caps")
    options = parser.parse_args()
    if not options.tiny and not torch.cuda.is_available():
        parser.error("no CUDA GPU was found; --tiny runs on a CPU")
    for cap in options.gigabytes:
        measure(options.tiny, cap)
        gc.collect()
        torch.cuda.empty_cache()
