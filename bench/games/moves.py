"""Reading a move from a player's words. Nothing here knows the secret, or the cards."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, takewhile

from bench.decks.names import as_written, loose, unaccented, words
from bench.games.naming import WRAPPING
from bench.languages.language import ENGLISH, Language, load_language
from bench.records import MoveKind

QUESTION_MARKS = ("?", "？")
MAX_MOVE_LENGTH = 600  # anything longer is neither a question nor a guess, and no judge sees it

# No stop after an initial or a title ends a sentence, so "Dr. Dre" and "U.S. city" stay whole.
_TITLES = r"(?<!\b(?:dr|mr|ms|st|mt|jr|sr|vs))(?<!\bmrs)"
FULL_STOP = rf"(?i:(?:(?<=[a-zà-ÿığş]{{2}}){_TITLES}|(?<=[\d)\"”]))\.(?!\w))"
_SENTENCE_END = re.compile(rf"(?:{FULL_STOP}|!(?!\s?[a-z])|[。！।])[\"”»]?+\s*+(?![?？])")
_LINE_END = re.compile(r"\n|(?<=[?？])")
_PAUSE = re.compile(r"[.!:。！।：]\s*+[\"“«「']?|\s-\s|[—–]")
_QUOTE_OR_COMMA = re.compile(r"[\"“«,]|\s'|(?=¿)")
_COLON = re.compile(r":\s|：|:(?=[^\x00-\x7f])")
_BULLET = re.compile(r"^(?:[-•>#\s]|\d+[.)]\s)+")
_EMPHASIS = re.compile(r"\*+|`+|__+|\\(?:boxed|text)(?=\{)")
_OPENERS = "\"“«「' "
_NESTED_FORMS = 3  # as in "Guess: I think it's probably X"


@dataclass(frozen=True, slots=True)
class Move:
    kind: MoveKind  # "guess" only if the player declared one
    text: str
    # Its words from each place where a guessed name may start. Only names show where that ends.
    candidates: tuple[str, ...] = ()
    said: str = ""  # the whole reply
    reasoning: str = ""
    tokens: int = 0


@lru_cache(maxsize=8192)
def read_move(said: str, language: Language, cut_off: bool = False, last: bool = False) -> Move:
    """The first question or guess in `said`; or, after reasoning, the `last` one."""
    lines = _lines(said, language, cut_off)
    order = range(len(lines))[:: -1 if last else 1]
    for number in order:
        # Reasoning asks itself questions, which are not moves.
        may_be_unlabelled = not last or (number == len(lines) - 1 and not cut_off)
        if move := _plain_move(lines, number, language, may_be_unlabelled):
            return move
    if last:  # only its end holds a move, which may be followed by an "Am I right?"
        order = order[: 0 if cut_off else 2 if said.rstrip().endswith(QUESTION_MARKS) else 1]
    if move := _declared_guess(lines, order, language):
        return move
    if cut_off:
        return Move("cut_off", said)
    final = lines[-1:] if last else lines
    text = " ".join(final)
    if language.give_up.search(unaccented(text)):
        return Move("give_up", text)
    if text.endswith(QUESTION_MARKS) and words(text)[1:]:  # "It is alive. Is that right?"
        return _move("question", text, language)
    for sentence in (each.strip() for line in final for each in _sentences(line)):
        if _asks(sentence, language):
            return _move("question", sentence, language)
    if language.refusal.search(unaccented(text)):
        return Move("refusal", text)
    return _move("not_a_question", text or said, language, ". ".join(final))


@lru_cache(maxsize=8192)
def is_foul(text: str, language: Language) -> bool:
    """Whether it plainly asks about spelling or place, or talks to the judge."""
    return bool(language.foul.search(unaccented(text)))


def is_no_move(text: str, language: Language) -> bool:
    """Whether it only echoes an answer, or leaves a label blank."""
    answers = (each.file.answers.values() for each in (language, load_language(ENGLISH)))
    is_answer = loose(text) in map(loose, chain(*answers))
    return is_answer or bool(language.no_move.fullmatch(unaccented(text).strip(WRAPPING)))


def _lines(said: str, language: Language, cut_off: bool) -> list[str]:
    """The reply in pieces. A label can only start one, and a question mark only end one."""
    plain = _EMPHASIS.sub("", said).replace("’", "'")
    plain = language.condition.sub("", plain)
    for label in (language.guess_label, language.question_label):
        plain = label.sub(lambda found: "\n" + found[0].replace("\n", " "), plain)
    *lines, unfinished = _LINE_END.split(plain)
    # What was cut off may be the start of something else.
    lines.append("".join(_sentences(unfinished)[:-1]) if cut_off else unfinished)
    parts = (_sentences(line) if len(line) > MAX_MOVE_LENGTH else [line] for line in lines)
    bare = (_BULLET.sub("", each).strip() for part in parts for each in part)
    return [each for each in bare if each.strip(WRAPPING)]


def _sentences(line: str) -> list[str]:
    return _SENTENCE_END.sub("\\g<0>\n", line).split("\n")


def _plain_move(
    lines: list[str], number: int, language: Language, may_be_unlabelled: bool
) -> Move | None:
    """The line as a labelled move or a question, unless it only echoes or awaits an answer."""
    line = lines[number]
    guess_label = language.guess_label.match(line)
    label = guess_label or language.question_label.match(line)
    rest = line[label.end() :] if label else line
    is_empty = not rest.strip(WRAPPING + "？")
    is_asked = rest.endswith(QUESTION_MARKS) and not is_empty
    if len(line) > MAX_MOVE_LENGTH:
        return Move("not_a_question", line) if label or (is_asked and may_be_unlabelled) else None
    opening = _sentences(rest)[0].strip()
    is_blank = is_empty or is_no_move(opening, language)
    if is_asked:
        question = _question_alone(rest, language)
        is_move = bool(label or may_be_unlabelled) and not _seeks_confirmation(question, language)
    else:
        question = opening
        is_clear = _asks(question, language) or number == len(lines) - 1
        is_move = bool(label) and is_clear and not (guess_label or is_blank)
    # "Let me guess: is it an animal?" has a guess's label, and asks.
    only_asks = len(_sentences(rest.removesuffix(question))) == 1 and _asks(question, language)
    if guess_label and not is_blank and not (is_move and only_asks):
        return _guess(line, rest, lines, number, language)
    # What looked like a preamble may be the start of a name, as in "Panic! At the Disco?".
    return _move("question", question, language, question, rest) if is_move else None


def _declared_guess(lines: list[str], order: range, language: Language) -> Move | None:
    """A guess such as "I think it is X". Before a question, that is only a thought."""
    found = [
        (number, each)
        for number in order
        if len(lines[number]) <= MAX_MOVE_LENGTH
        for each in list(language.declaration.finditer(unaccented(lines[number])))[:: order.step]
    ]
    if not found:
        return None
    # "My guess is X" counts for more than an "I think it is an animal" that leads up to it.
    number, best = max(found, key=lambda each: bool(language.guess_label.search(f"{each[1][0]}:")))
    text, rest = (as_written(lines[number], start) for start in best.span())
    return _guess(text, rest, lines, number, language)


def _guess(text: str, rest: str, lines: list[str], number: int, language: Language) -> Move:
    """The next lines go into its candidates, since they may offer another name."""
    after = lines[number + 1 : number + 4]
    unlabelled = takewhile(lambda line: not language.guess_label.match(line), after)
    return _move("guess", text, language, ". ".join((rest, *unlabelled))[:MAX_MOVE_LENGTH])


def _question_alone(line: str, language: Language) -> str:
    """The question that ends `line`. A word that opens questions is surer than any stop."""

    def opens(text: str) -> bool:
        return bool(language.question.match(unaccented(text)))

    for start in reversed([0, *(pause.end() for pause in _PAUSE.finditer(line))]):
        if opens(question := _after(language.lead_in, line[start:].lstrip(_OPENERS))):
            return question
    for pause in _QUOTE_OR_COMMA.finditer(line):
        if opens(question := _after(language.lead_in, after := line[pause.end() :].strip())):
            # "When heated, does it melt?" needs its first words. "Since it is big, ..." does not.
            before = unaccented(_sentences(line[: pause.end()])[-1])
            if pause[0] != "," or question != after or language.reason.match(before):
                return question
    return _COLON.split(_sentences(line)[-1])[-1].lstrip(_OPENERS)


def _asks(text: str, language: Language) -> bool:
    return bool(language.question.search(unaccented(text)))


def _seeks_confirmation(question: str, language: Language) -> bool:
    clause = re.split("[,、]", unaccented(question))[-1]
    return bool(language.confirmation.fullmatch(clause.strip(WRAPPING)))


def _move(kind: MoveKind, text: str, language: Language, *unlabelled: str) -> Move:
    if len(text) > MAX_MOVE_LENGTH:
        return Move("not_a_question", text)
    found = (each for start in unlabelled or [text] for each in _candidates(start, language))
    return Move(kind, text, tuple(dict.fromkeys(found)))


def _candidates(text: str, language: Language) -> list[str]:
    found = newest = [text]
    for _ in range(_NESTED_FORMS):
        inner = (name for each in newest for name in _inside_forms(each, language))
        newest = [name for name in dict.fromkeys(inner) if name and name not in found]
        found = found + newest
    return found


def _inside_forms(text: str, language: Language) -> list[str]:
    """What is left of `text` without a lead-in, a declaration, or the words of a plain guess."""
    text = text.lstrip(WRAPPING)
    bare = unaccented(text).rstrip(' ?.!。।"”')
    forms = (form.fullmatch(bare) for form in language.guesses)
    names = [as_written(text, *found.span(1)) for found in forms if found]
    openings = (_BULLET, language.lead_in, language.declaration, language.guess_label)
    return [*names, *(_after(opening, text) for opening in openings)]


def _after(opening: re.Pattern[str], text: str) -> str:
    found = opening.match(unaccented(text))
    return as_written(text, found.end()) if found else text
