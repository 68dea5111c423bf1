"""A vLLM server that we start, watch, put to sleep, restart and stop."""

import asyncio
import os
import re
import secrets
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from bench.errors import Failure, UserError
from bench.inference.dispatch.requests import Choose, Chosen, Said, Say
from bench.inference.engines.completions import Completions
from bench.inference.engines.endpoint import Down, Endpoint
from bench.inference.engines.vllm_api import CAPACITY, VllmEngine
from bench.inference.engines.vllm_executable import (
    LAUNCH,
    serve_environment,
    version_note,
    vllm_version,
)
from bench.inference.models.spec import ModelSpec
from bench.terminal import tell, warn

RESTARTS = 3
_SECONDS_TO_START, _SECONDS_TO_STOP = 3600, 15
_ERROR_LINE = re.compile(r"\b\w*(?:Error|Exception): .*|\berror: .*|\bValue error, .*")
_VAGUE = re.compile(r"See root cause|EngineDeadError|See stack trace|validation errors? for")

T = TypeVar("T")


@dataclass(frozen=True)
class Launch:
    model: ModelSpec
    executable: str
    arguments: Sequence[str]
    settings: dict[str, str]
    replicas: int
    log: Path
    timeout: float


class VllmServer:
    def __init__(
        self,
        launch: Launch,
        download: Callable[[], Awaitable[None]],
        gpu_locks: Sequence[asyncio.Lock],
    ) -> None:
        """Servers that share a GPU start one after another, as vLLM requires."""
        self._launch, self._download, self._gpu_locks = launch, download, gpu_locks
        self._version = vllm_version(launch.executable)
        invariant = launch.settings.get("VLLM_BATCH_INVARIANT")
        self.identity = f"vllm {self._version} {invariant}"
        self.capacity = launch.model.card.concurrency or CAPACITY * launch.replicas
        self._label = launch.model.label
        self._process: subprocess.Popen[bytes] | None = None
        self._client: VllmEngine | None = None
        self._retired: list[VllmEngine] = []
        self._asleep = False
        self._crashes = 0
        self._ended: Exception | None = None
        self._changing = asyncio.Lock()

    async def say(self, model: ModelSpec, request: Say) -> Said:
        return await self._surviving(lambda client: client.say(model, request))

    async def choose(self, model: ModelSpec, request: Choose) -> Chosen | None:
        return await self._surviving(lambda client: client.choose(model, request))

    async def sleep(self) -> None:
        """Free the GPUs. The next request wakes the server."""
        async with self._changing:
            if self._client and not self._asleep:
                try:
                    await self._client.endpoint.call("/sleep?level=1", {})
                    self._asleep = True
                except (Failure, UserError) as error:
                    await self._crashed(error)

    async def close(self) -> None:
        await self._stop()
        for client in self._retired:
            await client.close()

    async def _surviving(self, ask: Callable[[VllmEngine], Awaitable[T]]) -> T:
        while True:
            client = await self._ready()
            try:
                return await ask(client)
            except Down as error:
                async with self._changing:
                    if client is self._client:
                        await self._crashed(error)

    async def _ready(self) -> VllmEngine:
        async with self._changing:
            if self._client and self._asleep:
                try:
                    await self._client.endpoint.call("/wake_up", {})
                    self._asleep = False
                except (Failure, UserError) as error:
                    await self._crashed(error)
            if self._ended:
                raise self._ended.with_traceback(None)
            if self._client is None:
                try:
                    return await self._start()
                except (Failure, UserError) as error:
                    await self._stop()
                    self._ended = error
                    raise
            return self._client

    async def _start(self) -> VllmEngine:
        launch = self._launch
        await self._download()
        async with AsyncExitStack() as held:
            for lock in self._gpu_locks:
                await held.enter_async_context(lock)
            tell(f"Starting vLLM for {self._label} (log: {launch.log})")
            port, key = _free_port(), secrets.token_urlsafe(32)
            command = [launch.executable, *launch.arguments, f"--port={port}"]
            launch.log.parent.mkdir(parents=True, exist_ok=True)
            with launch.log.open("ab") as log:
                self._log_start = log.tell()
                self._process = process = subprocess.Popen(
                    [sys.executable, "-I", LAUNCH / "bench_guardian.py", *command],
                    stdin=subprocess.PIPE,
                    stdout=log,
                    stderr=log,
                    env=serve_environment(launch.model, launch.executable, key) | launch.settings,
                    start_new_session=True,
                )
            endpoint = Endpoint(
                f"http://127.0.0.1:{port}",
                key,
                launch.timeout,
                alive=lambda: process.poll() is None,
            )
            self._client = VllmEngine(
                Completions(endpoint, "/v1"), self._version, self.capacity, launch.replicas
            )
            deadline = time.monotonic() + _SECONDS_TO_START
            while process.poll() is None and time.monotonic() < deadline:
                with suppress(Down):
                    self._check_version((await endpoint.call("/version"))["version"])
                    return self._client
                await asyncio.sleep(0.25)
        cause = self._cause("it did not answer in time")
        raise (Failure if self._crashes else UserError)(f"vLLM cannot start {self._label}: {cause}")

    def _check_version(self, running: str) -> None:
        """A wrapper script can stay the same while the vLLM behind it changes."""
        if running.partition("+")[0] != self._version.partition("+")[0]:
            version_note(self._launch.executable).unlink(missing_ok=True)
            raise Failure(f"vLLM is now {running}, and its replies were kept as {self._version}'s.")

    async def _crashed(self, error: Exception) -> None:
        message = f"The vLLM server of {self._label} stopped: {self._cause(str(error))}"
        await self._stop()
        self._crashes += 1
        if self._crashes > RESTARTS:
            self._ended = Failure(f"{message} It was restarted {RESTARTS} times.")
        else:
            warn(f"{message} Restarting it.")

    async def _stop(self) -> None:
        if self._client:
            self._retired.append(self._client)  # requests may still be using its connections
        process, self._process, self._client, self._asleep = self._process, None, None, False
        if process and process.stdin:
            process.stdin.close()
            deadline = time.monotonic() + _SECONDS_TO_STOP
            while process.poll() is None and time.monotonic() < deadline:
                await asyncio.sleep(0.05)
            # In case the guardian itself was killed. The GPUs are free once the group is gone.
            with suppress(ProcessLookupError, PermissionError):
                for _ in range(100):
                    os.killpg(process.pid, signal.SIGKILL)
                    await asyncio.sleep(0.05)

    def _cause(self, otherwise: str) -> str:
        with self._launch.log.open("rb") as log:
            log.seek(self._log_start)
            lines = log.read().decode(errors="replace").splitlines()
        serious = (line for line in lines if "WARNING" not in line and "INFO" not in line)
        errors = [found[0] for found in map(_ERROR_LINE.search, serious) if found]
        telling = [error for error in errors if not _VAGUE.search(error)] or errors
        ended = [line for line in lines[-3:] if line.startswith("The server ended")]
        return f"{(telling or ended or [otherwise])[-1][:600]} (log: {self._launch.log})."


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])
