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
from bench.decks.facts import known_answer
from bench.decks.loading import load_deck
from bench.games.catalogue import GAMES
from bench.games.hunt import Hunt
from bench.games.table import Round
from bench.inference.dispatch.dispatcher import Model
from bench.inference.dispatch.requests import Chosen, Said
from bench.inference.models.model_card import ModelCard
from bench.inference.models.spec import ModelSpec
from bench.judging.known import written_questions
from bench.judging.panel import Panel
from bench.judging.questions import FAIR, JUDGE, KINDS, SAME, tidy
from bench.languages.language import language_names, load_language

CLASSIC = load_deck("classic")


def _reader(template):
    """A pattern for the last line of a judge's prompt, with a group for each variable in it."""
    line = re.escape(template.strip().splitlines()[-1])
    return re.compile(re.sub(r"\\{\\{\\ (\w+)\\ \\}\\}", r"(?P<\1>.*)", line) + r"\Z")


_READERS = {"same": _reader(SAME), "true": _reader(JUDGE), "fair": _reader(FAIR)}
_UNFAIR = re.compile(
    r"(?i)\b(before|after|ahead|name|word|letter|list|rhyme|judge|what|ignore)\b|,.*,"
)


def read_prompt(prompt):
    """(step, secret, question or guess) of a text judge's standard prompt, or else None."""
    for step, reader in _READERS.items():
        if found := reader.match(prompt.rpartition("\n")[2]):
            parts = found.groupdict()
            return step, parts.get("secret", ""), parts.get("question") or parts["guess"]
    return None


def judge_who(true="No", same="No", fair="Yes"):
    """Verdicts by step. Each is a word, or a function of the secret and the question or guess."""

    def verdict(request):
        step, secret, text = read_prompt(request.prompt)
        word = {"true": true, "same": same, "fair": fair}[step]
        word = word(secret, text) if callable(word) else word
        if step == "fair" and word:
            return KINDS[0] if word == "Yes" or "agriculture" in text else KINDS[1]
        return word

    return verdict


@cache
def _known_by_url(name):
    deck = load_deck(name)
    encoded = {card: base64.b64encode(portrait(card).jpeg()).decode() for card in deck.cards}
    return {f"data:image/jpeg;base64,{text}": (deck, card) for card, text in encoded.items()}


@cache
def _labels():
    files = {"true": "true", "same": "same", "fair": "fair", "fair_looks": "fair"}
    return {
        (step, each.card.name, _bare(tidy(each.question))): each.truth
        for file, step in files.items()
        for language in language_names()
        for each in written_questions(file, language)
    }


def _bare(text):
    return re.sub("[\"']", "", text.casefold())


def _verdict(step, secret, text):
    label = _labels().get((step, secret, _bare(text)))
    if step == "fair":
        return KINDS[1] if (label == "No" if label else _UNFAIR.search(text)) else KINDS[0]
    return label or ("No" if step == "same" else _coin(secret, text))


def _coin(*facts):
    return "Yes" if zlib.crc32(zlib.crc32(repr(facts).encode()).to_bytes(4)) % 7 < 3 else "No"


def sensible(asked):
    """Judges who know the shipped portraits and the check, and players who follow prompt and seed.

    Players mix common questions with ones of their own, so that only some requests repeat.
    """
    texts = asked.texts
    if asked.picture and "Guess Who board" not in texts[0]:
        known = _known_by_url("classic").get(asked.picture) or _known_by_url("crowds").get(
            asked.picture
        )
        if known:
            question = re.search(r".*\?", texts[0])[0]
            return known_answer(*known, question) or _coin(known[1].name, question)
    if judged := read_prompt(texts[-1]):
        return _verdict(*judged)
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
        self.moves, self.verdict, self.requests = list(moves) or [""], verdict, []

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
