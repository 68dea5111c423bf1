"""One exact model."""

import re
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, JsonValue

from bench.files import Strict
from bench.inference.models.addresses import place_of, split_server
from bench.inference.models.facts import Facts
from bench.inference.models.formats import Format
from bench.inference.models.hub import Files, open_files
from bench.inference.models.model_card import CHANGE_REPLIES, ModelCard
from bench.inference.models.providers import provider_of
from bench.inference.models.signatures import Signature

SourceKind = Literal["hub", "folder", "server", "hosted"]

HUB_ID = re.compile(r"\w[\w.-]*/[\w.-]+")
_NOT_IN_REPLIES = {"family", "tested", "vision", "concurrency", "key_variable"}


class Origin(Strict):
    """Where some of a model's files are."""

    source: str
    revision: str | None = None


class ModelSpec(Strict):
    """A model, as a manifest stores it. `pin` fills in all but the label and the card."""

    label: str
    card: ModelCard
    revision: str | None = None  # a commit, a local folder's fingerprint, or a server's card's
    facts: Facts | None = None  # None where someone else runs the model
    base: "ModelSpec | None" = None  # what a LoRA adapter is applied to
    # Where its tokenizer and template are looked for, and their hash, unless it has its own.
    format_origins: list[Origin] = []
    format_hash: str | None = None
    signature: Signature | None = None  # how a model that someone else runs is recognised
    foreign: bool = Field(default=False, exclude=True)  # only a manifest names it, not the user

    @property
    def kind(self) -> SourceKind:
        source = self.card.source
        if split_server(source):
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
        address = split_server(self.card.source)
        assert address, "only a server has an address"
        return address

    @property
    def source(self) -> str:
        """The card's, spelt alike for all the URLs of one server, and with no key in it."""
        if self.kind != "server":
            return self.card.source
        return f"{self.address[0]}@{place_of(self.address[1])}"

    @property
    def host(self) -> "ModelSpec":
        """The model that has to be loaded for this one to play."""
        return self.base or self

    @property
    def weights(self) -> str:
        """Equal for two specs exactly when they are the same model."""
        if self.kind == "folder" and self.revision:
            return f"sha256:{self.revision}"
        name = self.card.source
        if self.kind == "server":
            name, url = self.address
            name = (self.signature and self.signature.alias_of) or name
            name = name.removesuffix(":latest")  # as Ollama reads a name with no tag
            # A bare served name, such as "default", says nothing without its server.
            if not (HUB_ID.fullmatch(name) or self.card.revision):
                name = f"{name}@{place_of(url)}"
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
        """All that can change its reply to a request, which holds any system prompt."""
        apart = _NOT_IN_REPLIES | {"source", "base", "tokenizer", "vllm", "system"}
        movable = self.kind == "folder" or (self.kind == "server" and self.card.revision)
        return {
            **self.card.model_dump(exclude=apart, exclude_defaults=True),
            **{key: value for key, value in self.card.vllm.items() if key in CHANGE_REPLIES},
            "source": self.weights if movable else self.source,
            "revision": self.revision or self.card.revision,
            **({"format": self.format_hash} if self.format_hash else {}),
            **({"base": self.base.identity} if self.base else {}),
        }

    def how_to_name(self) -> str:
        """For a user who repeats a manifest."""
        source = {"server": "NAME@URL", "hosted": self.card.source}.get(self.kind, "PATH")
        return f"Name it yourself: --model {self.label}={source}, or the same after --judge."

    def chat_options(self, thinking: bool) -> dict[str, JsonValue]:
        """For the chat template. An adapter's own card goes before its base's."""
        card = self.host.card
        options = card.template_options | self.card.template_options
        usual = ModelCard.model_fields["thinking_switch"].default
        switch = (card if self.card.thinking_switch == usual else self.card).thinking_switch
        return {**options, switch: thinking}

    def files(self) -> Files:
        return open_files(self.card.source, self.revision or self.card.revision)

    def format(self) -> Format:
        places = [open_files(origin.source, origin.revision) for origin in self.format_origins]
        return Format(places or [self.files()])

    def folder(self) -> Path:
        """What an engine loads."""
        return self.format().folder(self.files())
