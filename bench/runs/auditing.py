"""`audit`: judges on a deck's known traits, or on a file of labels."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from bench.blocking import together
from bench.decks.deck import Deck
from bench.decks.loading import DEFAULT_DECK, load_deck
from bench.errors import UserError
from bench.games.game import Game
from bench.games.table import Table
from bench.games.turns import Judging
from bench.inference.dispatch.dispatcher import Model
from bench.inference.fleet import open_models
from bench.judging.audit import Labelled, Source, ask_all, audit_judges, known_facts, read_labels
from bench.judging.panel import Panel
from bench.judging.questions import judging_prompts
from bench.languages.language import ENGLISH, load_language
from bench.records import MAYBE, Audit, Item, Rules, Vote
from bench.report.labels import RUN_COLUMN, STEP_WORDS
from bench.runs.folder import Folder
from bench.runs.stored_tables import StoredTables, stored_tables
from bench.scoring.votes import majority
from bench.terminal import warn


async def audit_named_judges(
    names: Sequence[str],
    deck: Deck | None,
    labels: Path | None,
    engine: str | None,
    cache: Path | None,
    games: Mapping[str, Game] = {},
) -> Audit:
    """On a file of labels, or else on all that the deck knows about its cards.

    `games` are those from outside that the user has named, for labels from their runs.
    """
    if labels:
        questions = _at_their_tables(labels, deck, games)
        vision = any(table.rules.vision and each.step != "fair" for each, table in questions)
        async with open_judges(names, engine, vision, cache) as judges:
            return await as_in_play(judges, questions, labels.name)
    if not (facts := known_facts(deck := deck or load_deck(DEFAULT_DECK))):
        raise UserError(f"The deck {deck.name} has no traits with questions to ask the judges.")
    table = _table(deck, facts)
    async with open_judges(names, engine, table.rules.vision, cache) as judges:
        return await audit_judges(judges, facts, deck.name, partial(table.for_judge, "true"))


@asynccontextmanager
async def open_judges(
    names: Sequence[str], engine: str | None, vision: bool, cache: Path | None
) -> AsyncIterator[list[Model]]:
    async with open_models(names, engine, vision, cache, bool(cache)) as judges:
        if len({judge.label for judge in judges}) < len(judges):
            raise UserError("Two judges are the same, or share a name. Name them with LABEL=MODEL.")
        yield judges


async def as_in_play(
    judges: Sequence[Model], questions: Sequence[tuple[Labelled, Table]], subject: str
) -> Audit:
    """A judge's vote is what a player would hear from it, or its verdict in the label's step."""
    panels = {judge.label: Panel([judge]) for judge in Panel(judges).judges}

    async def vote(label: str, each: Labelled, table: Table) -> Vote:
        judging, text = Judging(table, each.card, panels[label]), each.question
        heard = await (judging.verdict_in(each.step, text) if each.step else judging.verdict(text))
        sure = [v.probabilities for v in heard.votes if v.answer == heard.answer]
        return Vote(label, heard.answer, sure[0] if sure else {})

    async def answer(question: tuple[Labelled, Table]) -> Item:
        each, table = question
        votes = tuple(await together(vote(label, each, table) for label in panels))
        step = f"{STEP_WORDS[each.step]} " if each.step and each.step != "true" else ""
        return Item(each.card.name, step + each.question, each.truth, majority(votes), votes)

    title = f"Checking {', '.join(panels)} on {subject}"
    return Audit("judge", subject, tuple(await ask_all(questions, answer, title)))


def _at_their_tables(
    labels: Path, deck: Deck | None, games: Mapping[str, Game]
) -> list[tuple[Labelled, Table]]:
    """A label from a run is asked at its table there, and any other at a plain one."""
    doubts: dict[str, None] = {}

    @cache
    def run_in(path: Path) -> StoredTables:
        if not (folder := Folder(path)).is_run:
            raise UserError(f"there is no run in {path}. If it has moved, correct {RUN_COLUMN}.")
        return stored_tables(folder, games)

    @cache
    def table_of(source: Source) -> Table:
        run, place = run_in(source.run), source.place
        if place not in run.tables:
            raise UserError(f"{source.run} has no table of {', '.join(map(repr, place))}.")
        if place.game in run.doubts:
            doubts[run.doubts[place.game]] = None
        return replace(run.tables[place], deck=_knowing_nothing(run.tables[place].deck))

    questions = read_labels(labels, deck, lambda source: table_of(source).deck)
    plain = _table(deck, [each for each in questions if not each.source])
    placed = [(each, table_of(each.source) if each.source else plain) for each in questions]
    for each, table in placed:
        if each.step and each.step not in table.steps:
            raise UserError(
                f'{labels}: no judge is asked "{STEP_WORDS[each.step]}" in the game of the label '
                f"{each.question!r}."
            )
    if deck and all(each.source for each in questions):
        warn(f"--deck is not used, since each label names its deck in a {RUN_COLUMN}.")
    for doubt in doubts:
        warn(doubt)
    return placed


def _table(deck: Deck | None, questions: Sequence[Labelled]) -> Table:
    cards = tuple(dict.fromkeys(each.card for each in questions))
    deck = _knowing_nothing(deck) if deck else Deck("labels", "list", cards)
    maybe, english = any(each.truth == MAYBE for each in questions), load_language(ENGLISH)
    rules = Rules(title="Audit", listed=deck.has_images, vision=deck.has_images, maybe=maybe)
    return Table("audit", rules, deck, english, judging_prompts(rules, english), 1, None)


def _knowing_nothing(deck: Deck) -> Deck:
    """The deck's answers would be heard in place of the judges'."""
    return replace(deck, questions={})
