"""Twenty Questions: no list to choose from, and a wrong guess is only a No."""

from bench.games.dialogue import Dialogue
from bench.games.game import Game
from bench.games.hunt import Hunt, settle
from bench.records import END, Outcome


async def play(hunt: Hunt) -> Outcome:
    dialogue = Dialogue(hunt)
    for _ in range(hunt.table.max_turns):
        hunt.turns.append(turn := await settle(hunt, await dialogue.move()))
        if turn.answer == END:
            return "solved"
        if turn.kind == "give_up":
            return "gave_up"
    return "out_of_turns"


GAME = Game(
    name="twenty-questions",
    title="Twenty Questions",
    play=play,
    prompts=lambda language: {"opening": language.file.prompts["twenty_questions"]},
    max_turns=20,
    decks=("things", "celebrities"),
    deck_kinds=("things", "celebrities", "list"),
    maybe=True,
)
