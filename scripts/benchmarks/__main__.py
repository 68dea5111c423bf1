"""Prints the figures that the docs give. Every side starts from cold caches."""

import argparse
import importlib
import os
import tempfile
from pathlib import Path

PARTS = {
    "simulated": "against_inspect",
    "vllm": "against_inspect",
    "transformers": "against_inspect",
    "loop": "one_at_a_time",
    "scale": "commands",
    "commands": "commands",
    "cuda": "cuda",
    "judges": "judges",
    "cheats": "cheats",
    "sweeps": "sweeps",
    "compare": "comparing",
}


def main():
    parser = argparse.ArgumentParser("scripts/benchmark", description=__doc__)
    parser.add_argument(
        "parts", nargs="*", help=f"from {', '.join(PARTS)}; default: all that can run"
    )
    parser.add_argument("--model", default="smolvlm-256m", help="a vision model, for vllm and loop")
    parser.add_argument("--rounds", type=int, default=1, help="for vllm; use 12 or more on a GPU")
    parser.add_argument(
        "--hunts", type=int, nargs="+", default=[8, 96], help="for loop; on vLLM, the first"
    )
    parser.add_argument("--judge", default="smollm3-3b", help="for judges and cheats")
    parser.add_argument("--cache", type=Path, help="keeps that judge's replies between runs")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}")
    os.environ.setdefault("GOMP_SPINCOUNT", "30000")  # for every side, as the product sets it

    from bench.inference.engines.vllm_executable import find_vllm
    from bench.inference.placement.gpus import find_gpus

    absent = {"vllm": not find_vllm(), "cuda": not find_gpus()}
    for name in options.parts or PARTS:
        if absent.get(name):
            print(f"\n{name}: not run, as this machine has no {name}")
            continue
        part = getattr(importlib.import_module(f"scripts.benchmarks.{PARTS[name]}"), name)
        print(f"\n{name}: {part.__doc__}", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["BENCH_CACHE_DIR"] = f"{scratch}/cache"
            for line in part(Path(scratch), options):
                print(f"  {line}", flush=True)


main()
