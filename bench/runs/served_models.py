"""A served model is recognised again before its games are reused or extended."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from bench.errors import Failure, UserError
from bench.games.baselines import BASELINES
from bench.inference.dispatch.requests import Message, Say
from bench.inference.fleet import Fleet
from bench.inference.models.signatures import Signature
from bench.records import NO, YES
from bench.runs.checks import questions_for
from bench.runs.folder import Folder
from bench.runs.manifest import Manifest
from bench.runs.setup import Setup
from bench.terminal import tell, warn

_OF_ITS_GAMES = 2


def requests_like(setup: Setup, label: str) -> list[Say]:
    """A few requests such as a served model gets in this run. A fine-tune differs most on those."""
    requests, spec = list[Say](), setup.manifest.models[label]
    for table in {table.game: table for table in setup.tables}.values():
        settings = setup.settings(table)
        if len(requests) >= _OF_ITS_GAMES or not spec.is_remote:
            break
        if label in settings.judges:
            _, known = questions_for(table, "true")
            for truth in (YES, NO):
                each = next(each for each in known if each.truth == truth)
                verdict = table.for_judge("true", each.card, each.question)
                requests.append(Say(verdict.messages, verdict.picture, system=spec.card.system))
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


async def recognise_again(
    fleet: Fleet, setup: Setup, folder: Folder, earlier: Mapping[str, Signature], trust: bool
) -> dict[str, Signature]:
    """Refuse other weights, unless we `trust` the user. Returns the signatures to keep.

    Those are the first ones, so that small changes cannot add up.
    """
    resting = earlier.keys() - fleet.models.keys()
    for label in (label for label in setup.manifest.models if label in resting):
        try:  # it has nothing left to do, and if it does not answer, no other weights do
            model = await fleet.open(setup.manifest.models[label], requests_like(setup, label))
            await fleet.recognise(model)
        except (Failure, UserError) as error:
            warn(f"The results of {label} are those of the weights that it had then. {error}")
    now = {label: m.spec.signature for label, m in fleet.models.items() if m.spec.signature}
    if not trust and (found := await changes(fleet, earlier, exactly=True)):
        folder.doubt_unchecked()
        raise UserError(
            f"{folder.path} holds games of other models: {'; '.join(found)}. Use another --out, "
            "or for a player another label (LABEL=MODEL). If only a server's version or hardware "
            "has changed, add --same-weights."
        )
    if not trust and (doubted := folder.in_doubt()):
        tell(f"Other weights may have played {len(doubted):,} games, which are played again.")
        folder.set_aside(doubted)
    folder.end_unchecked()
    return {**earlier, **now} if trust else {**now, **earlier}


async def changes(fleet: Fleet, earlier: Mapping[str, Signature], exactly: bool) -> list[str]:
    """Each open model that is not what it was."""
    found = []
    for label in sorted(earlier.keys() & fleet.models.keys()):
        if change := await fleet.change_since(fleet.models[label], earlier[label], exactly):
            found.append(f"other weights now answer for {label} ({change})")
    return found
