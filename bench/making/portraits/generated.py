"""`deck portraits`: plan, describe, paint, check, redraw. One stage is in memory at a time."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from bench.blocking import wait_for
from bench.decks.deck import Card, Deck
from bench.decks.pictures import jpeg
from bench.errors import UserError
from bench.files import digest, write_atomically
from bench.inference.fleet import open_models
from bench.judging.audit import audit_judges, refuse_weak_judges
from bench.judging.known import check_questions
from bench.making.folder import drafts_in, save_deck
from bench.making.portraits.characters import Character, write_characters
from bench.making.portraits.crowds import plan_deck
from bench.making.portraits.diffusion import ImageSettings, free_gpu_memory, paint
from bench.making.portraits.image_model import ImageModel, find_image_model, loaded
from bench.making.portraits.plan import Person
from bench.making.portraits.redrawing import best_attempts, unconfirmed_traits
from bench.progress import progress
from bench.terminal import warn

MAX_THEME_LENGTH = 200


@dataclass(frozen=True, slots=True)
class PortraitOptions:
    cards: int
    seed: int
    theme: str
    model: str
    image_model: str | None
    judges: Sequence[str]
    redraws: int
    image_settings: ImageSettings
    engine: str | None = None
    boards: int | None = None  # None for the simple plan


def generated_deck(out: Path, options: PortraitOptions) -> Deck:
    plan = plan_deck(options.boards, options.cards, options.seed)
    if len(options.theme) > MAX_THEME_LENGTH:
        raise UserError(f"--theme has at most {MAX_THEME_LENGTH} characters.")
    with drafts_in(out) as drafts:
        image_model = find_image_model(options.image_model, free_gpu_memory())
        judges = wait_for(_identify_judges(options))
        writer, characters = wait_for(_characters(options, plan.people, drafts))
        attempts = best_attempts(
            characters,
            plan.questions,
            options.redraws,
            draw=partial(_draw, image_model, options.image_settings, drafts),
            check=lambda deck, cards: wait_for(_check(options, deck, cards)),
        )
        if lost := sum(len(attempt.unconfirmed) for attempt in attempts):
            warn(f"Traits that stayed unconfirmed, and so are not recorded: {lost}.")
        confirmed = (each.confirmed_card for each in attempts)
        cards = tuple(sorted(confirmed, key=lambda card: (int(card.board or 0), card.name)))
        history = {
            each.card.name: {"prompt": each.character.prompt, "seed": each.seed}
            | {"unconfirmed": sorted(each.unconfirmed)}
            for each in attempts
        }
        known = {trait for card in cards for trait in card.traits}
        deck = Deck(
            name=out.name,
            kind="portraits",
            cards=cards,
            title=options.theme or "Generated portraits",
            credit=f"Painted by {image_model.identity['source']}. The traits are model-labelled.",
            questions={trait: text for trait, text in plan.questions.items() if trait in known},
            provenance={
                "command": "deck portraits",
                "seed": options.seed,
                "theme": options.theme,
                "model": writer,
                "image_model": image_model.identity | asdict(options.image_settings),
                "judges": judges,
                "portraits": history,
            },
        )
        return save_deck(deck, out)


async def _identify_judges(options: PortraitOptions) -> list[dict[str, Any]]:
    """This loads no weights, so a judge that is misnamed or blind is refused before any work."""
    async with open_models(options.judges, engine=options.engine, vision=True) as judges:
        return [judge.identity for judge in judges]


async def _characters(
    options: PortraitOptions, people: Sequence[Person], drafts: Path
) -> tuple[dict[str, Any], list[Character]]:
    async with open_models([options.model], engine=options.engine) as (writer,):
        # A running server's replies are not cached, and new ones would waste finished portraits.
        saved = drafts / f"{digest([writer.identity, people, options.theme])}.json"
        if not saved.exists():
            characters = await write_characters(writer, people, options.theme)
            write_atomically(saved, msgspec.json.encode(characters))
        return writer.identity, msgspec.json.decode(saved.read_bytes(), type=list[Character])


def _draw(
    model: ImageModel, settings: ImageSettings, drafts: Path, jobs: Sequence[tuple[str, int]]
) -> list[Path]:
    """A draft is named by all that decides it, so one from an interrupted command is reused."""
    paths = {job: drafts / f"{digest([model.revision, settings, job])}.jpg" for job in jobs}
    if missing := [job for job in jobs if not paths[job].exists()]:
        free = free_gpu_memory()
        with loaded(model, free) as pipeline, progress("Painting", len(missing)) as advance:
            for job, image in zip(missing, paint(pipeline, missing, settings, free), strict=True):
                write_atomically(paths[job], jpeg(image))
                advance()
    return [paths[job] for job in jobs]


async def _check(
    options: PortraitOptions, deck: Deck, cards: Sequence[Card]
) -> list[frozenset[str]]:
    async with open_models(options.judges, engine=options.engine, vision=True) as judges:
        if len(cards) == len(deck.cards):  # a redraw of some has the same judges
            subject, questions = check_questions(None)
            audit = await audit_judges(judges, questions, subject)
            refuse_weak_judges(audit, "Name a stronger --judge.")
        return await unconfirmed_traits(judges, deck, cards)
