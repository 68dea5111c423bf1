"""Scripted models: a function for the stand-in server, and an engine for testing rules."""

import asyncio
import base64
import random
import re
import zlib
from functools import cache

from bench.cache import Cache
from bench.decks.board import portrait
from bench.decks.deck import Card, Deck
from bench.decks.loading import load_deck
from bench.games.catalogue import GAMES
from bench.games.hunt import Hunt
from bench.games.table import Round
from bench.inference.dispatch.dispatcher import Model
from bench.inference.dispatch.requests import Chosen, Said
from bench.inference.models.model_card import ModelCard
from bench.inference.models.spec import ModelSpec
from bench.judging.audit import TEXT_QUESTIONS, read_labels
from bench.judging.panel import Panel
from bench.languages.language import load_language

CLASSIC = load_deck("classic")


@cache
def _cards_by_url():
    encoded = {card: base64.b64encode(portrait(card).jpeg()).decode() for card in CLASSIC.cards}
    return {f"data:image/jpeg;base64,{text}": card for card, text in encoded.items()}


@cache
def _labels():
    return {(p.card.name, p.question.casefold()): p.truth for p in read_labels(TEXT_QUESTIONS)}


def _coin(*facts):
    return "Yes" if zlib.crc32(zlib.crc32(repr(facts).encode()).to_bytes(4)) % 7 < 3 else "No"


def sensible(asked):
    """Judges who know the default deck, and players whose moves follow from prompt and seed.

    Players mix common questions with ones of their own, so that only some requests repeat.
    """
    texts = asked.texts
    if card := _cards_by_url().get(asked.picture):
        question = re.search(r".*\?", texts[0])[0]
        truth = CLASSIC.facts.get(question, {}).get(card)
        return _coin(card.name, question) if truth is None else "Yes" if truth else "No"
    if judged := re.search(r"The secret: (.*)\n(?:.*\n)?The question: (.*)", texts[0]):
        return _labels().get((judged[1], judged[2].casefold())) or _coin(judged[1], judged[2])
    draw = random.Random(repr((asked.model, asked.body.get("seed"), texts)))
    if asked.picture:
        fresh = [question for question in CLASSIC.facts if question not in texts[0]]
        if "structured_outputs" in asked.body:
            choices = asked.body["structured_outputs"]["regex"]
            return draw.choice(re.findall(r"[A-Z][a-z ]+(?=\\\?)", choices)) + "?"
        if fresh and draw.random() < 0.7:
            return draw.choice(fresh)
        return f"Does this person look like a fan of hobby {draw.randrange(300)}?"
    terms = re.findall(r"^- (.*)", texts[0], re.M)
    if "last turn" in texts[-1] or draw.random() < (len(texts) // 2 - 4) / (6 if terms else 60):
        return f"Guess: {draw.choice(terms or ['sushi', 'kangaroo', 'Lionel Messi'])}"
    return f"Does it have to do with topic {draw.randrange(10 * len(texts) ** 2)}?"


class ScriptedEngine:
    """Says its `moves` in order, and gives the verdicts of a function of the request."""

    identity, capacity = "scripted", 8

    def __init__(self, moves=(), verdict=None):
        self.moves, self.verdict, self.requests = list(moves), verdict, []

    async def say(self, model, request):
        self.requests.append(request)
        await asyncio.sleep(0)
        move = self.moves.pop(0) if len(self.moves) > 1 else self.moves[0]
        return move if isinstance(move, Said) else Said(move)

    async def choose(self, model, request):
        if not self.verdict:
            return None
        self.requests.append(request)
        await asyncio.sleep(0)
        word = self.verdict(request) if callable(self.verdict) else self.verdict
        return word if isinstance(word, Chosen) else Chosen(word)

    async def close(self):
        pass


def scripted(label, moves=(), verdict=None, cache=None, **card):
    spec = ModelSpec(label=label, card=ModelCard(**{"source": f"scripted/{label}"} | card))
    return Model(spec, ScriptedEngine(moves, verdict), cache or Cache(None))


def deck_of(*names, kind="list"):
    return Deck("deck", kind, tuple(Card(name) for name in names))


def play(game, deck, secret, player, *judges, turns=1, language="english", **settings):
    """One game between scripted models. Returns its outcome and its turns."""
    table = GAMES[game].table(deck, load_language(language), max_turns=turns, **settings)
    [card] = (card for card in deck.cards if card.name == secret)
    hunt = Hunt(table, Round(1, 7, deck.cards, (card,)), card, player, Panel(judges))
    return asyncio.run(GAMES[game].play(hunt)), hunt.turns
