"""`audit`: judges against a deck's known traits, or against a file of labels."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from bench.decks.loading import DEFAULT_DECK, load_deck, refuse_namesake
from bench.errors import UserError
from bench.inference.fleet import open_models
from bench.judging.audit import examine, label_probes, trait_probes
from bench.judging.questions import Asking, about_name, about_portrait
from bench.records import MAYBE, Audit


async def audit_judges(
    judges: Sequence[str],
    deck_name: str | None,
    labels: Path | None,
    engine: str | None,
    cache: Path | None,
) -> Audit:
    name = refuse_namesake(deck_name) if deck_name else DEFAULT_DECK
    deck = None if labels and not deck_name else load_deck(name)
    if labels:
        subject, probes = labels.name, label_probes(labels, deck)
    elif deck and deck.facts:
        subject, probes = deck.name, trait_probes(deck)
    else:
        raise UserError(f"The deck {deck_name} has no traits with questions. Give --labels FILE.")
    vision = bool(deck and deck.has_images)
    maybe = any(probe.truth == MAYBE for probe in probes)
    ask: Asking = about_portrait if vision else partial(about_name, maybe=maybe)
    opened = open_models(judges, engine=engine, vision=vision, cache=cache, remember=bool(cache))
    async with opened as models:
        if len({model.label for model in models}) < len(models):
            raise UserError("Two judges are the same, or share a name. Name them with LABEL=MODEL.")
        return await examine(models, probes, subject, ask)
