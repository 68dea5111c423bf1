"""What a judge is shown in each step: one small question, and nothing of the game so far."""

import re
from functools import lru_cache
from pathlib import Path

from bench.decks.board import portrait
from bench.decks.deck import Card
from bench.inference.dispatch.requests import Choose
from bench.languages.language import ENGLISH, Language, load_language
from bench.prompts import render
from bench.records import MAYBE, NO, YES, Rules

FAIR, SAME, JUDGE, LOOK = (
    Path(__file__).with_name(f"{name}.jinja").read_text(encoding="utf-8")
    for name in ("fair", "same", "judge", "look")
)
# The first is fair. A small model sorts questions far better than it says whether one is allowed.
KINDS = ("Meaning", "Spelling", "Order", "List", "Open", "Judge")

_TOKEN_LIKE = re.compile(r"[<\[](?=[^\s<>\[\]]+[>\]])")


def judging_prompts(rules: Rules, language: Language) -> dict[str, str]:
    """They are in English for questions in any language, unless its file has its own."""
    prompts = {"fair": FAIR} if rules.listed else {"fair": FAIR, "same": SAME}
    prompts |= {"referee": LOOK, "look": LOOK} if rules.vision else {"judge": JUDGE}
    return {name: language.file.prompts.get(name, text) for name, text in prompts.items()}


@lru_cache(maxsize=16_384)
def about_fairness(question: str, template: str = FAIR, temperature: float = 0.0) -> Choose:
    """It holds no secret, so it is asked once for all the games, and cannot give one away."""
    prompt = _prompt(template, question.replace('"', "'"))  # it stays inside its quotes
    return Choose(prompt, KINDS, temperature=temperature, group="fair")


def about_guess(
    card: Card, guess: str, language: Language, template: str = SAME, temperature: float = 0.0
) -> Choose:
    guess = " ".join(inert(guess).replace('"', "").split())
    prompt = render(template, secret=card.name, description=card.description, guess=guess)
    return Choose(prompt, (YES, NO), None, language.spellings, temperature, group=card.name)


def about_portrait(card: Card, question: str, template: str = LOOK, system: str = "") -> Choose:
    """For a referee, or for a player's own look. Neither is shown the card's name."""
    return Choose(_prompt(template, question), (YES, NO), portrait(card), system=system)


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
    prompt = render(
        template,
        secret=f"{translated[0]} ({card.name})" if translated else card.name,
        description=card.description,
        question=tidy(question),
        maybe=maybe,
    )
    words = (YES, NO, MAYBE) if maybe else (YES, NO)
    return Choose(prompt, words, None, language.spellings, temperature, group=card.name)


def tidy(question: str) -> str:
    """One spelling for questions that differ only in spacing, or in case that means nothing."""
    question = re.sub(r" (?=[?？]$)", "", " ".join(inert(question).split()))
    if question.isupper() and question.isascii():
        question = question.lower()
    return question[:1].upper() + question[1:]


def inert(text: str) -> str:
    """A model's words, with nothing in them that a tokenizer would take for a control token."""
    return _TOKEN_LIKE.sub(r"\g<0> ", text)


@lru_cache(maxsize=16_384)
def _prompt(template: str, question: str) -> str:
    return render(template, question=tidy(question))
