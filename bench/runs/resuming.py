"""Joining what is asked for now with a run that exists."""

from collections.abc import Mapping
from dataclasses import replace

from bench.errors import UserError
from bench.inference.finding import pin
from bench.runs.folder import Folder
from bench.runs.manifest import RUN_FORMAT, Manifest, differences
from bench.runs.setup import Setup, round_count


def pinned(setup: Setup, earlier: Manifest | None) -> Setup:
    """Fix each model's revision: to the earlier run's, if that has the same model."""
    stored, models = earlier.models if earlier else {}, setup.manifest.models
    # Baselines need no judge, so a run of baselines alone needs no network.
    games = [game for game in setup.manifest.suite.games.values() if models.keys() & game.models]
    needed = {label for game in games for label in (*game.models, *game.judges)}
    models = {
        label: pin(model, stored.get(label)) if label in needed and not model.facts else model
        for label, model in models.items()
    }
    return replace(setup, manifest=setup.manifest.model_copy(update={"models": models}))


def extended(
    earlier: Manifest, setup: Setup, folder: Folder, played: Mapping[str, str]
) -> Manifest:
    """The folder's manifest with more models or rounds. `played` gives each game's model."""
    asked, players = setup.manifest, set(played.values())
    if earlier.format < RUN_FORMAT:
        raise UserError(
            f"{folder.path} was played by an earlier guessbench, which read and judged moves by "
            "other rules. `report` opens it. To play, use another --out."
        )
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
        here = players_in(name, played)
        models = [label for label in before.models if label in here or label in now.models]
        longer = max(
            before, now, key=lambda game: max(round_count(game, setup.decks[d]) for d in game.decks)
        )
        rounds = {label: before.rounds_by_model.get(label, before.rounds) for label in models}
        rounds |= dict.fromkeys(now.models, now.rounds)
        others = {label: count for label, count in rounds.items() if count != longer.rounds}
        systems = {label: text for label, text in before.systems.items() if label not in now.models}
        games[name] = longer.model_copy(
            update={
                "models": list(rounds),
                "rounds_by_model": others,
                "systems": systems | now.systems,
            }
        )
    engine = (earlier if earlier.loads_models else asked).suite.engine
    suite = earlier.suite.model_copy(update={"games": games, "engine": engine})
    # A run of baselines alone pins no judge, and must not unpin the folder's.
    named = {label: m for label, m in asked.models.items() if m.is_pinned or label not in binding}
    compared = earlier.comparison.rounds if earlier.comparison else ()
    models_now = {label: earlier.models[label] for label in compared} | binding | named
    return earlier.model_copy(update={"suite": suite, "models": models_now})


def players_in(game: str, played: Mapping[str, str]) -> set[str]:
    """`played` gives each game's model, by id."""
    return {model for id_, model in played.items() if id_.startswith(f"{game}.")}
