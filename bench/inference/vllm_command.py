"""The `vllm serve` command line and environment for a model in its place."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

from bench.errors import Failure, UserError, require_extra
from bench.files import read_text, write_whole
from bench.inference.adapters import rank_limit
from bench.inference.cache import cache_folder
from bench.inference.gpus import Gpu
from bench.inference.models import ModelSpec
from bench.inference.placement import GIB, Place
from bench.inference.providers import providers
from bench.inference.vllm_api import CAPACITY, served_name
from bench.terminal import tell

LAUNCH = Path(__file__).parent / "launch"
_CUDA_CONTEXT = 3 * GIB // 4  # lies outside the memory that vLLM counts
_SECONDS_TO_IMPORT = 600


def find_vllm() -> str | None:
    if named := os.environ.get("BENCH_VLLM"):
        if found := shutil.which(named):
            return str(Path(found).absolute())
        raise UserError(f"BENCH_VLLM names {named}, which is not an executable.")
    return shutil.which("vllm", path=Path(sys.executable).parent) or shutil.which("vllm")


def require_vllm() -> str:
    if executable := find_vllm():
        return executable
    require_extra("vllm", "vllm")
    raise UserError("There is no `vllm` executable on the PATH. Name it in BENCH_VLLM.")


def vllm_version(executable: str) -> str:
    """Asking takes as long as importing vLLM, so the answer is kept until the file changes."""
    if Path(executable).parent == Path(sys.executable).parent:
        return metadata.version("vllm")
    note = version_note(executable)
    if not note.exists():
        tell(f"Asking {executable} for its version")
        try:
            asked = subprocess.run(
                [executable, "--version"],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=_SECONDS_TO_IMPORT,
            )
        except subprocess.TimeoutExpired:
            raise Failure(f"`{executable} --version` hangs.") from None
        if asked.returncode or not asked.stdout.split():
            raise UserError(f"`{executable} --version` failed: {asked.stderr.strip()[-400:]}")
        note.parent.mkdir(parents=True, exist_ok=True)
        write_whole(note, asked.stdout.split()[-1])
    return read_text(note)


def version_note(executable: str) -> Path:
    state = f"{executable} {Path(executable).stat().st_ctime_ns}"
    return cache_folder() / f"vllm-{hashlib.sha256(state.encode()).hexdigest()[:16]}.version"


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
        "enable-sleep-mode": place.wave is not None and bool(place.cards),
    }
    if model.facts and model.facts.vision:
        options["limit-mm-per-prompt"] = {"image": 1, "video": 0, "audio": 0}
        options["mm-processor-kwargs"] = card.image_options
    if place.cards:
        share = (place.memory - _CUDA_CONTEXT) / gpus[place.cards[0]].total
        options["gpu-memory-utilization"] = int(share * 1000) / 1000
    if not places_itself(model):
        options["tensor-parallel-size"] = place.split > 1 and place.split
        options["data-parallel-size"] = place.replicas > 1 and place.replicas
    if adapters:
        options["enable-lora"] = True
        # On a CPU, the base's requests in a batch get the last slot's adapter, so it stays empty.
        options["max-loras"] = min(len(adapters), 4) if place.cards else len(adapters) + 1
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
    if place.cards:
        settings["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID"
        settings["CUDA_VISIBLE_DEVICES"] = ",".join(gpus[card].id for card in place.cards)
    if place.wave is not None:
        settings["VLLM_SERVER_DEV_MODE"] = "1"
    if batch_invariant:
        settings["VLLM_BATCH_INVARIANT"] = "1"
    return settings


def serve_environment(model: ModelSpec, executable: str, key: str) -> dict[str, str]:
    """Ours, less the keys that the server has no use for, plus its own."""
    secret = {"HF_TOKEN", "HUGGINGFACE_TOKEN", *(each.key_variable for each in providers())}
    kept = {n: v for n, v in os.environ.items() if n not in secret and not n.startswith("BENCH_")}
    spans_machines = "ray" in model.card.vllm.values() or "nnodes" in model.card.vllm
    # vLLM's own processes talk over sockets too, which need leave the machine only in a cluster.
    inside = {"VLLM_HOST_IP": "127.0.0.1", "GLOO_SOCKET_IFNAME": "lo", "NCCL_SOCKET_IFNAME": "lo"}
    return {
        **kept,
        **({} if spans_machines else inside),
        "VLLM_API_KEY": key,
        "PYTHONPATH": os.pathsep.join(filter(None, (str(LAUNCH), kept.get("PYTHONPATH")))),
        # vLLM compiles kernels with tools that lie beside it.
        "PATH": os.pathsep.join((str(Path(executable).parent), kept.get("PATH", os.defpath))),
    }
