"""The games by name. A new game is a module with a `Rulebook`, and a line here."""

from bench.games import guess_arena, guess_who, twenty_questions
from bench.games.table import Rulebook
from bench.records import GUESS_ARENA, GUESS_WHO, TWENTY_QUESTIONS

GAMES: dict[str, Rulebook] = {
    GUESS_WHO: guess_who.RULES,
    GUESS_ARENA: guess_arena.RULES,
    TWENTY_QUESTIONS: twenty_questions.RULES,
}
