"""The shipped games by name. A new one is a module with a `GAME`, and an entry here."""

from bench.games import guess_arena, guess_who, twenty_questions
from bench.games.game import Game

GAMES: dict[str, Game] = {
    each.GAME.name: each.GAME for each in (guess_who, guess_arena, twenty_questions)
}
