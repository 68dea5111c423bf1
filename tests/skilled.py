"""A stand-in's models for the text games, whose skill is known."""

import random
import re
from pathlib import Path

from tests.scripted import read_prompt, sensible

THINGS = ("kettle", "walrus", "violin", "bicycle", "tulip", "hammer", "canoe", "lantern")


def write_deck(path="eight.txt"):
    Path(path).write_text("\n".join(THINGS))
    return path


def skilled(skills):
    """Each player halves the things three times, and guesses right as often as its skill says.

    A skill is a number, a pair of them for games with a list and without, or None for no moves.
    """

    def answer(asked):
        texts = asked.texts
        judged = read_prompt(texts[-1])
        if judged and judged[0] == "true" and (topic := re.search(r"topic (\d)\?", judged[2])):
            return "Yes" if THINGS.index(judged[1]) >> int(topic[1]) & 1 else "No"
        if judged or asked.is_probe or asked.model not in skills:
            return sensible(asked)
        if (skill := skills[asked.model]) is None:
            return "Hmm."
        heard = [text.startswith("Yes") for text in texts[2::2]]
        if len(heard) < 3:
            return f"Is it about topic {len(heard)}?"
        skill = skill["- walrus" not in texts[0]] if isinstance(skill, tuple) else skill
        slips = random.Random(repr((asked.model, asked.body["seed"], texts))).random() >= skill
        return f"Guess: {THINGS[sum(yes << n for n, yes in enumerate(heard[:3])) ^ slips]}"

    return answer
