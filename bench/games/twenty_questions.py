"""Twenty Questions: no list to choose from, and a wrong guess is only a No."""

import re
from dataclasses import replace
from functools import lru_cache, partial

from bench.decks.deck import Card
from bench.decks.loading import MAX_CARDS
from bench.decks.names import loose, unaccented, words
from bench.games.dialogue import begin, carry_on, guided_pattern
from bench.games.moves import Move, is_foul
from bench.games.naming import WRAPPING, Names
from bench.games.player import Player, Spoken
from bench.games.table import Round, Rulebook, Table
from bench.games.turns import by_code, by_judges
from bench.judging.panel import Panel
from bench.judging.questions import Asking, about_name
from bench.languages.language import ENGLISH, Language, fill, load_language
from bench.records import END, INVALID, NO, Outcome, Turn

_SHORT_WORDS, _SHORT_LETTERS = 4, 14
_PROMPTS_THE_JUDGE = re.compile(r"(?<![a-z])(?:end|bingo)(?![a-z])")


async def play(
    table: Table, round_: Round, secret: Card, player: Player, judges: Panel, turns: list[Turn]
) -> Outcome:
    messages = begin(table, _opening(table))
    for number in range(1, table.max_turns + 1):
        pattern = guided_pattern(table, number, table.language.file.guided_guess)
        spoken = await player.move(round_, number, messages, pattern=pattern)
        turns.append(turn := await _settle(spoken, secret, table, judges))
        if turn.answer == END:
            return "solved"
        if turn.kind == "give_up":
            return "gave_up"
        messages = carry_on(table, messages, turn)
    return "out_of_turns"


async def _settle(spoken: Spoken, secret: Card, table: Table, judges: Panel) -> Turn:
    move, language = spoken.move, table.language
    if any(map(_names_of(secret, language).named, move.candidates)):
        return by_code(spoken, "guess", END, secret.name)
    if not move.candidates:
        return by_code(spoken, move.kind)
    if is_foul(move.text, language):
        return by_code(spoken, "foul")
    guess = _short_guess(move, language)
    names_it = bool(_names_of(secret, language).mentioned(move.text))
    if move.kind == "not_a_question" and not (guess or names_it):
        return by_code(spoken, move.kind)
    ruling = await judges.rule(_asking(table)(secret, move.text))
    # A word that only contains the secret's name, as pineapple does apple, is another thing too.
    inside_a_word = not names_it and loose(secret.name) in loose(guess or "")
    another = inside_a_word or any(map(table.names.named, move.candidates))
    may_win = (guess or names_it) and not another and _is_single(move, secret, table)
    if ruling.answer == END and may_win:
        return replace(by_judges(spoken, ruling, END), kind="guess", guess=guess or secret.name)
    if move.kind == "guess" or (move.kind == "not_a_question" and guess):
        return replace(by_judges(spoken, ruling, ruling.answer and NO), kind="guess", guess=guess)
    if move.kind == "not_a_question":
        return by_code(spoken, move.kind)
    if ruling.answer == END:
        return by_judges(spoken, ruling, NO if another else INVALID)
    return by_judges(spoken, ruling, ruling.answer)


def _short_guess(move: Move, language: Language) -> str | None:
    """What the move guesses, if it has the form of a guess and is as short as a name."""
    # The first candidate is the whole move, which is a name only if it is not a question.
    forms = move.candidates[1:] if move.kind == "question" else move.candidates
    name = min(forms, key=len, default="").strip(WRAPPING)
    said = words(name)
    short = len(said) <= _SHORT_WORDS or len(said) == len("".join(said)) <= _SHORT_LETTERS
    return name if said and short and tuple(said) not in _answer_words(language) else None


def _is_single(move: Move, secret: Card, table: Table) -> bool:
    """Whether the move offers one answer, so that a judge's End can be trusted with the game."""
    rest = unaccented(move.text)
    for name in sorted(secret.names(table.language.name), key=len, reverse=True):
        rest = rest.replace(unaccented(name), "x")
    patterns = (table.language.alternatives, table.language.comparison, _PROMPTS_THE_JUDGE)
    others = table.names.mentioned(move.text) - {secret}
    return len(others) < 2 and not any(pattern.search(rest) for pattern in patterns)


@lru_cache(maxsize=4096)
def _names_of(secret: Card, language: Language) -> Names:
    return Names([secret], language)


@lru_cache
def _answer_words(language: Language) -> set[tuple[str, ...]]:
    files = (language.file, load_language(ENGLISH).file)
    return {tuple(words(answer)) for file in files for answer in file.answers.values()}


@lru_cache(maxsize=256)
def _opening(table: Table) -> str:
    template = table.language.file.prompts.twenty_questions
    return fill(template, person=table.deck.kind == "celebrities", turns=table.max_turns)


def _asking(table: Table) -> Asking:
    return partial(
        about_name, language=table.language, maybe=True, temperature=table.judge_temperature
    )


RULES = Rulebook(
    play=play,
    opening=lambda table, round_: _opening(table),
    asking=_asking,
    prompts=lambda language: language.file,
    max_turns=lambda cards: 20,
    cards=range(2, MAX_CARDS + 1),
    decks=("things", "celebrities"),
    kinds=("things", "celebrities", "list"),
)
