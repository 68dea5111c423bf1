"""Joining what is asked for now with a run that exists: resuming it, or repeating it."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from bench.errors import UserError
from bench.inference.models import ModelSpec, pin
from bench.runs.folder import Folder
from bench.runs.manifest import SELF, Manifest, compare, differences, this_machine
from bench.runs.resolving import Setup, resolve, round_count
from bench.runs.suites import Choices, Overall, Suite


def pinned(setup: Setup, earlier: Manifest | None) -> Setup:
    """Fix each model's revision: to the earlier run's, if that has the same model."""
    stored = earlier.models if earlier else {}
    models = {
        label: _with_stored_revision(model, stored)
        for label, model in setup.manifest.models.items()
    }
    # Baselines need no judge, so a run of baselines alone needs no network.
    games = [game for game in setup.manifest.suite.games.values() if models.keys() & game.models]
    needed = {label for game in games for label in (*game.models, *game.judges)}
    models = {label: pin(model) if label in needed else model for label, model in models.items()}
    return replace(setup, manifest=setup.manifest.model_copy(update={"models": models}))


def extended(earlier: Manifest, setup: Setup, folder: Folder, players: Collection[str]) -> Manifest:
    """The folder's manifest with more models or rounds. `players` have games in it."""
    asked = setup.manifest
    judges = {label for game in earlier.suite.games.values() for label in game.judges}
    binding = {
        label: each for label, each in earlier.models.items() if label in {*players, *judges}
    }
    if found := differences(earlier.model_copy(update={"models": binding}), asked):
        raise UserError(
            f"{folder.path} holds a run with other settings: {'; '.join(found)}. Use another "
            "--out, or for a changed model another label (LABEL=MODEL)."
        )
    games = {}
    for name, now in asked.suite.games.items():
        before = earlier.suite.games[name]
        models = [label for label in before.models if label in players or label in now.models]
        longer = max(
            before, now, key=lambda game: max(round_count(game, setup.decks[d]) for d in game.decks)
        )
        games[name] = longer.model_copy(update={"models": list(dict.fromkeys(models + now.models))})
    engine = (earlier if earlier.loads_models else asked).suite.engine
    suite = earlier.suite.model_copy(update={"games": games, "engine": engine})
    return earlier.model_copy(update={"suite": suite, "models": binding | asked.models})


def repeated(original: Folder, flags: Overall) -> Setup:
    """The original's settings, revisions and decks, under any flags."""
    manifest = original.manifest()
    sections = {
        name: Choices.model_validate(
            {key: value for key, value in game.model_dump().items() if value != []}
        )
        for name, game in manifest.suite.games.items()
    }
    overall = Overall(engine=manifest.suite.engine, batch_invariant=manifest.suite.batch_invariant)
    decks = [original.deck(name) for name in manifest.decks]
    suite = Suite(name=manifest.suite.name, overall=overall, sections=sections)
    models = [model for label, model in manifest.models.items() if label != SELF]
    return pinned(resolve(suite, flags, [*models, *decks]), manifest)


def what_differs(original: Manifest, repeat: Manifest) -> list[str]:
    machine = {"versions": original.versions, "hardware": original.hardware}
    return [*differences(original, repeat), *compare(machine, this_machine())]


def _with_stored_revision(model: ModelSpec, stored: Mapping[str, ModelSpec]) -> ModelSpec:
    """A local folder is fingerprinted again all the same; only its base stays as it was."""
    same = stored.get(model.label)
    if not same or (same.card.source, same.card.revision) != (
        model.card.source,
        model.card.revision,
    ):
        return model
    return same.model_copy(update={"card": model.card})
