"""Timing a whole process, and the servers that the benchmarks play against."""

import json
import os
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from bench.inference.engines.vllm_executable import LAUNCH, require_vllm, serve_environment
from bench.inference.finding import find_model
from bench.inference.placement.deployment import Deployment
from bench.inference.placement.gpus import find_gpus

KEY = "benchmark"


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    megabytes: float

    def __str__(self):
        return f"{self.wall:.1f} s, {self.megabytes:.0f} MB"


def measure(scratch, *arguments):
    """Run `python ARGUMENTS` from start to end."""
    with (scratch / "output.log").open("w+") as log:
        began = time.perf_counter()
        environment = os.environ | {"BENCH_API_KEY": KEY}
        command = [sys.executable, *map(str, arguments)]
        process = subprocess.Popen(command, stdout=log, stderr=log, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - began
        if status:
            log.seek(0)
            raise SystemExit(f"{' '.join(command)} failed:\n{log.read()[-4000:]}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def write_suite(path, **keys):
    path.write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items()))
    return path


def moves_of(path):
    """What has to be equal for two sides to have played the same games."""
    games = map(json.loads, path.read_text().splitlines())
    turn = lambda each: (each["question"], each["answer"], each["board"])  # noqa: E731
    return {game["id"]: (game["outcome"], list(map(turn, game["turns"]))) for game in games}


def agreement(ours, theirs):
    ours, theirs = moves_of(ours), moves_of(theirs)
    same = sum(ours[id_] == theirs.get(id_) for id_ in ours)
    verdict = "the same games" if ours == theirs else "NOT the same games"
    return f"{verdict}: {same:,} of {len(ours):,} agree move for move"


class Server:
    def __init__(self, port):
        self.root = f"http://127.0.0.1:{port}"

    def model(self, name="model"):
        return f"{name}@{self.root}/v1"

    def call(self, path, method="GET"):
        headers = {"Authorization": f"Bearer {KEY}"}
        request = urllib.request.Request(self.root + path, headers=headers, method=method)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(request, timeout=600) as response:
            return response.read().decode()

    def forget(self):
        for cache in ("prefix", "mm", "encoder"):
            self.call(f"/reset_{cache}_cache", "POST")

    def answered(self):
        lines = self.call("/metrics").splitlines()
        counts = (
            line.split()[-1] for line in lines if line.startswith("vllm:request_success_total")
        )
        return round(sum(map(float, counts)))


@contextmanager
def _serving(scratch, command, environment=None):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    guarded = [sys.executable, LAUNCH / "bench_guardian.py", *command, f"--port={port}"]
    with (scratch / "server.log").open("w") as log:
        pipes = {"stdin": subprocess.PIPE, "stdout": log, "stderr": log}
        with subprocess.Popen(guarded, env=environment, start_new_session=True, **pipes) as process:
            server, ready = Server(port), False
            while not ready:
                if process.poll() is not None:
                    raise SystemExit((scratch / "server.log").read_text()[-4000:])
                time.sleep(0.2)
                with suppress(OSError):
                    ready = server.call("/health") is not None
            yield server


def simulated_gpu(scratch, *options):
    return _serving(scratch, [sys.executable, "-m", "scripts.benchmarks.simulated_gpu", *options])


def real_vllm(scratch, name):
    """The server that `run` would start for the model, with caches that can be emptied."""
    model = find_model(name)
    model.files().download()
    settings, arguments = Deployment([model], [], "vllm", find_gpus()).command(model.label)
    environment = serve_environment(model, require_vllm(), KEY) | settings
    return _serving(
        scratch, [require_vllm(), *arguments], environment | {"VLLM_SERVER_DEV_MODE": "1"}
    )
