"""What a judge is shown in each step: one small question, and nothing of the game so far."""

import re
from functools import lru_cache
from itertools import cycle
from pathlib import Path
from typing import Literal

from bench.decks.board import portrait
from bench.decks.deck import Card
from bench.inference.dispatch.requests import Choose, Message
from bench.languages.language import ENGLISH, Language, load_language
from bench.prompts import render
from bench.records import MAYBE, NO, YES, Rules

FAIR, SAME, JUDGE, REFEREE, LOOK = (
    Path(__file__).with_name(f"{name}.jinja").read_text(encoding="utf-8")
    for name in ("fair", "same", "judge", "referee", "look")
)
# The first is fair. A small model sorts questions far better than it says whether one is allowed.
KINDS = ("Meaning", "Spelling", "Order", "List", "Open", "Judge")

_ROLES: tuple[Literal["user", "assistant"], ...] = ("user", "assistant")
_THE_TERM = re.compile(
    r"^(is|was|does|has|can|could|would) (?:the|this|your) (?:secret )?term"
    r"(?: you(?:'ve)? (?:picked|chosen?))?(?= (?!of |you|in question))",
    re.IGNORECASE,
)
_TOKEN_LIKE = re.compile(r"[<\[](?=[^\s<>\[\]]+[>\]])")


def judging_prompts(rules: Rules, language: Language) -> dict[str, str]:
    """They are in English for questions in any language, unless its file has its own."""
    prompts = {"fair": FAIR} if rules.listed else {"fair": FAIR, "same": SAME}
    prompts |= {"referee": REFEREE, "look": LOOK} if rules.vision else {"judge": JUDGE}
    return {name: language.file.prompts.get(name, text) for name, text in prompts.items()}


@lru_cache(maxsize=16_384)
def about_fairness(question: str, template: str = FAIR, temperature: float = 0.0) -> Choose:
    """It holds no secret, so it is asked once for all the games, and cannot give one away."""
    quotable = tidy(question).replace('"', "'")
    request = _filled(template, KINDS, question=quotable)
    return request._replace(temperature=temperature, group="fair")


def about_guess(
    card: Card, guess: str, language: Language, template: str = SAME, temperature: float = 0.0
) -> Choose:
    guess = " ".join(inert(guess).replace('"', "").split())
    values = {"secret": card.name, "description": card.description, "guess": guess}
    request = _filled(template, (YES, NO), **values)
    return request._replace(spellings=language.spellings, temperature=temperature, group=card.name)


def about_portrait(card: Card, question: str, template: str = REFEREE, system: str = "") -> Choose:
    """For a referee, or for a player's own look. Neither is shown the card's name."""
    return Choose(_look(template, question), (YES, NO), portrait(card), system=system)


@lru_cache(maxsize=16_384)
def about_name(
    card: Card,
    question: str,
    language: Language | None = None,
    template: str = JUDGE,
    maybe: bool = False,
    temperature: float = 0.0,
) -> Choose:
    language = language or load_language(ENGLISH)
    translated = () if language.name == ENGLISH else card.aliases.get(language.name, ())
    request = _filled(
        template,
        (YES, NO, MAYBE) if maybe else (YES, NO),
        secret=f"{translated[0]} ({card.name})" if translated else card.name,
        description=card.description,
        question=tidy(question),
        maybe=maybe,
    )
    return request._replace(spellings=language.spellings, temperature=temperature, group=card.name)


def tidy(question: str) -> str:
    """One spelling for questions that differ only in spacing, or in case that means nothing.

    "The term" becomes "it", or "Does the term have a tail?" would seem to be about the word.
    """
    question = re.sub(r" (?=[?？]$)", "", " ".join(inert(question).split()))
    if question.isupper() and question.isascii():
        question = question.lower()
    question = _THE_TERM.sub(r"\1 it", question)
    return question[:1].upper() + question[1:]


def inert(text: str) -> str:
    """A model's words, with nothing in them that a tokenizer would take for a control token."""
    return _TOKEN_LIKE.sub(r"\g<0> ", text)


def _filled(template: str, words: tuple[str, ...], /, **values: object) -> Choose:
    """A small judge follows examples far better as earlier turns than inside one message."""
    *examples, last = _parts(template)
    texts = (render(part, **values) if "{" in part else part.strip() for part in examples)
    earlier = tuple(map(Message, cycle(_ROLES), texts))
    return Choose(render(last, **values), words, examples=earlier)


@lru_cache
def _parts(template: str) -> list[str]:
    """Split before it is filled in, so that no player can write a verdict into it."""
    return re.split(r"^=> (.+)\n", template, flags=re.MULTILINE)


@lru_cache(maxsize=16_384)
def _look(template: str, question: str) -> str:
    return render(template, question=tidy(question))
