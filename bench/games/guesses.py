"""What a move guesses. A name ends where a card's name does, and not where a sentence seems to."""

import re
from collections.abc import Iterator
from functools import lru_cache

from bench.decks.deck import Card
from bench.decks.names import as_written, unaccented, words
from bench.games.moves import FULL_STOP, Move, is_foul, is_no_move
from bench.games.naming import WRAPPING, Names
from bench.languages.language import Language

_MARKS = r"[,;:!?()\[\]/|。、।—]|\s[-–]+\s"
_BREAK = re.compile(rf"\.(?!\w)|{_MARKS}")
_SURE_BREAK = re.compile(rf"{FULL_STOP}|{_MARKS}")
_NEW_SENTENCE = re.compile(r"\.\s|[!?;。।]")
_GLOSS = re.compile(r"\((?:[\w/&]|(?<! )[-']| )++")  # with no room for a second move
_RELATION = re.compile(r"\W*[≠≤≥¬≈]|\W*[<>] ")
_LISTS = (",", ";", "/", "|", "、")
_MOST_BREAKS_IN_A_NAME = 8
_LISTED_WORDS = 2  # after a comma, more words than these explain a guess
_SHORT_WORDS = 5
_LETTERS_A_WORD = 3  # in a script without spaces
_PROMPTS_THE_JUDGE = re.compile(r"(?<![a-z])(?:end|bingo)(?![a-z])")


def card_guessed(move: Move, names: Names, language: Language) -> Card | None:
    """The one card that the move guesses. Among any cards, a move can guess one name at most."""
    for text in map(unaccented, move.candidates):
        if _RELATION.match(text):
            return None
        for start, end in reversed(_breaks(text, _BREAK, language)[:_MOST_BREAKS_IN_A_NAME]):
            # The mark may be the name's own, as in "Yahoo!".
            if cards := names.named(text[:end]) or names.named(text[:start]):
                is_alone = _stands_alone(move, text, start, language, names, cards[0])
                return cards[0] if len(cards) == 1 and is_alone else None
    return None


def thing_guessed(move: Move, language: Language) -> str | None:
    """The one short thing that the move offers as the answer, as the player wrote it."""
    if not move.candidates:
        return None
    written = min(move.candidates, key=len).lstrip(WRAPPING + "[({<$")
    text = unaccented(written)
    end, _ = _breaks(text, _SURE_BREAK, language)[0]
    name, thing = text[:end].strip(WRAPPING), as_written(written, 0, end).strip(WRAPPING + "}>$")
    if move.kind == "question":
        # "Is it a bike?" and "Is it Pelé?" offer a thing, and "Is it alive?" does not.
        is_noun = language.article.match(name) or thing[:1].isupper()
        if language.question.search(text) or (language.file.has_articles and not is_noun):
            return None
    others = (language.no_name, language.alternatives, language.comparison, _PROMPTS_THE_JUDGE)
    if any(pattern.search(name) for pattern in others) or is_foul(name, language):
        return None
    is_answer = is_no_move(name, language) or language.confirmation.fullmatch(name)
    if is_answer or not _is_short(name, _SHORT_WORDS):
        return None
    return thing if _stands_alone(move, text, end, language, _no_names(language)) else None


def _breaks(text: str, marks: re.Pattern[str], language: Language) -> list[tuple[int, int]]:
    """The spans of what can follow a name, in order. The last is the end of the text."""
    spans = [found.span() for each in (marks, language.after_name) for found in each.finditer(text)]
    spans += [(found.start(),) * 2 for found in language.reason.finditer(text) if found.start()]
    return sorted({*spans, (len(text), len(text))})


def _stands_alone(
    move: Move, text: str, end: int, language: Language, names: Names, card: Card | None = None
) -> bool:
    """Whether the words after the name `text[:end]` leave it as the one thing guessed."""
    tail = text[end:]
    if closing := language.after_name.match(tail):
        tail = tail[closing.end() :]
    if move.kind == "question" and not _adds_nothing(tail, language):
        return False
    for number, (is_listed, is_whole, clause) in enumerate(_openings(tail)):
        hedge = language.hedge.match(clause)
        other = (clause[hedge.end() :] if hedge else clause).strip(WRAPPING)
        if not hedge and (number or not (is_listed or is_whole)):
            continue
        cards = names.mentioned(other) if hedge else names.named(other)
        if set(cards) - {card}:
            return False
        # The items of a list are alike, so "walrus, a marine mammal" is not one.
        is_gloss = language.article.match(other) and not language.article.match(text)
        is_gloss = is_gloss or bool(card and _describes(other, card, language))
        if (
            (hedge or (is_listed and not is_gloss))
            and not cards
            and _could_be_a_name(other, language, bool(hedge))
        ):
            return False
    return True


def _adds_nothing(tail: str, language: Language) -> bool:
    """In a question, only a gloss in brackets or a "right?" may follow the name."""
    rest = tail.strip(WRAPPING + ")")
    is_gloss = bool(_GLOSS.fullmatch(rest))
    return not rest or is_gloss or bool(language.confirmation.fullmatch(rest))


def _openings(tail: str) -> Iterator[tuple[bool, bool, str]]:
    """Each sentence's first clause: after the mark of a list? without a colon to explain it?"""
    is_listed = tail.lstrip().startswith(_LISTS)
    for sentence in _NEW_SENTENCE.split(tail):
        clauses = (each.strip(WRAPPING) for each in _BREAK.split(sentence))
        if clause := next(filter(None, clauses), ""):
            yield is_listed, not sentence.partition(clause)[2].startswith(":"), clause
            is_listed = False


def _describes(clause: str, card: Card, language: Language) -> bool:
    """As "India" does the Taj Mahal."""
    about = (card.description, *card.names(language.name), *map(str, card.traits.values()))
    return set(words(clause)) <= set(words(" ".join(about)))


def _could_be_a_name(clause: str, language: Language, is_hedged: bool) -> bool:
    if language.reason.match(clause) or language.confirmation.fullmatch(clause):
        return False
    first = language.alternatives.search(clause)
    name = language.article.sub("", clause[: first.start()] if first and first.start() else clause)
    is_short = _is_short(name, _SHORT_WORDS if is_hedged else _LISTED_WORDS)
    return is_short and not language.no_name.search(name)


def _is_short(name: str, most_words: int) -> bool:
    said = words(name)
    is_unspaced = len(said) == len("".join(said)) and not name.isascii()
    return 0 < len(said) <= most_words * (_LETTERS_A_WORD if is_unspaced else 1)


@lru_cache
def _no_names(language: Language) -> Names:
    return Names([], language)
