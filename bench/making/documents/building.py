"""`deck documents`: read, retrieve, propose terms, sift them, sample cards, describe them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, WithJsonSchema

from bench.blocking import wait_for
from bench.decks.deck import Card, Deck
from bench.errors import UserError
from bench.inference.dispatch.dispatcher import Model
from bench.inference.dispatch.requests import Said
from bench.inference.finding import find_model
from bench.inference.fleet import open_models
from bench.making.documents import terms
from bench.making.documents.embedder import Embedder
from bench.making.documents.reading import Document, find_documents, read_documents
from bench.making.documents.units import Passage, Unit, cut, retrieve
from bench.making.folder import drafts_in, save_deck
from bench.making.writing import prompt, write_all, write_json, write_text
from bench.terminal import tell, warn

TERMS_A_PASSAGE = 8
MAX_PASSAGES = 1_000
MAX_TOPIC_LENGTH = 200
_TERMS_A_PARAGRAPH = 4
_SENTENCES = re.compile(r".*(?:[.!?](?=\s|$)|[。！？।])")


@dataclass(frozen=True, slots=True)
class DocumentOptions:
    topic: str
    cards: int
    categories: int
    passages: int
    min_similarity: float
    max_similarity: float
    merge_above: float
    seed: int

    def __post_init__(self) -> None:
        if not 0 < len(self.topic.strip()) <= MAX_TOPIC_LENGTH:
            raise UserError(f"--topic names the field in 1 to {MAX_TOPIC_LENGTH} characters.")
        if not 1 <= self.passages <= MAX_PASSAGES:
            raise UserError(f"--passages must be from 1 to {MAX_PASSAGES:,}.")
        if not 2 <= self.cards <= self.passages * TERMS_A_PASSAGE:
            raise UserError(f"--cards must be from 2 to {TERMS_A_PASSAGE} times --passages.")
        if self.categories < 1:
            raise UserError("--categories must be 1 or more.")
        if not -1 <= self.min_similarity < self.max_similarity <= 1:
            raise UserError("--min-similarity must be below --max-similarity, both from -1 to 1.")
        if not 0 < self.merge_above <= 1:
            raise UserError("--merge-above must be above 0, and at most 1.")


class KeyTerms(BaseModel):
    # The bound steers the model. A longer list, from a server that ignores it, is still read.
    terms: Annotated[
        list[str],
        WithJsonSchema({"type": "array", "items": {"type": "string"}, "maxItems": TERMS_A_PASSAGE}),
    ]


@dataclass(frozen=True, slots=True)
class _Library:
    documents: Sequence[Document]
    units: Sequence[Unit]
    passages: Sequence[Passage]


def documents_deck(
    paths: Sequence[Path],
    out: Path,
    options: DocumentOptions,
    model: str,
    engine: str | None = None,
) -> Deck:
    files = find_documents(paths)
    find_model(model)
    with drafts_in(out):
        documents = read_documents(files)
        embedder = Embedder()
        cuts = cut(documents, embedder.token_ends)
        passages = retrieve(cuts, options.topic, options.passages, embedder.embed)
        library = _Library(documents, [unit for units in cuts for unit in units], passages)
        tell(
            f"Documents: {len(documents):,}. Units: {len(library.units):,}. "
            f"Passages retrieved: {len(passages):,}."
        )
        return save_deck(wait_for(_write_deck(library, options, embedder, model, engine)), out)


async def _write_deck(
    library: _Library, options: DocumentOptions, embedder: Embedder, model: str, engine: str | None
) -> Deck:
    async with open_models([model], engine=engine) as (writer,):
        proposed = await _propose(writer, library.passages, options)
        sample, evidence, kept = _sift(proposed, library, options, embedder)
        cards = await write_all(
            "Describing cards",
            [
                _card(writer, options.topic, term, category, evidence[term])
                for category, members in sample.items()
                for term in members
            ],
        )
        paragraphs = await write_all(
            "Writing the background",
            [
                _paragraph(writer, options.topic, members[at : at + _TERMS_A_PARAGRAPH], evidence)
                for members in sample.values()
                for at in range(0, len(members), _TERMS_A_PARAGRAPH)
            ],
        )
        return Deck(
            name=options.topic,
            kind="terms",
            cards=tuple(sorted(cards, key=lambda card: card.name.casefold())),
            title=options.topic,
            credit=f"Model-labelled: written by {writer.label} from documents.",
            knowledge="\n\n".join(filter(None, paragraphs)),
            provenance={
                "command": "deck documents",
                **asdict(options),
                "documents": [document.name for document in library.documents],
                "model": writer.identity,
                "embedder": embedder.identity,
                "terms": kept,
            },
        )


async def _propose(
    writer: Model, passages: Sequence[Passage], options: DocumentOptions
) -> list[str]:
    texts = (" ".join(unit.text for unit in passage) for passage in passages)
    prompts = [
        prompt("documents/terms.jinja", topic=options.topic, passage=text, most=TERMS_A_PASSAGE)
        for text in texts
    ]
    replies = await write_all(
        "Finding terms", [write_json(writer, text, KeyTerms, 120, options.seed) for text in prompts]
    )
    if not any(replies):
        raise UserError(f"{writer.label} wrote no readable list of terms. Use another --model.")
    if unread := replies.count(None):
        warn(f"{writer.label} wrote no readable list for {unread} of {len(replies)} passages.")
    return [term for reply in replies if reply for term in reply.terms[:TERMS_A_PASSAGE]]


def _sift(
    proposed: Sequence[str], library: _Library, options: DocumentOptions, embedder: Embedder
) -> tuple[dict[str, list[str]], dict[str, list[Unit]], dict[str, int]]:
    """The cards' terms by category, each term's evidence, and how many each step kept."""
    kept = {"proposed": len(proposed)}

    def step(name: str, left: list[str], remedy: str = "") -> list[str]:
        kept[name] = len(left)
        tell(f"Terms {name}: {len(left):,}")
        if len(left) < options.cards:
            raise UserError(
                f"Too few terms: {len(left)} {name}, for {options.cards} cards. {remedy}, "
                "raise --passages, add documents, or lower --cards."
            )
        return left

    tell(f"Terms proposed: {len(proposed):,}")
    left = step("distinct", terms.distinct(proposed), "Use a stronger --model")
    retrieved = [unit for passage in library.passages for unit in passage]
    evidence = {term: terms.evidence(term, retrieved, library.units) for term in left}
    left = step("in the documents", [t for t in left if evidence[t]], "Use a stronger --model")
    aim, *points = embedder.embed([options.topic, *left])
    vectors = dict(zip(left, points, strict=True))
    left = [t for t in left if options.min_similarity <= vectors[t] @ aim <= options.max_similarity]
    left = step("on the topic", left, "Lower --min-similarity, reword --topic")
    left = terms.merge(left, vectors, options.merge_above)
    left = step("after merging", left, "Raise --merge-above")
    left = step(
        "specific enough", terms.specific(left, options.topic, library.units, options.cards)
    )
    categories = terms.categorise(left, vectors, options.categories, options.seed)
    return terms.sample_evenly(categories, options.cards, options.seed), evidence, kept


async def _card(writer: Model, topic: str, term: str, category: str, units: Sequence[Unit]) -> Card:
    text = prompt("documents/description.jinja", topic=topic, term=term, units=units)
    description = _whole_sentences(await write_text(writer, text, 64))
    return Card(term, None, description, traits={"category": category}, source=units[0].source)


async def _paragraph(
    writer: Model, topic: str, members: Sequence[str], evidence: Mapping[str, Sequence[Unit]]
) -> str:
    units = dict.fromkeys(evidence[term][0] for term in members)
    text = prompt("documents/knowledge.jinja", topic=topic, terms=members, units=units)
    return _whole_sentences(await write_text(writer, text, 160))


def _whole_sentences(said: Said) -> str:
    """The reply on one line, without a last sentence that the token budget cut short."""
    text = " ".join(said.text.split())
    whole = _SENTENCES.match(text)
    return whole[0] if said.cut_off and whole else text
