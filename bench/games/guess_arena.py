"""GuessArena: find one term of a list by questions, and make one guess."""

from bench.games.dialogue import Dialogue
from bench.games.game import Game
from bench.games.hunt import Hunt, outcome_of, settle
from bench.records import Outcome


async def play(hunt: Hunt) -> Outcome:
    dialogue = Dialogue(hunt)
    for _ in range(hunt.table.max_turns):
        hunt.turns.append(turn := await settle(hunt, await dialogue.move()))
        if outcome := outcome_of(turn):
            return outcome
    return "out_of_turns"


GAME = Game(
    name="guess-arena",
    title="GuessArena",
    play=play,
    prompts=lambda language: {"opening": language.file.prompts["guess_arena"]},
    max_turns=lambda cards: cards + 1,
    par=lambda cards: (cards - 1).bit_length() + 1,  # halving, and then the guess
    decks=("information-technology", "finance", "education", "healthcare", "manufacturing"),
    deck_kinds=("terms", "list"),
    deck_sizes=range(2, 501),
    strategies=("basic", "cot", "knowledge"),
    listed=True,
    paper_score=True,
)
