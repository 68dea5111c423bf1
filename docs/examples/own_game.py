"""One Lie: find the animal, though one of the first three answers is false.

python -m bench run --game docs/examples/own_game.py
"""

import itertools
import random
from dataclasses import replace

from bench import Dialogue, Game, Hunt, Outcome, outcome_of, settle

OPENING = """
I have secretly picked one of these animals: {{ names | join(", ") }}.
Find it in as few turns as you can, and in {{ turns }} at most. On each turn, write one short
yes-or-no question about the animal. Beware: one of my first three answers will be a lie.
When you are sure, write "Guess: " and the animal. You have one guess, and it ends the game.
Make your first move.
"""
CARDS = {  # only the judge sees the descriptions
    "camel": "A large humped mammal of the desert, kept to carry loads.",
    "otter": "A small furry mammal that swims in rivers and eats fish.",
    "whale": "A huge mammal that lives in the ocean.",
    "bat": "A small mammal that flies at night.",
    "owl": "A bird that hunts at night.",
    "penguin": "A bird of cold seas that swims and cannot fly.",
    "cobra": "A venomous snake with a hood.",
    "tortoise": "A slow land reptile with a shell, which eats plants.",
    "frog": "A small amphibian that jumps and eats insects.",
    "shark": "A large predatory fish of the ocean.",
    "octopus": "A soft sea animal with eight arms.",
    "bee": "A flying insect that stings and makes honey.",
}
OPPOSITE = {"Yes": "No", "No": "Yes"}


async def play(hunt: Hunt) -> Outcome:
    dialogue = Dialogue(hunt)
    lie = random.Random(hunt.round.seed).randint(1, 3)  # so every model meets the same lie
    hunt.figures["answers"] = 0
    for _ in range(hunt.table.max_turns):
        turn = await settle(hunt, await dialogue.move())
        if turn.kind == "question" and turn.answer in OPPOSITE:
            hunt.figures["answers"] += 1
            if hunt.figures["answers"] == lie:
                turn = replace(turn, answer=OPPOSITE[turn.answer])
        hunt.turns.append(turn)
        if outcome := outcome_of(turn):
            return outcome
    return "out_of_turns"


def par(cards: int) -> int:
    """The answers must single out a card and one of three lies. Then comes the guess."""
    return 1 + next(questions for questions in itertools.count(3) if 2**questions >= 3 * cards)


GAME = Game(
    name="one-lie",
    title="One Lie",
    play=play,
    prompts={"opening": OPENING},
    cards=CARDS,
    listed=True,
    max_turns=lambda cards: 2 * par(cards),
    par=par,
    figures={"answers": "Answers heard"},
)
