"""Playing a run again from its manifest, which may be a stranger's."""

from collections.abc import Sequence
from pathlib import Path

from bench.errors import UserError
from bench.games.baselines import BASELINES
from bench.inference.finding import name_model
from bench.inference.models.addresses import is_incomplete
from bench.inference.models.model_card import ModelCard
from bench.inference.models.providers import provider_of
from bench.inference.models.spec import HUB_ID, ModelSpec
from bench.runs.folder import Folder
from bench.runs.manifest import SELF, Machine, Manifest, compare, differences
from bench.runs.options import Options, Section, SuiteOptions
from bench.runs.resolving import resolve
from bench.runs.resuming import pinned
from bench.runs.setup import Setup
from bench.runs.suites import Suite


def repeated(original: Folder, flags: Options) -> Setup:
    """The original's settings, revisions and decks, under any flags."""
    manifest = original.manifest()
    sections = {
        name: Section(**game.model_dump(include=set(Section.model_fields)))
        for name, game in manifest.suite.games.items()
    }
    top = SuiteOptions(engine=manifest.suite.engine, batch_invariant=manifest.suite.batch_invariant)
    suite = Suite(name=manifest.suite.name, top=top, sections=sections)
    models = {
        label: ModelSpec(label=label, card=model.card, foreign=True)
        for label, model in manifest.models.items()
    }
    named = {key: _relocate(getattr(flags, key), models) for key in ("models", "judges")}
    decks = [original.deck(name) for name in manifest.decks]
    given = {key: names for key, names in (flags.given | named).items() if names != []}
    setup = resolve(suite, Options.model_validate(given), [*models.values(), *decks], manifest)
    foreign = [label for label, model in setup.manifest.models.items() if model.foreign]
    for label in foreign:
        check_address(models[label])
    setup = pinned(setup, manifest)
    for label in foreign:
        _check_files(setup.manifest.models[label], manifest.models[label])
    return setup


def what_differs(original: Manifest, repeat: Manifest, machine: Machine) -> list[str]:
    def free(manifest: Manifest) -> dict[str, object]:
        games = manifest.suite.games.items()
        return {name: game.model_dump(include={"models", "rounds"}) for name, game in games}

    elsewhere = dict.fromkeys(each for old in original.machines for each in old.changes(machine))
    return [*differences(original, repeat), *compare(free(original), free(repeat)), *elsewhere]


def _relocate(names: Sequence[str], models: dict[str, ModelSpec]) -> list[str]:
    """Put the models that `names` say are elsewhere into `models`. Returns who is to take part.

    That is everyone, as no labels, unless a name picks one of them or brings a new one.
    """
    labels, picks = list[str](), False
    for name in names:
        if name == SELF or name in BASELINES or (name in models and not provider_of(name)):
            labels, picks = [*labels, name], True
            continue
        model = name_model(name)
        if model.label in models:
            models[model.label] = _moved(models[model.label], model)
        labels.append(model.label if model.label in models else name)
        picks = picks or model.label not in models or name in models
    return labels if picks else []


def _moved(old: ModelSpec, new: ModelSpec) -> ModelSpec:
    """A bare folder or URL keeps the settings that it had, but not what they point to."""
    if new.card != ModelCard(source=new.card.source) or old.is_remote != new.is_remote:
        return new
    card = old.card
    others = {key: getattr(card, key) for key in ("base", "tokenizer")}
    changes = {
        **{key: None for key, name in others.items() if name and not _is_on_the_hub(name)},
        **new.card.model_dump(include={"key_variable"}),
        "source": new.card.source,
        "revision": card.revision if old.kind == new.kind else None,
        "vllm": {} if card.joins_a_cluster else card.vllm,
    }
    return new.model_copy(update={"card": card.model_copy(update=changes)})


def _is_on_the_hub(name: str) -> bool:
    return bool(HUB_ID.fullmatch(name)) and not Path(name).exists()


def check_address(model: ModelSpec) -> None:
    if model.kind == "server" and is_incomplete(model.address[1]):
        problem = "keeps only part of its URL, since the rest may be a key"
    elif provider_of(model.card.source):
        problem = "would spend your key on it"
    elif model.card.joins_a_cluster and not model.is_remote:
        problem = "would connect it to other machines"
    elif model.kind == "folder" and not Path(model.card.source).is_dir():
        problem = f"has it in {model.card.source}, and there is no model folder there"
    else:
        return
    raise UserError(f"{model.label}: the manifest {problem}. {model.how_to_name()}")


def _check_files(model: ModelSpec, stored: ModelSpec) -> None:
    """Only whoever had a local model knows its hash, so a manifest cannot borrow one of yours."""
    sources = [model.card.source, model.host.card.source]
    sources += [origin.source for origin in model.host.format_origins]
    local = [source for source in sources if Path(source).is_absolute()]
    if local and model.facts and model.identity != stored.identity:
        raise UserError(
            f"The weights of {model.label} in {local[0]} are not those that the manifest was "
            f"played with. {model.how_to_name()}"
        )
