"""The answers that a deck knows, to its own questions in a player's words."""

from collections import Counter
from functools import lru_cache

from bench.decks.deck import Card, Deck
from bench.decks.names import has_only_words, words
from bench.records import NO, YES

_OF_NO_WEIGHT = {
    *("is", "are", "does", "do", "a", "an", "any", "the", "this", "that", "your", "secret"),
    *("mystery", "person", "character", "he", "she", "they", "it", "currently", "got"),
    *("has", "have", "wear", "wears", "wearing", "s", "his", "her", "their"),
}
_ALIKE = {"gray": "grey", "blonde": "blond", "mustache": "moustache", "smiling": "smile"}
_ALIKE |= dict.fromkeys(("eyeglasses", "spectacles"), "glasses")


@lru_cache(maxsize=16_384)
def deck_question(deck: Deck, question: str) -> str | None:
    """The deck's question that this is, as "Does he wear a hat?" is "Is she wearing a hat?"."""
    if question in deck.facts:
        return question
    return _by_gist(deck).get(_gist(deck, question)) if has_only_words(question) else None


def known_answer(deck: Deck, card: Card, question: str) -> str | None:
    asked = deck_question(deck, question)
    truth = deck.facts[asked].get(card) if asked else None
    return None if truth is None else YES if truth else NO


@lru_cache(maxsize=64)
def _by_gist(deck: Deck) -> dict[tuple[str, ...], str]:
    gists = {question: _gist(deck, question) for question in deck.facts}
    times = Counter(gists.values())
    return {gist: question for question, gist in gists.items() if gist and times[gist] == 1}


def _gist(deck: Deck, question: str) -> tuple[str, ...]:
    """Only of a portrait do the small words say nothing: "Is it a fly?" is not "Does it fly?"."""
    if deck.kind != "portraits":
        return tuple(words(question))
    said = [_ALIKE.get(word, word) for word in words(question) if word not in _OF_NO_WEIGHT]
    return tuple(sorted(said) if len(said) <= 2 else said)  # "a red shirt", "the shirt red"
