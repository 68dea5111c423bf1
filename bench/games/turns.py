"""From a move to a turn. Code decides what code can, and the judges the rest."""

import re
from dataclasses import replace
from functools import lru_cache

from bench.decks.deck import Card
from bench.decks.names import loose, unaccented, words
from bench.games.hunt import Hunt
from bench.games.moves import Move, is_foul
from bench.games.naming import WRAPPING, Names
from bench.games.table import Table
from bench.judging.panel import Verdict
from bench.languages.language import ENGLISH, Language, load_language
from bench.records import END, INVALID, NO, MoveKind, Outcome, Turn

MOST_CARDS_NAMED = 2
_SHORT_WORDS, _SHORT_LETTERS = 4, 14
_PROMPTS_THE_JUDGE = re.compile(r"(?<![a-z])(?:end|bingo)(?![a-z])")


async def settle(hunt: Hunt, move: Move) -> Turn:
    """The move with its answer: End for a right guess, and No for a wrong one."""
    return await (_with_a_list if hunt.table.rules.listed else _with_no_list)(hunt, move)


def outcome_of(turn: Turn) -> Outcome | None:
    """How the turn ends a game in which there is one guess."""
    if turn.kind == "guess":
        return "solved" if turn.answer == END else "wrong_guess"
    return "gave_up" if turn.kind == "give_up" else None


async def _with_a_list(hunt: Hunt, move: Move) -> Turn:
    """Whether a move is a guess is settled first, and without the secret."""
    table = hunt.table

    def guess(card: Card) -> Turn:
        return _by_code(move, "guess", END if card is hunt.secret else NO, card.name)

    for candidate in move.candidates:
        if len(cards := table.names.named(candidate)) == 1:
            return guess(cards[0])
    if move.kind not in ("question", "guess", "not_a_question"):
        return _by_code(move, move.kind)
    named = table.names.mentioned(move.text)
    if move.kind == "guess" or len(named) > MOST_CARDS_NAMED or is_foul(move.text, table.language):
        return _by_code(move, "foul")
    if len(named) == 1 and move.candidates:
        [card] = named
        as_if = await hunt.ask_judges(card, move.text)
        if as_if.answer == END:
            return replace(guess(card), votes=as_if.votes, decided_by="judge")
    if move.kind != "question":
        return _by_code(move, move.kind)
    verdict = await hunt.ask_judges(hunt.secret, move.text)
    return _by_judges(move, verdict, INVALID if verdict.answer == END else verdict.answer)


async def _with_no_list(hunt: Hunt, move: Move) -> Turn:
    table, secret, language = hunt.table, hunt.secret, hunt.table.language
    if any(map(_names_of(secret, language).named, move.candidates)):
        return _by_code(move, "guess", END, secret.name)
    if not move.candidates:
        return _by_code(move, move.kind)
    if is_foul(move.text, language):
        return _by_code(move, "foul")
    guess = _short_guess(move, language)
    names_it = bool(_names_of(secret, language).mentioned(move.text))
    if move.kind == "not_a_question" and not (guess or names_it):
        return _by_code(move, move.kind)
    verdict = await hunt.ask_judges(secret, move.text)
    # A word that only contains the secret's name, as pineapple does apple, is another thing too.
    inside_a_word = not names_it and loose(secret.name) in loose(guess or "")
    another = inside_a_word or any(map(table.names.named, move.candidates))
    may_win = (guess or names_it) and not another and _is_single(move, secret, table)
    if verdict.answer == END and may_win:
        return replace(_by_judges(move, verdict, END), kind="guess", guess=guess or secret.name)
    if move.kind == "guess" or (move.kind == "not_a_question" and guess):
        answer = NO if verdict.answer else None
        return replace(_by_judges(move, verdict, answer), kind="guess", guess=guess)
    if move.kind == "not_a_question":
        return _by_code(move, move.kind)
    if verdict.answer == END:
        return _by_judges(move, verdict, NO if another else INVALID)
    return _by_judges(move, verdict, verdict.answer)


def _by_code(move: Move, kind: MoveKind, answer: str = INVALID, guess: str | None = None) -> Turn:
    return Turn(
        move.text, answer, (), kind, "code", guess, reasoning=move.reasoning, tokens=move.tokens
    )


def _by_judges(move: Move, verdict: Verdict, answer: str | None) -> Turn:
    """`answer` is what the player hears, or None if every judge abstained."""
    return Turn(
        move.text,
        answer or INVALID,
        verdict.votes,
        decided_by="judge" if answer else "nobody",
        reasoning=move.reasoning,
        tokens=move.tokens,
    )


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
