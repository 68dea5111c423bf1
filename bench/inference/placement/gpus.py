"""The NVIDIA GPUs that this process may use."""

import os
from dataclasses import dataclass

import pynvml


@dataclass(frozen=True)
class Gpu:
    name: str
    free: int
    total: int
    id: str = ""  # as CUDA_VISIBLE_DEVICES names it, in PCI bus order


def find_gpus() -> list[Gpu]:
    """Read through NVML, which takes no memory on the GPUs."""
    try:
        pynvml.nvmlInit()
    except pynvml.NVMLError:
        return []
    try:
        visible = os.environ.get("CUDA_VISIBLE_DEVICES")
        everything = map(str, range(pynvml.nvmlDeviceGetCount()))
        gpus = []
        for name in everything if visible is None else map(str.strip, visible.split(",")):
            try:
                handle = _handle(name)
            except pynvml.NVMLError:
                break  # CUDA too ignores everything from the first name that it does not know
            memory = pynvml.nvmlDeviceGetMemoryInfo(handle)
            gpus.append(Gpu(pynvml.nvmlDeviceGetName(handle), memory.free, memory.total, name))
        return gpus
    finally:
        pynvml.nvmlShutdown()


def _handle(name: str) -> object:
    if name.isdecimal():
        return pynvml.nvmlDeviceGetHandleByIndex(int(name))
    return pynvml.nvmlDeviceGetHandleByUUID(name)
