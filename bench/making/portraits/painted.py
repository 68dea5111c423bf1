"""`deck portraits`: plan, describe, paint, check, redraw. One stage is in memory at a time."""

import asyncio
import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from bench.decks.deck import Card, Deck
from bench.decks.pictures import jpeg
from bench.errors import UserError
from bench.files import write_whole
from bench.inference.fleet import open_models
from bench.judging.check import check_judges
from bench.making.folder import drafts_in, publish
from bench.making.portraits.cast import Role, write_cast
from bench.making.portraits.image_model import ImageModel, find_image_model, loaded
from bench.making.portraits.painter import Canvas, free_gpu_memory, paint
from bench.making.portraits.plan import Person, plan_people, questions_for
from bench.making.portraits.redrawing import Take, best_takes, unconfirmed_traits
from bench.progress import progress
from bench.terminal import warn

MAX_THEME_LENGTH = 200


@dataclass(frozen=True, slots=True)
class Commission:
    cards: int
    seed: int
    theme: str
    model: str
    image_model: str | None
    judges: Sequence[str]
    redraws: int
    canvas: Canvas
    engine: str | None = None


def painted_deck(out: Path, order: Commission) -> Deck:
    people = plan_people(order.cards, order.seed)
    if len(order.theme) > MAX_THEME_LENGTH:
        raise UserError(f"--theme has at most {MAX_THEME_LENGTH} characters.")
    with drafts_in(out) as drafts:
        image_model = find_image_model(order.image_model, free_gpu_memory())
        judges = asyncio.run(_identify_judges(order))
        writer, roles = asyncio.run(_cast(order, people, drafts))
        questions = questions_for(people)
        takes = best_takes(
            roles,
            questions,
            order.redraws,
            draw=partial(_draw, image_model, order.canvas, drafts),
            check=lambda deck, cards: asyncio.run(_check(order, deck, cards)),
        )
        if lost := sum(len(take.unconfirmed) for take in takes):
            warn(f"Traits that stayed unconfirmed, and so are not recorded: {lost}.")
        cards = tuple(sorted((take.confirmed_card for take in takes), key=lambda card: card.name))
        known = {trait for card in cards for trait in card.traits}
        deck = Deck(
            name=out.name,
            kind="portraits",
            cards=cards,
            title=order.theme or "Generated portraits",
            credit=f"Painted by {image_model.identity['source']}. The traits are model-labelled.",
            questions={trait: text for trait, text in questions.items() if trait in known},
            provenance={
                "command": "deck portraits",
                "seed": order.seed,
                "theme": order.theme,
                "model": writer,
                "image_model": image_model.identity | asdict(order.canvas),
                "judges": judges,
                "portraits": {take.card.name: _history(take) for take in takes},
            },
        )
        return publish(deck, out)


async def _identify_judges(order: Commission) -> list[dict[str, Any]]:
    """This loads no weights, so a judge that is misnamed or blind is refused before any work."""
    async with open_models(order.judges, engine=order.engine, vision=True) as judges:
        return [judge.identity for judge in judges]


async def _cast(
    order: Commission, people: Sequence[Person], drafts: Path
) -> tuple[dict[str, Any], list[Role]]:
    async with open_models([order.model], engine=order.engine) as (writer,):
        # A running server's replies are not cached, and new ones would waste finished portraits.
        saved = drafts / f"{_digest(writer.identity, people, order.theme)}.json"
        if not saved.exists():
            write_whole(saved, msgspec.json.encode(await write_cast(writer, people, order.theme)))
        return writer.identity, msgspec.json.decode(saved.read_bytes(), type=list[Role])


def _draw(
    model: ImageModel, canvas: Canvas, drafts: Path, jobs: Sequence[tuple[str, int]]
) -> list[Path]:
    """A draft is named by all that decides it, so one from an interrupted command is reused."""
    paths = {job: drafts / f"{_digest(model.revision, canvas, job)}.jpg" for job in jobs}
    if missing := [job for job in jobs if not paths[job].exists()]:
        free = free_gpu_memory()
        with loaded(model, free) as pipeline, progress("Painting", len(missing)) as advance:
            for job, image in zip(missing, paint(pipeline, missing, canvas, free), strict=True):
                write_whole(paths[job], jpeg(image))
                advance()
    return [paths[job] for job in jobs]


async def _check(order: Commission, deck: Deck, cards: Sequence[Card]) -> list[frozenset[str]]:
    async with open_models(order.judges, engine=order.engine, vision=True) as judges:
        if len(cards) == len(deck.cards):  # a redraw of some has the same judges
            await check_judges(judges, None)
        return await unconfirmed_traits(judges, deck, cards)


def _history(take: Take) -> dict[str, object]:
    return {"prompt": take.role.prompt, "seed": take.seed, "unconfirmed": sorted(take.unconfirmed)}


def _digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts, order="deterministic")).hexdigest()[:24]
