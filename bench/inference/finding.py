"""From what a user types after --model to one exact model."""

import os
from pathlib import Path

from bench.errors import UserError
from bench.files import is_toml
from bench.inference.engines.remote import served_names
from bench.inference.models.addresses import check_url, resembles_url, split_server
from bench.inference.models.checkpoints import check_folder, refuse_file
from bench.inference.models.facts import read_facts
from bench.inference.models.formats import Format
from bench.inference.models.hub import Files, fingerprint
from bench.inference.models.model_card import ModelCard, read_card, shipped_cards
from bench.inference.models.providers import provider_of
from bench.inference.models.spec import HUB_ID, ModelSpec, Origin

_ADAPTER = "adapter_config.json"


def find_model(name: str) -> ModelSpec:
    """Name and pin a model, downloading none of its weights."""
    return pin(name_model(name))


def split_label(name: str, folder: Path = Path()) -> tuple[str, str]:
    """`LABEL=M` as (label, M). The label is empty if there is none. Paths start at `folder`."""
    label, equals, rest = name.partition("=")
    is_path = label.startswith(("/", "./", "../", "~/")) or os.path.lexists(folder / name)
    if not equals or resembles_url(label) or (is_path and not split_server(name)):
        return "", name.strip()
    return label.strip(), rest.strip()


def name_model(name: str) -> ModelSpec:
    """Find the card that `name` stands for. Only `A=B@URL` uses the network: is A=B a name?"""
    whole = split_server(name.strip())
    label, rest = split_label(name)
    if whole and label and split_server(rest):
        check_url(whole[1])
        if whole[0] in served_names(whole[1]):
            label, rest = "", name.strip()
    card, short = _card_of(rest)
    spec = ModelSpec(label=label or short, card=card)
    _check_source(spec)
    return spec


def pin(spec: ModelSpec, earlier: ModelSpec | None = None) -> ModelSpec:
    """Fix the revision, and read the facts. Whatever an `earlier` run had from the hub stays.

    It may be a stranger's, so nothing but revisions and facts are taken from it.
    """
    _check_source(spec)
    if spec.is_remote:
        return spec.model_copy(update={"revision": spec.card.revision})
    spec = _at_revision(spec, earlier)
    if earlier and earlier.facts and spec.revision and spec.card == earlier.card:
        is_whole = not (earlier.base or earlier.format_origins or spec.card.tokenizer)
        if is_whole:
            return spec.model_copy(update={"facts": earlier.facts})
    files = spec.files()
    if not files.commit:
        check_folder(files.folder)
    lent = [_lender(spec.card.tokenizer, spec, earlier)] if spec.card.tokenizer else []
    if not files.find(_ADAPTER):
        if spec.card.base:
            raise UserError(f"{spec.label} is not an adapter, so its card can have no `base`.")
        return _in_format(spec, files, [files, *lent])
    base = _at_revision(_base_of(spec, files), earlier and earlier.base)
    base = _pinned_base(base, spec, [files, *lent])
    revision = files.commit or fingerprint(files.folder)
    return spec.model_copy(update={"revision": revision, "facts": base.facts, "base": base})


def _card_of(name: str) -> tuple[ModelCard, str]:
    """The card, and the label that goes with it."""
    cards = shipped_cards()
    if not name:
        raise UserError("A model's name is empty.")
    if name.casefold() in cards:
        return read_card(cards[name.casefold()]), name.casefold()
    if server := split_server(name):
        return ModelCard(source=name), server[0]
    path = Path(os.path.expanduser(name))  # noqa: PTH111 - Path's raises for an unknown user
    if is_toml(name):
        return read_card(path), path.stem
    if os.path.lexists(path) and not (provider_of(name) and path.is_file()):
        return ModelCard(source=str(path.resolve())), path.resolve().name
    shipped = (card for card in map(read_card, cards.values()) if card.source == name)
    return next(shipped, ModelCard(source=name)), name


def _at_revision(spec: ModelSpec, earlier: ModelSpec | None) -> ModelSpec:
    named = spec.card.source, spec.card.revision
    same = earlier and spec.kind == "hub" and (earlier.card.source, earlier.card.revision) == named
    return spec.model_copy(update={"revision": earlier.revision if earlier and same else None})


