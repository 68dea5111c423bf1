"""One or more runs' folders as one set of records."""

import itertools
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from bench.decks.deck import Card, Deck
from bench.decks.facts import known_answer
from bench.decks.pictures import jpeg, read_picture
from bench.errors import UserError
from bench.games.baselines import can_play
from bench.games.catalogue import GAMES
from bench.records import CardFacts, GameRecord, ModelFacts, Run, TableKey, TablePlan, seeds_of
from bench.runs.folder import Folder
from bench.runs.manifest import differences
from bench.runs.setup import round_count

_THUMBNAIL_SIDE = 200


def load_run(paths: Sequence[Path]) -> Run:
    """Pool runs whose games would be the same had they been played in one. Else refuse."""
    # A game that two folders hold counts once, and from the same one whatever their order.
    unique = {(folder := Folder(path)).path.resolve(): folder for path in paths}
    folders = [unique[path] for path in sorted(unique)]
    manifests = {folder: folder.manifest() for folder in folders}
    for one, other in itertools.combinations(folders, 2):
        if found := differences(manifests[one], manifests[other], tables=False):
            raise UserError(f"{one.path} and {other.path} cannot be pooled: {'; '.join(found)}.")

    def games() -> Iterator[GameRecord]:
        seen = set()
        for game in itertools.chain.from_iterable(folder.games() for folder in folders):
            if game.id not in seen:
                plan = tables.get(game.table)
                if not (plan and game.model in plan.rounds and game.secret in cards[game.deck]):
                    raise UserError(f"The game {game.id!r} is not one that its manifest plans.")
                seen.add(game.id)
                yield game

    homes = {name: folder for folder in folders for name in manifests[folder].decks}
    decks = {name: folder.deck(name) for name, folder in homes.items()}
    cards = {name: {c.name: _facts(deck, c) for c in deck.cards} for name, deck in decks.items()}
    tables: dict[TableKey, TablePlan] = {}
    for folder, manifest in manifests.items():
        if not manifest.tables_fit:
            raise UserError(f"The manifest in {folder.path} lists other tables than it asks for.")
        for table in manifest.tables:
            game, deck = manifest.suite.games[table.key.game], decks[table.key.deck]
            rules, judges = manifest.rules[table.key.game], tuple(game.judges)
            dealing = (game.secrets, game.seed, game.temperature)
            seeds = seeds_of(*table.key[:2]) if manifest.has_own_seeds else ""
            plan = TablePlan(rules, table.par, judges, *dealing, {}, set(), len(deck.boards), seeds)
            plan = tables.setdefault(table.key, plan)
            for model in (each for each in game.models if can_play(each, rules, deck)):
                rounds = round_count(game, deck, model)
                plan.rounds[model] = max(plan.rounds.get(model, 0), rounds)
                if manifest.system_of(model, table.key.game):
                    plan.with_system.add(model)
    order = {name: place for place, name in enumerate(GAMES)}
    keys = sorted(tables, key=lambda key: (order.get(key.game, len(order)), key))
    # A check that was repeated, on resuming or in another folder, replaces the earlier one.
    audits = {
        (audit.role, audit.subject, audit.step, *audit.judges): audit
        for folder in folders
        for audit in folder.audits()
        if audit.items
    }
    first = manifests[folders[0]]
    return Run(
        name=first.suite.name,
        folders=tuple(str(folder.path) for folder in folders),
        games=games,
        tables={key: tables[key] for key in keys},
        decks=cards,
        models={
            label: ModelFacts(model.weights, model.family)
            for manifest in manifests.values()
            for label, model in manifest.models.items()
        },
        audits=tuple(audits[key] for key in sorted(audits)),
        manifest=first.model_dump(mode="json", exclude={"models": {"__all__": {"signature"}}}),
        comparison=first.comparison if len(folders) == 1 else None,
    )


def _facts(deck: Deck, card: Card) -> CardFacts:
    traits = {**card.traits, "board": card.board} if card.board else card.traits  # for --by
    thumbnail = partial(_thumbnail, card.image) if card.image else None
    return CardFacts(traits, thumbnail, partial(known_answer, deck, card))


def _thumbnail(image: Path) -> bytes:
    return jpeg(read_picture(image, _THUMBNAIL_SIDE), quality=80)
