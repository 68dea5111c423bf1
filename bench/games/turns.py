"""From a move to a turn. Code decides what code can, and the judges the rest, in three steps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from bench.decks.deck import Card
from bench.decks.facts import deck_question, known_answer
from bench.decks.names import exact, loose, unaccented
from bench.games.fouls import breaks_a_rule, names_too_many
from bench.games.guesses import card_guessed, thing_guessed
from bench.games.moves import Move, read_move
from bench.games.naming import Names
from bench.games.table import Table
from bench.judging.panel import Panel, Verdict
from bench.judging.questions import tidy
from bench.languages.language import Language
from bench.languages.plain_words import is_plain
from bench.records import END, INVALID, MAYBE, NO, YES, MoveKind, Step, Turn, Vote

_HARMLESS = "Is it related to agriculture?"
_NOT_ASKED = Verdict(YES, ())


@dataclass(frozen=True, slots=True)
class Judging:
    table: Table
    secret: Card
    judges: Panel
    earlier: Sequence[Turn] = ()

    async def turn(self, move: Move) -> Turn:
        """With a list, whether a move is a guess is settled first, and without the secret."""
        language, listed = self.table.language, self.table.rules.listed
        names = (
            self.table.names_on(self.secret.board) if listed else _names_of(self.secret, language)
        )
        if (card := card_guessed(move, names, language)) and not self._only_asks(move, card):
            return _by_code(move, "guess", END if card is self.secret else NO, card.name)
        if not move.candidates:
            return _by_code(move, move.kind)
        if listed and (
            move.kind == "guess" or names_too_many(self.table, move.text, names, self.earlier)
        ):
            return _by_code(move, "foul")
        if breaks_a_rule(self.table, move.text):
            return _by_code(move, "foul")
        thing = None if listed else thing_guessed(move, language)
        if move.kind == "question":
            return await self._question(move.text, thing)
        if thing:
            return await self._guess(move, thing)
        return _by_code(move, move.kind, NO if move.kind == "guess" else INVALID)

    async def verdict(self, text: str) -> Verdict:
        """On a text that is not a player's reply, and so is judged whole."""
        move = read_move(text, self.table.language)
        if move.kind != "guess" or move.text != text.strip():
            whole = move.candidates if move.text == text.strip() else ()
            move = Move("question", text, whole or (text,))
        turn = await self.turn(move)
        votes = turn.votes or turn.same_votes or turn.fair_votes
        return Verdict(None if turn.decided_by == "nobody" else turn.answer, votes)

    async def verdict_in(self, step: Step, text: str) -> Verdict:
        """As the judges give it in play, whether or not code would have asked them."""
        return await (self._fairness(text) if step == "fair" else self._ask(step, text))

    async def _question(self, question: str, thing: str | None) -> Turn:
        """`thing` is what it would guess, as "Is it a bike?" does."""
        deck, language = self.table.deck, self.table.language.name
        plain = bool(deck_question(deck, question)) or is_plain(tidy(question), language)
        fair = _NOT_ASKED if plain else await self._fairness(question)
        if fair.answer != YES:
            return _by_judges(question, fair.answer and INVALID, fair_votes=fair.votes)
        true = await self._ask("true", question)
        turn = _by_judges(question, true.answer, true.votes, fair.votes)
        if known := known_answer(deck, self.secret, question):
            return replace(turn, answer=known, decided_by="deck")
        if plain or not (thing and true.answer in (YES, MAYBE) and self._may_be_it(thing)):
            return turn
        same = await self._ask("same", thing)
        turn = replace(turn, same_votes=same.votes)
        return replace(turn, answer=END, kind="guess", guess=thing) if same.answer == YES else turn

    async def _guess(self, move: Move, thing: str) -> Turn:
        if not self._may_be_it(thing):
            return _by_code(move, "guess", NO, thing)
        same = await self._ask("same", thing)
        turn = _by_judges(move.text, END if same.answer == YES else same.answer)
        return replace(turn, kind="guess", guess=thing, same_votes=same.votes)

    async def _fairness(self, question: str) -> Verdict:
        """A refusal stands only if the judges would not refuse just anything."""
        if "fair" not in self.table.steps or not self.judges.of_fairness:
            return _NOT_ASKED
        verdict = await self._ask("fair", question)
        if verdict.answer == NO and (await self._ask("fair", _HARMLESS)).answer != YES:
            return replace(verdict, answer=None)
        return verdict

    def _only_asks(self, move: Move, card: Card) -> bool:
        """A deck's "Is it orange?" is no guess of orange, nor Turkish for "yellow" one of sari."""
        text, language = move.text, self.table.language.name
        if move.kind != "question":
            return False
        is_spelt = any(exact(name) in exact(text) for name in card.names(language))
        is_alike = any(unaccented(name) in unaccented(text) for name in card.names(language))
        is_another_word = is_alike and not is_spelt and is_plain(text, language)
        return is_another_word or text in self.table.deck.facts

    def _may_be_it(self, thing: str) -> bool:
        """Not another card, several, or a word that holds its name, as pineapple does apple."""
        names = self.table.names
        if cards := names.named(thing):
            return self.secret in cards
        named = names.mentioned(thing)
        if self.secret in named:
            return len(named) == 1
        return loose(self.secret.name) not in loose(thing)

    async def _ask(self, step: Step, text: str) -> Verdict:
        return await self.judges.rule(self.table.for_judge(step, self.secret, text), step)


def _by_code(move: Move, kind: MoveKind, answer: str = INVALID, guess: str | None = None) -> Turn:
    return Turn(move.text, answer, (), kind, "code", guess)


def _by_judges(
    text: str, answer: str | None, votes: tuple[Vote, ...] = (), fair_votes: tuple[Vote, ...] = ()
) -> Turn:
    """`answer` is what the player hears, or None if the judges gave no verdict."""
    if answer:
        return Turn(text, answer, votes, fair_votes=fair_votes)
    return Turn(text, INVALID, votes, decided_by="nobody", fair_votes=fair_votes)


@lru_cache(maxsize=4096)
def _names_of(secret: Card, language: Language) -> Names:
    return Names([secret], language)
