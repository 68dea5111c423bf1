"""What a judge is shown: the secret and the one question, and nothing else."""

import re
from functools import lru_cache
from pathlib import Path

from bench.decks.board import portrait
from bench.decks.deck import Card
from bench.inference.dispatch.requests import Choose
from bench.languages.language import ENGLISH, Language, load_language
from bench.prompts import render
from bench.records import END, INVALID, MAYBE, NO, YES

REFEREE = Path(__file__).with_name("referee.jinja").read_text(encoding="utf-8")
LOOK = Path(__file__).with_name("look.jinja").read_text(encoding="utf-8")
VERDICTS = (YES, NO, INVALID, END)

_TOKEN_LIKE = re.compile(r"[<\[](?=[^\s<>\[\]]+[>\]])")


def about_portrait(
    card: Card, question: str, named: bool = False, template: str = REFEREE
) -> Choose:
    """For a referee. The card's name is shown only if the question names a card."""
    return Choose(_prompt(template, question, card.name if named else ""), VERDICTS, portrait(card))


def own_look(
    card: Card, question: str, named: bool = False, template: str = LOOK, system: str = ""
) -> Choose:
    """For a player, who answers its own question about one card."""
    prompt = _prompt(template, question, card.name if named else "")
    return Choose(prompt, (YES, NO), portrait(card), system=system)


@lru_cache(maxsize=16_384)
def about_name(
    card: Card,
    question: str,
    language: Language | None = None,
    template: str = "",
    maybe: bool = False,
    temperature: float = 0.0,
) -> Choose:
    language = language or load_language(ENGLISH)
    translated = () if language.name == ENGLISH else card.aliases.get(language.name, ())
    prompt = render(
        template or language.file.prompts["judge"],
        secret=f"{translated[0]} ({card.name})" if translated else card.name,
        description=card.description,
        question=tidy(question),
        maybe=maybe,
    )
    words = (*VERDICTS, MAYBE) if maybe else VERDICTS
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
def _prompt(template: str, question: str, name: str) -> str:
    return render(template, question=tidy(question), name=name)
