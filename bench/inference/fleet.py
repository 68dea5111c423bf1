"""The engines of a deployment: opened on demand, and closed whatever happens."""

import asyncio
import re
import threading
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import Future
from contextlib import asynccontextmanager, nullcontext
from functools import partial
from pathlib import Path

from bench.cache import REPLIES, Cache, cache_folder, shared_cache_path
from bench.errors import Failure, UserError
from bench.inference.dispatch.dispatcher import Model
from bench.inference.dispatch.engine import Engine
from bench.inference.dispatch.requests import Say
from bench.inference.engines.local.engine import LocalEngine
from bench.inference.engines.recognition import Recogniser, is_alias
from bench.inference.engines.remote import connect, try_out
from bench.inference.engines.vllm_executable import require_vllm
from bench.inference.engines.vllm_server import Launch, VllmServer
from bench.inference.finding import find_model
from bench.inference.models.signatures import Signature
from bench.inference.models.spec import ModelSpec
from bench.inference.placement.deployment import CONTEXT, Deployment, pick_engine, require_vision
from bench.inference.placement.gpus import find_gpus
from bench.inference.placement.waves import Waves
from bench.terminal import tell


class Fleet:
    def __init__(self, deployment: Deployment, cache: Path | None, folder: Path | None) -> None:
        """`folder` takes the logs, and replies that hold only for this run. None keeps nothing."""
        deployment.check()
        self.deployment = deployment
        self.waves = Waves(self._put_to_sleep)
        self._logs = (folder or cache_folder()) / "logs"
        self._shared = Cache(cache)
        self._own_path = folder / REPLIES if folder and cache else None
        self._own: Cache | None = None
        self.models: dict[str, Model] = {}  # by label; several may be one
        self._models: dict[str, Model] = {}  # by identity
        self._sent_by_released = 0
        self._recognisers: dict[Model, Recogniser] = {}
        self._probing: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._engines: dict[str, Engine] = {}
        self._downloads: dict[str, Future[None]] = {}
        self._gpu_locks: defaultdict[int, asyncio.Lock] = defaultdict(asyncio.Lock)

    @property
    def sent(self) -> int:
        """Requests that an engine has answered."""
        return self._sent_by_released + sum(model.sent for model in self._models.values())

    async def open(
        self, spec: ModelSpec, probes: Sequence[Say] = (), vision: bool | None = None
    ) -> Model:
        """Check that a running server is there. A model of ours loads on its first request.

        With `vision`, true or false, a server's model is also tried out, on a picture or on text.
        """
        address = spec.source if spec.is_remote else ""
        identity = repr(
            (spec.identity, address, spec.foreign, spec.card.key_variable, spec.card.system)
        )
        if identity in self._models:
            self.models[spec.label] = self._models[identity]
            return self._models[identity]
        if name := self.deployment.name_of(spec):
            engine = self._engines.get(name) or self._engines.setdefault(name, self._engine(name))
            wave = self.deployment.plan.places[name].wave
            turn = None if wave is None else partial(self.waves.turn, wave)
            model = Model(spec, engine, self._shared, turn or nullcontext)
        else:
            connection = await connect(spec, self.deployment.timeout, probes)
            self._engines[f"remote {len(self._engines)}"] = connection.engine
            if vision is not None:
                connection = await try_out(connection, vision)
            cache = self._shared
            if spec.foreign or not spec.revision:  # nobody vouches for the weights behind its name
                cache = self._own = self._own or Cache(self._own_path)
            model = Model(connection.model, connection.engine, cache)
            self._recognisers[model] = connection.recogniser
        self.models[spec.label] = self._models[identity] = model
        return model

    async def recognise(self, model: Model) -> None:
        """Give a served model its signature, and only cached replies of the same weights."""
        if not (recogniser := self._recognisers.get(model)):
            return
        async with self._probing[recogniser.batch]:
            if model.spec.signature:
                return
            model.salt = await recogniser.recognise(model.cache, model.salt)
        signature = recogniser.signature
        for other in self._recognisers:
            if other.spec.signature and is_alias(model.spec, signature, other.spec):
                name = other.spec.signature.alias_of or other.spec.address[0]
                signature = signature.model_copy(update={"alias_of": name})
        model.spec = model.spec.model_copy(update={"signature": signature})

    async def change_since(self, model: Model, earlier: Signature, exactly: bool) -> str | None:
        """How a model that has been recognised differs from `earlier`, if it does."""
        if not model.spec.signature:
            return None
        return await self._recognisers[model].change_since(earlier, exactly)

    async def change_in_play(self, model: Model, exactly: bool) -> str | None:
        """Probe a served model again. One that has gone meanwhile was not replaced."""
        if not (model.sent and model.spec.signature):
            return None
        recogniser = self._recognisers[model]
        try:
            async with self._probing[recogniser.batch]:
                return await recogniser.change_since(model.spec.signature, exactly, True)
        except (Failure, UserError):
            return None

    def forget(self, model: Model) -> None:
        """Its server may be mended in a way that no probe shows, so it has to be asked anew."""
        if model in self._recognisers:
            self._recognisers[model].forget(model.cache)

    def prefetch(self, spec: ModelSpec) -> None:
        """Start downloading its weights, while others play."""
        if name := self.deployment.name_of(spec):
            self._download(name)

    async def release(self, specs: Sequence[ModelSpec]) -> None:
        """Free the memory of players that have finished. Judges stay.

        A player that is opened again loads again.
        """
        for name in {self.deployment.name_of(spec) for spec in specs} - self.deployment.staying:
            if name in self._engines:
                await self._close([engine := self._engines[name]])
                del self._engines[name]
                for key in [key for key, model in self._models.items() if model.engine is engine]:
                    self._sent_by_released += self._models.pop(key).sent

    async def close(self) -> None:
        await self._close(list(self._engines.values()))
        self._shared.close()
        if self._own:
            self._own.close()

    async def _close(self, engines: Sequence[Engine]) -> None:
        models = [model for model in self._models.values() if model.engine in engines]
        await asyncio.gather(*(model.close() for model in models))
        await asyncio.gather(*(engine.close() for engine in engines))

    def _engine(self, name: str) -> Engine:
        deployment = self.deployment
        host, place = deployment.hosts[name], deployment.plan.places[name]

        async def download() -> None:
            await asyncio.shield(asyncio.wrap_future(self._download(name)))

        if deployment.engine == "transformers":
            context = deployment.context(host) or CONTEXT
            return LocalEngine(host, context, bool(deployment.gpus), download)
        settings, arguments = deployment.command(name)
        log = self._logs / (re.sub(r"[^\w.-]+", "_", name)[:100] + ".log")
        replicas = max(place.replicas, host.card.parallel("data"))
        launch = Launch(
            host, require_vllm(), arguments, settings, replicas, log, deployment.timeout
        )
        return VllmServer(launch, download, [self._gpu_locks[n] for n in sorted(place.gpus) or [0]])

    def _download(self, name: str) -> Future[None]:
        if name not in self._downloads:
            host = self.deployment.hosts[name]
            specs = [host, *self.deployment.adapters_of(host)]
            self._downloads[name] = _in_background(partial(_download_all, specs))
        return self._downloads[name]

    async def _put_to_sleep(self, wave: int) -> None:
        for name, place in self.deployment.plan.places.items():
            if place.wave == wave and isinstance(server := self._engines.get(name), VllmServer):
                await server.sleep()


