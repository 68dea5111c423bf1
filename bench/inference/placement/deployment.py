"""Who has to be loaded, on which engine and where: all that is settled before any download."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import psutil

from bench.errors import UserError, unknown
from bench.inference.engines.vllm_executable import find_vllm
from bench.inference.models.adapters import check_adapter
from bench.inference.models.checkpoints import check_loadable
from bench.inference.models.facts import Facts
from bench.inference.models.spec import ModelSpec
from bench.inference.placement.gpus import Gpu, find_gpus
from bench.inference.placement.plan import GIB, Need, Plan, place
from bench.inference.placement.vllm_command import places_itself, serve_arguments, serve_settings

ENGINES = ("vllm", "transformers")
CONTEXT = 8192
TIMEOUT = 600.0


def pick_engine(named: str | None) -> str:
    if named is None:
        return "vllm" if find_gpus() and find_vllm() else "transformers"
    if named not in ENGINES:
        raise unknown("engine", named, ENGINES)
    return named


def require_vision(models: Sequence[ModelSpec]) -> None:
    for model in models:
        if model.sees is False:
            raise UserError(f"{model.label} cannot see. Use a vision model, or a text --game.")


@dataclass(frozen=True)
class Deployment:
    judges: Sequence[ModelSpec]  # stay for the whole run
    players: Sequence[ModelSpec]  # take turns
    engine: str
    gpus: Sequence[Gpu]
    long_replies: bool = False
    waves: bool = False
    batch_invariant: bool = False
    timeout: float = TIMEOUT
    resident: Sequence[ModelSpec] = ()  # players that stay too

    def host_of(self, model: ModelSpec) -> ModelSpec:
        """The first model in the deployment that has the weights which `model` needs loaded."""
        hosts = (each.host for each in (*self.judges, *self.players))
        return next(host for host in hosts if host.identity == model.host.identity)

    def adapters_of(self, host: ModelSpec) -> list[ModelSpec]:
        everyone = (*self.judges, *self.players)
        return [each for each in everyone if each.base and self.host_of(each) is host]

    def context(self, model: ModelSpec) -> int | None:
        host = model.host
        if host.card.context or not host.facts:
            return host.card.context
        wanted = 2 * CONTEXT if self.long_replies or model.always_thinks else CONTEXT
        return min(wanted, host.facts.context)

    @cached_property
    def hosts(self) -> dict[str, ModelSpec]:
        """The models that we load, judges first, each by a name of its own."""
        hosts: dict[str, ModelSpec] = {}
        for model in (*self.judges, *self.players):
            if not model.is_remote and (host := self.host_of(model)) not in hosts.values():
                hosts[f"{host.label} ({len(hosts)})" if host.label in hosts else host.label] = host
        return hosts

    def name_of(self, model: ModelSpec) -> str | None:
        """Its host's name in the plan; None for a model that someone else runs."""
        if model.is_remote:
            return None
        host = self.host_of(model)
        return next((name for name, each in self.hosts.items() if each is host), None)

    @cached_property
    def staying(self) -> set[str | None]:
        """The hosts that stay loaded for the whole run, by name."""
        return {self.name_of(model) for model in (*self.judges, *self.resident)}

    @cached_property
    def plan(self) -> Plan:
        needs = [self._need(name, host) for name, host in self.hosts.items()]
        judges = [need for need in needs if need.name in self.staying]
        players = [need for need in needs if need.name not in self.staying]
        # In process, accelerate spreads each model over the GPUs and main memory as it loads.
        on_vllm = self.engine == "vllm"
        plan = place(self.gpus if on_vllm else [], judges, players, self.waves and on_vllm)
        if plan.refusals:
            raise UserError("\n".join(plan.refusals.values()))
        if plan.in_waves or not (on_vllm and self.gpus):
            self._check_main_memory(judges, players, sleeping=plan.in_waves)
        return plan

    def shifts(self) -> list[list[ModelSpec]]:
        """The players that play at the same time. Those that need no room of their own go first."""
        placed = {name for shift in self.plan.shifts for name in shift}
        shifts = [[each for each in self.players if self.name_of(each) not in placed]]
        for names in self.plan.shifts:
            shifts.append([each for each in self.players if self.name_of(each) in names])
        return [shift for shift in shifts if shift]

    def check(self) -> None:
        """Refuse whatever this engine or machine cannot run."""
        for model in (*self.judges, *self.players):
            if model.base:
                check_adapter(model.files(), self.engine)
            if model.host.card.quantization and self.engine != "vllm" and not model.is_remote:
                raise UserError(f"The `quantization` of {model.label} needs --engine vllm.")
        for host in self.hosts.values():
            check_loadable(host.files(), host.format())
        _ = self.plan

    def command(self, name: str) -> tuple[dict[str, str], list[str]]:
        """The environment and the arguments of the vLLM server for one of `hosts`."""
        host, place = self.hosts[name], self.plan.places[name]
        context = self.context(host) or CONTEXT
        return (
            serve_settings(place, self.gpus, self.batch_invariant),
            serve_arguments(host, self.adapters_of(host), context, place, self.gpus),
        )

    def _need(self, name: str, host: ModelSpec) -> Need:
        facts, card = facts_of(host), host.card
        width = 4 if card.dtype == "float32" or (card.dtype == "auto" and not self.gpus) else 2
        # fp8 leaves the embeddings and the vision layers as they are.
        weights = facts.weight_bytes(1.2 if card.quantization else width)
        weights -= int(float(card.vllm.get("cpu-offload-gb", 0)) * GIB)
        cache = facts.kv_per_token * width * (self.context(host) or CONTEXT)
        if not (places_itself(host) and self.gpus):
            return Need(name, weights, cache, facts.heads)
        shards = card.parallel("tensor") * card.parallel("pipeline")
        here = min(
            len(self.gpus), shards * card.parallel("data") // int(card.vllm.get("nnodes", 1))
        )
        return Need(name, weights * here // shards, cache * here // shards, facts.heads, here)

    def _check_main_memory(self, judges: list[Need], players: list[Need], sleeping: bool) -> None:
        together = judges + sorted(players, key=lambda need: -need.weights)[:1]
        needed = sum(need.weights for need in together)
        there = psutil.virtual_memory().total + (0 if sleeping else sum(g.free for g in self.gpus))
        if needed > there:
            why = "while they sleep in main memory" if sleeping else "to be loaded together"
            raise UserError(
                f"{', '.join(need.name for need in together)} need {needed / GIB:.1f} GiB {why}, "
                f"and this machine has {there / GIB:.1f} GiB. Use quantised or smaller models."
            )


def facts_of(model: ModelSpec) -> Facts:
    assert model.facts, "only a pinned model that we load has facts"
    return model.facts
