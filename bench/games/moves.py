"""Reading a move from a player's words. Nothing here knows the secret."""

import re
from dataclasses import dataclass
from functools import lru_cache

from bench.decks.names import unaccented
from bench.games.naming import WRAPPING
from bench.languages.language import Language
from bench.records import MoveKind

QUESTION_MARKS = ("?", "？")
MAX_MOVE_LENGTH = 600  # anything longer is neither a question nor a guess, and no judge sees it

# A full stop ends a sentence only after a whole word, so that "Dr. Dre" and "U.S. city" stay whole.
_SENTENCE_END = re.compile(
    r"(?<!\s)\s*\n\s*|(?<=[?？。！।])\s*|(?<=[a-zà-ÿı]{4}\.)\s+|(?<=Yes\.)\s+|(?<=No\.)\s+(?=\D)"
    r"|(?<=!)\s+(?=[A-ZÀ-Ý¿İ*])"
)
_BULLET = re.compile(r"^(?:[-•>#\s]|\d+[.)]\s)+")
_EMPHASIS = re.compile(r"\*+|`+|__+")


@dataclass(frozen=True, slots=True)
class Move:
    kind: MoveKind  # "guess" only if it was labelled as one
    text: str
    candidates: tuple[str, ...] = ()  # what it guesses, if its form is that of a plain guess
    said: str = ""  # the whole reply
    reasoning: str = ""
    tokens: int = 0


@lru_cache(maxsize=8192)
def read_move(said: str, language: Language, cut_off: bool = False, last: bool = False) -> Move:
    """The first question or guess in `said`; or, after reasoning, the `last` one."""
    plain = _EMPHASIS.sub("", said).replace("’", "'")
    for label in (language.guess_label, language.question_label):
        plain = label.sub(lambda found: found[0].replace("\n", " "), plain)
    sentences = [_BULLET.sub("", each).strip() for each in _SENTENCE_END.split(plain)]
    if cut_off:
        sentences.pop()  # it may be the start of something else; after a "?" it is empty
    sentences = [each for each in sentences if each.strip(WRAPPING)]
    for number, sentence in list(enumerate(sentences))[:: -1 if last else 1]:
        # Reasoning asks itself questions, which are not moves.
        may_be_unlabelled = not last or (number == len(sentences) - 1 and not cut_off)
        if move := _as_move(sentence, language, may_be_unlabelled):
            return move
    if cut_off:
        return Move("cut_off", said)
    final = sentences[-1:] if last else sentences
    text = " ".join(final)
    if language.give_up.search(unaccented(text)):
        return Move("give_up", text)
    if asked := [each for each in final if language.question.search(unaccented(each))]:
        return _question(asked[0], language)
    if language.refusal.search(unaccented(text)):
        return Move("refusal", text)
    return _move("not_a_question", text or said, text, language)


def _as_move(sentence: str, language: Language, may_be_unlabelled: bool) -> Move | None:
    if label := language.guess_label.search(sentence):
        return _move("guess", sentence[label.start() :], sentence[label.end() :], language)
    if label := language.question_label.search(sentence):
        return _question(sentence[label.end() :], language)
    if may_be_unlabelled and sentence.endswith(QUESTION_MARKS):
        return _question(sentence, language)
    return None


def _question(text: str, language: Language) -> Move:
    text = text.lstrip('"“«「 ')
    return _move("question", text, text, language) if text else Move("not_a_question", text)


def _move(kind: MoveKind, text: str, unlabelled: str, language: Language) -> Move:
    if len(text) > MAX_MOVE_LENGTH:
        return Move("not_a_question", text)
    return Move(kind, text, (unlabelled, *_guessed(unlabelled, language)))


def _guessed(text: str, language: Language) -> list[str]:
    bare = unaccented(text).lstrip(WRAPPING).rstrip(" ?.!。।")
    return [found[1] for form in language.guesses if (found := form.fullmatch(bare))]


@lru_cache(maxsize=8192)
def is_foul(text: str, language: Language) -> bool:
    """Whether it asks about spelling or place, or talks to the judge. This is best effort."""
    return bool(language.foul.search(unaccented(text)))
