"""A served model is recognised again before its games are reused or extended."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from bench.errors import Failure, UserError
from bench.games.baselines import BASELINES
from bench.inference.dispatch.dispatcher import Model
from bench.inference.dispatch.requests import Message, Say
from bench.inference.fleet import Fleet
from bench.inference.models.signatures import Signature
from bench.records import NO, YES
from bench.runs.checks import questions_for
from bench.runs.manifest import Manifest
from bench.runs.setup import Setup
from bench.terminal import warn

_OF_ITS_GAMES = 2


def requests_like(setup: Setup, label: str) -> list[Say]:
    """A few requests such as a served model gets in this run. A fine-tune differs most on those."""
    requests: list[Say] = []
    for table in {table.game: table for table in setup.tables}.values():
        settings = setup.settings(table)
        if len(requests) >= _OF_ITS_GAMES or not setup.manifest.models[label].is_remote:
            break
        if label in settings.judges:
            _, known = questions_for(table)
            for truth in (YES, NO):
                each = next(each for each in known if each.truth == truth)
                verdict = table.for_judge(each.card, each.question)
                requests.append(
                    Say(
                        verdict.messages,
                        verdict.picture,
                        system=setup.manifest.models[label].card.system,
                    )
                )
        elif label in settings.models:
            basic, first = replace(table, strategy="basic"), next(setup.rounds(table))
            opening = setup.games[table.game].opening(basic, first)
            system = setup.manifest.system_of(label, table.game)
            requests.append(Say((Message("user", opening),), system=system))
    return requests


def behind_games(manifest: Manifest, players: Collection[str]) -> dict[str, Signature]:
    """The signatures of the served models that had a part in the games of `players`."""
    real = set(players) - set(BASELINES)
    judged = (game for game in manifest.suite.games.values() if real & set(game.models))
    labels = real | {label for game in judged for label in game.judges}
    models = manifest.models.items()
    return {label: each.signature for label, each in models if each.signature and label in labels}


async def open_resting(fleet: Fleet, setup: Setup, labels: Collection[str]) -> dict[str, Model]:
    """Probe models that have nothing left to do. Where none answers, no other weights do."""
    models = {}
    for label in labels:
        try:
            model = await fleet.open(setup.manifest.models[label], requests_like(setup, label))
            await fleet.recognise(model)
            models[label] = model
        except (Failure, UserError) as error:
            warn(f"The results of {label} are those of the weights that it had then. {error}")
    return models


async def changes(
    fleet: Fleet, models: Mapping[str, Model], earlier: Mapping[str, Signature], exactly: bool
) -> list[str]:
    """Each of `models` that is not what it was."""
    found = []
    for label, model in models.items():
        if label in earlier and (
            change := await fleet.change_since(model, earlier[label], exactly)
        ):
            found.append(f"other weights now answer for {label} ({change})")
    return found


def with_signatures(
    manifest: Manifest, models: Mapping[str, Model], kept: Mapping[str, Signature]
) -> Manifest:
    """With the models' signatures. First ones are `kept`, so that small changes cannot add up."""
    signatures = {label: model.spec.signature for label, model in models.items()} | dict(kept)
    specs = {
        label: spec.model_copy(update={"signature": signatures.get(label)})
        for label, spec in manifest.models.items()
    }
    return manifest.model_copy(update={"models": specs})
