"""Where judges see something other than what a deck says."""

import asyncio
from collections.abc import Sequence

from bench.decks.deck import Deck
from bench.errors import UserError
from bench.inference.fleet import open_models
from bench.judging.audit import examine, trait_probes
from bench.records import Audit


def audit_traits(deck: Deck, judges: Sequence[str], engine: str | None = None) -> Audit:
    """Put every known fact of the deck to the judges."""
    probes = trait_probes(deck)
    if not probes:
        raise UserError(f"{deck.name} has no traits with questions to check. Leave out --judge.")

    async def audit() -> Audit:
        async with open_models(judges, engine=engine, vision=deck.has_images) as panel:
            return await examine(panel, probes, deck.name)

    return asyncio.run(audit())
