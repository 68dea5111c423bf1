"""The `vllm` executable: where it is, its version, and the environment that it starts in."""

import hashlib
import os
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

from bench.cache import cache_folder
from bench.errors import Failure, UserError, require_extra
from bench.files import read_text, write_atomically
from bench.inference.models.providers import providers
from bench.inference.models.spec import ModelSpec
from bench.terminal import tell

LAUNCH = Path(__file__).parent / "launch"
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
        write_atomically(note, asked.stdout.split()[-1])
    return read_text(note)


def version_note(executable: str) -> Path:
    state = f"{executable} {Path(executable).stat().st_ctime_ns}"
    return cache_folder() / f"vllm-{hashlib.sha256(state.encode()).hexdigest()[:16]}.version"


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
