"""What a run's judges were asked and said, read back from its records."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

from bench.decks.deck import Deck
from bench.decks.facts import deck_question
from bench.errors import UserError
from bench.games.guesses import thing_guessed
from bench.games.moves import read_move
from bench.games.table import Table
from bench.judging.questions import tidy
from bench.languages.language import Language
from bench.records import BASELINE, END, INVALID, NO, YES, GameRecord, Step, Turn
from bench.runs.stored_tables import FIRST_FORMAT_WITH_STEPS, StoredTables
from bench.scoring.disagreements import Heard, Played, Question, TablePlace
from bench.scoring.votes import majority

# The step, its question or guess (None if that is lost), the verdict, and what the player heard.
_Asked = tuple[Step, str | None, str | None, Heard]


class PlayedQuestions:
    """The verdicts in the games at `stored`'s tables, each with the ids of its games."""

    def __init__(self, stored: StoredTables, games: Iterable[GameRecord]) -> None:
        self.played: defaultdict[Played, list[str]] = defaultdict(list)
        self.games: defaultdict[tuple[str, str], list[str]] = defaultdict(list)  # by model, game
        self.left_out = 0  # verdicts that no step can be asked for
        self._tables = stored.tables
        self._wordings = _wordings(stored.tables)
        self._questions: dict[tuple[int, str, str], Question] = {}
        has_steps = stored.manifest.format >= FIRST_FORMAT_WITH_STEPS
        self._read = _in_steps if has_steps else _in_one_verdict
        for game in games:
            if not game.model.startswith(BASELINE):
                self._add(game)

    def _add(self, game: GameRecord) -> None:
        place, secret = TablePlace(game.game, game.deck, game.language), sys.intern(game.secret)
        if place not in self._tables:
            raise UserError(f"The game {game.id!r} is not one that its manifest plans.")
        self.games[game.model, game.game].append(game.id)
        wordings, table = self._wordings[place], self._tables[place]
        for turn in game.turns:
            if turn.decided_by == "code":
                continue
            for step, text, verdict, heard in self._read(turn, table.language):
                if not (text and step in wordings):
                    self.left_out += 1
                    continue
                about, text = "" if step == "fair" else secret, _spelling(step, text, table.deck)
                question = Question(place, step, about, text)
                question = self._questions.setdefault((wordings[step], about, text), question)
                self.played[Played(question, verdict and sys.intern(verdict), heard)].append(
                    game.id
                )


def _in_steps(turn: Turn, language: Language) -> Iterator[_Asked]:
    """From the votes, since a game's own code may have told the player something else."""
    same = majority(turn.same_votes) if turn.same_votes else None
    if turn.fair_votes:
        is_void = turn.decided_by == "nobody" and not turn.votes  # they refused just anything
        yield "fair", turn.question, None if is_void else majority(turn.fair_votes), "verdict"
    if turn.votes:
        heard: Heard = "deck" if turn.decided_by == "deck" else "end" if same == YES else "verdict"
        yield "true", turn.question, majority(turn.votes), heard
    if turn.same_votes:
        yield "same", turn.guess or _thing_in(turn.question, language), same, "verdict"


def _in_one_verdict(turn: Turn, language: Language) -> Iterator[_Asked]:
    """Yes, No, Maybe, Invalid or End, as the step that now gives that answer."""
    if not turn.votes:
        return
    verdict = majority(turn.votes)
    if turn.kind == "guess":
        yield "same", turn.guess, verdict and (YES if turn.answer == END else NO), "verdict"
    elif verdict == END:  # which code overruled
        yield "same", None, None, "verdict"
    elif verdict == INVALID:
        yield "fair", turn.question, NO, "verdict"
    else:
        yield "true", turn.question, verdict, "verdict"


def _wordings(tables: dict[TablePlace, Table]) -> dict[TablePlace, dict[Step, int]]:
    """A number for each table and step, shared by those that ask the judges in the same words."""
    numbers: dict[object, int] = {}
    found: dict[TablePlace, dict[Step, int]] = {place: {} for place in tables}
    for place, table in tables.items():
        for step in table.steps:
            sample = table.for_judge(step, table.deck.cards[0], "Is it?")
            key = sample if step == "fair" else (sample, place.deck, place.language)
            found[place][step] = numbers.setdefault(key, len(numbers))
    return found


@lru_cache(maxsize=65_536)
def _spelling(step: Step, text: str, deck: Deck) -> str:
    """As the judge reads it, unless that would be another question to the judge or the deck."""
    if step == "same" or (read := tidy(text)) == text:
        return text
    is_alike = tidy(read) == read and deck_question(deck, read) == deck_question(deck, text)
    return read if is_alike else text


@lru_cache(maxsize=16_384)
def _thing_in(question: str, language: Language) -> str | None:
    """A record names the thing in "Is it a bike?" only if that won."""
    return thing_guessed(read_move(question, language), language)