@asynccontextmanager
async def open_models(
    names: Sequence[str],
    engine: str | None = None,
    vision: bool = False,
    cache: Path | None = None,
    remember: bool = True,
) -> AsyncIterator[list[Model]]:
    """Models that are used together, outside a run. `cache` defaults to the shared one."""
    specs = [await asyncio.to_thread(find_model, name) for name in names]
    if vision:
        require_vision(specs)
    deployment = Deployment(specs, [], pick_engine(engine), find_gpus())
    fleet = Fleet(deployment, (cache or shared_cache_path()) if remember else None, None)
    try:
        models = [await fleet.open(spec, vision=vision or None) for spec in specs]
        for model in models:
            if remember and model.spec.revision:  # its replies outlive this command
                await fleet.recognise(model)
        yield models
    finally:
        await fleet.close()


def _download_all(specs: Sequence[ModelSpec]) -> None:
    for spec in specs:
        files = spec.files()
        if spec.facts and not spec.base and not files.has_weights():
            tell(f"Downloading {spec.card.source} ({spec.facts.disk_bytes / 1e9:.1f} GB)")
        try:
            files.download()
        except Exception as error:  # its configuration came, so another try may work
            raise Failure(f"Downloading {spec.card.source} failed: {error}") from error


def _in_background(work: Callable[[], None]) -> Future[None]:
    """On a daemon thread, so that Ctrl-C need not wait for a download."""
    future: Future[None] = Future()

    def run() -> None:
        try:
            work()
            future.set_result(None)
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
