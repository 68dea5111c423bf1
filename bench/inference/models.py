"""From what a user types after --model to one exact model."""

import re
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from bench.errors import UserError
from bench.files import Strict
from bench.inference.facts import Facts, read_facts
from bench.inference.hub import Files, fingerprint, open_files
from bench.inference.model_card import ModelCard, read_card, shipped_cards
from bench.inference.providers import provider_of

Kind = Literal["hub", "folder", "server", "hosted"]

_SERVER = re.compile(r"(.+?)@(https?://.+)")
_HUB_ID = re.compile(r"\w[\w.-]*/[\w.-]+")


class ModelSpec(Strict):
    """A model, as a manifest stores it. `pin` fills in all but the label and the card."""

    label: str
    card: ModelCard
    revision: str | None = None  # a commit, or a local folder's fingerprint
    facts: Facts | None = None  # None where someone else runs the model
    base: "ModelSpec | None" = None  # what a LoRA adapter is applied to

    @property
    def kind(self) -> Kind:
        source = self.card.source
        if _SERVER.fullmatch(source):
            return "server"
        return "folder" if Path(source).is_absolute() else "hub" if "/" in source else "hosted"

    @property
    def is_remote(self) -> bool:
        return self.kind in ("server", "hosted")

    @property
    def is_pinned(self) -> bool:
        return self.is_remote or self.facts is not None

    @property
    def address(self) -> tuple[str, str]:
        """A running server's name for the model, and its URL."""
        name, url = _SERVER.findall(self.card.source)[0]
        return name, url.rstrip("/")

    @property
    def host(self) -> "ModelSpec":
        """The model that has to be loaded for this one to play."""
        return self.base or self

    @property
    def weights(self) -> str:
        """Equal for two specs exactly when they are the same model."""
        if self.kind == "folder" and self.revision:
            return f"sha256:{self.revision}"
        # A bare served name, such as "default", says nothing without its server.
        served = self.kind == "server" and ("/" in self.address[0] or self.card.revision)
        name = self.address[0] if served else self.card.source
        return f"{name}@{self.card.revision}" if self.card.revision else name

    @property
    def family(self) -> str:
        if provider := provider_of(self.card.source):
            return provider.name.lower()
        return self.host.card.family.casefold() or (self.facts.family if self.facts else "")

    @property
    def sees(self) -> bool | None:
        """None if only its server can tell."""
        return self.facts.vision if self.facts and self.card.vision is None else self.card.vision

    @property
    def always_thinks(self) -> bool:
        if thinking := self.card.thinking or self.host.card.thinking:
            return thinking == "always"
        known = provider_of(self.card.source) or self.facts
        return bool(known and known.always_thinks)

    @property
    def identity(self) -> dict[str, Any]:
        """All that can change the model's replies, and nothing about its placement."""
        unrelated = {"source", "family", "tested", "vision", "concurrency", "key_variable", "vllm"}
        movable = self.kind == "folder" or (self.kind == "server" and self.card.revision)
        return {
            **self.card.model_dump(exclude=unrelated, exclude_defaults=True),
            **{key: value for key, value in self.card.vllm.items() if "dtype" in key},
            "source": self.weights if movable else self.card.source,
            "revision": self.revision or self.card.revision,
            **({"base": self.base.identity} if self.base else {}),
        }

    def files(self) -> Files:
        return open_files(self.card.source, self.revision or self.card.revision)


def find_model(name: str) -> ModelSpec:
    """Name and pin a model, downloading none of its weights."""
    return pin(name_model(name))


def split_label(name: str) -> tuple[str, str]:
    """`LABEL=M` as (label, M). The label is empty if there is none."""
    label, equals, rest = name.partition("=")
    is_label = equals and "://" not in label and not Path(name).exists()
    return (label.strip(), rest.strip()) if is_label else ("", name.strip())


def name_model(name: str) -> ModelSpec:
    """Find the card that `name` stands for, without using the network."""
    label, name = split_label(name)
    cards, path = shipped_cards(), Path(name).expanduser()
    if name.casefold() in cards:
        card, short = read_card(cards[name.casefold()]), name.casefold()
    elif name.lower().endswith(".toml"):
        card, short = read_card(path), path.stem
    elif server := _SERVER.fullmatch(name):
        card, short = ModelCard(source=name), server[1]
    elif name and path.is_dir():
        card, short = ModelCard(source=str(path.resolve())), path.resolve().name
    elif name:
        shipped = (card for card in map(read_card, cards.values()) if card.source == name)
        card, short = next(shipped, ModelCard(source=name)), name
    else:
        raise UserError("A model's name is empty.")
    spec = ModelSpec(label=label or short, card=card)
    _check_source(spec)
    return spec


def pin(spec: ModelSpec) -> ModelSpec:
    """Fix the revision, and read the facts. A hub model that is already pinned stays as it is."""
    if spec.is_remote:
        return spec.model_copy(update={"revision": spec.card.revision})
    if spec.kind == "hub" and spec.facts:
        return spec
    _check_source(spec)
    files = spec.files()
    revision = files.commit or fingerprint(files.folder)
    is_adapter = (files.folder / "adapter_config.json").exists()
    base = pin(spec.base or _base_of(files)) if is_adapter else None
    facts = base.facts if base else read_facts(files)
    return spec.model_copy(update={"revision": revision, "facts": facts, "base": base})


def _base_of(adapter: Files) -> ModelSpec:
    config = adapter.read_json("adapter_config.json")
    try:
        base = name_model(config.get("base_model_name_or_path") or "")
    except UserError as error:
        raise UserError(f"The base model of the adapter {adapter.source}: {error}") from None
    if revision := config.get("revision"):
        return base.model_copy(update={"card": base.card.model_copy(update={"revision": revision})})
    return base


def _check_source(spec: ModelSpec) -> None:
    source = spec.card.source
    if spec.kind == "server":
        url = urlsplit(spec.address[1])
        if "@" in url.netloc or url.query:
            raise UserError("A server's URL may not hold a key or a password. Set BENCH_API_KEY.")
    elif source.startswith(("/", ".", "~")):
        if not Path(source).is_dir():
            raise UserError(f"There is no model folder at {source}.")
    elif not (_HUB_ID.fullmatch(source) or provider_of(source)):
        raise UserError(
            f"Unknown model {source!r}. Give a Hugging Face id (OWNER/NAME), a folder, a card's "
            f"path, NAME@URL, a hosted model, or one of: {', '.join(shipped_cards())}."
        )