def _in_format(spec: ModelSpec, files: Files, places: list[Files]) -> ModelSpec:
    format_ = Format(places)
    found = {
        "facts": read_facts(files, format_),
        "revision": files.commit or fingerprint(files.folder),
    }
    if places == [files]:
        return spec.model_copy(update=found)
    origins = [Origin(source=place.source, revision=place.commit) for place in places]
    return spec.model_copy(
        update={**found, "format_origins": origins, "format_hash": format_.digest}
    )


def _pinned_base(base: ModelSpec, adapter: ModelSpec, own: list[Files]) -> ModelSpec:
    """An adapter that was saved with a format of its own gets a base that is loaded in it."""
    files = base.files()
    if not files.commit:
        check_folder(files.folder)
    if files.find(_ADAPTER):
        raise UserError(
            f"The base of {adapter.label} is an adapter too. Merge that into its own base, and "
            "name the result as `base` in a card."
        )
    places = [files, *([_lender(base.card.tokenizer, base, None)] if base.card.tokenizer else [])]
    if Format([*own, *places]).is_like(Format(places)):
        return _in_format(base, files, places)
    renamed = base.model_copy(update={"label": f"{base.label} for {adapter.label}"})
    return _in_format(renamed, files, [*own, *places])


def _base_of(adapter: ModelSpec, files: Files) -> ModelSpec:
    config = files.read_json(_ADAPTER)
    name = adapter.card.base or str(config.get("base_model_name_or_path") or "")
    try:
        if not adapter.card.base:
            name = _as_trained(name, files)
        base = _loadable(name)
    except UserError as error:
        raise UserError(
            f"The base model of the adapter {adapter.label}: {error} To name it yourself, write a "
            f'card with source = "{adapter.card.source}" and base = "OWNER/BASE-MODEL".'
        ) from None
    if (revision := config.get("revision")) and base.kind == "hub" and not adapter.card.base:
        card = base.card.model_copy(update={"revision": str(revision)})
        return base.model_copy(update={"card": card})
    return base


def _as_trained(name: str, adapter: Files) -> str:
    """A relative path started where the training ran, which is mostly above its output."""
    if adapter.commit:
        if not HUB_ID.fullmatch(name) or os.path.lexists(name):
            raise UserError(f"{name!r} is not a Hugging Face id.")
        return name
    paths = (folder / name for folder in adapter.folder.parents if name)
    return str(next((path for path in paths if os.path.lexists(path / "config.json")), name))


def _lender(name: str, spec: ModelSpec, earlier: ModelSpec | None) -> Files:
    """The files that a card's `tokenizer` names."""
    try:
        lender = _loadable(name)
    except UserError as error:
        raise UserError(f"The `tokenizer` of {spec.label}: {error}") from None
    origins = earlier.host.format_origins if earlier else []
    revision = next((o.revision for o in origins if o.source == lender.card.source), None)
    return lender.model_copy(update={"revision": revision}).files()


def _loadable(name: str) -> ModelSpec:
    card, label = _card_of(name)
    spec = ModelSpec(label=label, card=card)
    _check_source(spec)
    if spec.is_remote:
        raise UserError("It has to be a folder or a Hugging Face id.")
    return spec


def _check_source(spec: ModelSpec) -> None:
    source = spec.card.source
    if spec.kind == "server":
        check_url(spec.address[1])
    elif source.startswith(("/", ".", "~")):
        if os.path.isfile(source):  # noqa: PTH113 - Path's raises for too long a name
            raise refuse_file(Path(source))
        if not (Path(source).is_absolute() and os.path.isdir(source)):  # noqa: PTH112
            raise UserError(f"There is no model folder at {source}.")
    elif "@" in source or resembles_url(source):  # not repeated here, since it may hold a key
        raise UserError("A running server is named as NAME@URL: llama@http://localhost:8000/v1.")
    elif not (HUB_ID.fullmatch(source) or provider_of(source)):
        raise UserError(
            f"Unknown model {source!r}. Give a Hugging Face id (OWNER/NAME), a folder, a card's "
            f"path, NAME@URL, a hosted model, or one of: {', '.join(shipped_cards())}."
        )
