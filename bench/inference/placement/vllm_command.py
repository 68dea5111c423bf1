"""The `vllm serve` command line and environment for a model in its place."""

import json
from collections.abc import Sequence

from bench.inference.engines.vllm_api import CAPACITY, served_name
from bench.inference.models.adapters import rank_limit
from bench.inference.models.spec import ModelSpec
from bench.inference.placement.gpus import Gpu
from bench.inference.placement.plan import GIB, Place

_CUDA_CONTEXT = 3 * GIB // 4  # lies outside the memory that vLLM counts


def serve_arguments(
    model: ModelSpec, adapters: Sequence[ModelSpec], context: int, place: Place, gpus: Sequence[Gpu]
) -> list[str]:
    """Everything after the executable but the port."""
    card = model.card
    options: dict[str, object] = {
        "host": "127.0.0.1",
        "middleware": "bench_key_check.KeyCheck",
        "served-model-name": served_name(model),
        "dtype": card.dtype,
        "quantization": card.quantization,
        "max-model-len": context,
        "max-num-seqs": CAPACITY,
        "generation-config": "vllm",
        "enable-prefix-caching": True,
        "structured-outputs-config": {"backend": "outlines"},
        "disable-uvicorn-access-log": True,
        # On a CPU, vLLM refuses the flag, and goes through the motions of sleeping without it.
        "enable-sleep-mode": place.wave is not None and bool(place.gpus),
        # On a CPU, vLLM crashes when it splits the prompt of a request that has a seed.
        "no-enable-chunked-prefill": not place.gpus,
    }
    if model.facts and model.facts.vision:
        options["limit-mm-per-prompt"] = {"image": 1, "video": 0, "audio": 0}
        options["mm-processor-kwargs"] = card.image_options
    if place.gpus:
        share = (place.memory - _CUDA_CONTEXT) / gpus[place.gpus[0]].total
        options["gpu-memory-utilization"] = int(share * 1000) / 1000
    if not places_itself(model):
        options["tensor-parallel-size"] = place.split > 1 and place.split
        options["data-parallel-size"] = place.replicas > 1 and place.replicas
    if adapters:
        options["enable-lora"] = True
        # On a CPU, the base's requests in a batch get the last slot's adapter, so it stays empty.
        options["max-loras"] = min(len(adapters), 4) if place.gpus else len(adapters) + 1
        options["max-lora-rank"] = max(rank_limit(adapter.files()) for adapter in adapters)
    arguments = ["serve", str(model.folder())]
    for name, value in (options | card.vllm).items():
        if value is True:
            arguments.append(f"--{name}")
        elif value is not False and value not in (None, {}):
            arguments.append(f"--{name}={json.dumps(value) if isinstance(value, dict) else value}")
    if adapters:
        modules = {f"{served_name(each)}={each.files().folder}" for each in adapters}
        arguments += ["--lora-modules", *sorted(modules)]
    return arguments


def places_itself(model: ModelSpec) -> bool:
    return any("parallel-size" in option for option in model.card.vllm)


def serve_settings(place: Place, gpus: Sequence[Gpu], batch_invariant: bool) -> dict[str, str]:
    """The environment variables that belong with the command."""
    settings = {"VLLM_NO_USAGE_STATS": "1", "DO_NOT_TRACK": "1", "HF_HUB_OFFLINE": "1"}
    if place.gpus:
        settings["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID"
        settings["CUDA_VISIBLE_DEVICES"] = ",".join(gpus[index].id for index in place.gpus)
    if place.wave is not None:
        settings["VLLM_SERVER_DEV_MODE"] = "1"
    if batch_invariant:
        settings["VLLM_BATCH_INVARIANT"] = "1"
    return settings
