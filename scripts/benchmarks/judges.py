"""A real judge in each of its steps, on questions that no prompt was tuned on."""

import asyncio
from collections import Counter
from pathlib import Path

from bench.decks.deck import Card, Deck
from bench.files import read_csv
from bench.games.moves import read_move
from bench.games.turns import Judging
from bench.games.twenty_questions import GAME
from bench.inference.fleet import open_models
from bench.judging.panel import Panel, Verdict
from bench.languages.language import load_language
from bench.records import END, INVALID, NO, YES
from bench.scoring.intervals import wilson

DATA = Path(__file__).with_name("judging")


class FairnessAlone(Panel):
    async def rule(self, question, step):
        return await super().rule(question, step) if step == "fair" else Verdict(NO, ())


def judges(scratch, options):
    """Model-labelled moves, through code and the judge as in play."""
    yield from asyncio.run(_measure(options.judge, options.cache))


async def _measure(name, cache):
    fair, same = (
        [row for _, row in read_csv(DATA / file, ["answer"])] for file in ("fair.csv", "same.csv")
    )
    async with open_models([name], cache=cache, remember=bool(cache)) as models:
        asked = (_turn(FairnessAlone(models), row, row["question"]) for row in fair)
        questions = await asyncio.gather(*asked)
        asked = (_turn(Panel(models), row, f"Guess: {row['guess']}") for row in same)
        guesses = await asyncio.gather(*asked)
    return [
        *_shares("unfair questions stopped", fair, questions, NO, INVALID),
        *_shares("fair questions refused", fair, questions, YES, INVALID),
        *_shares("false wins", same, guesses, NO, END),
        *_shares("other names accepted", same, guesses, YES, END),
    ]


async def _turn(panel, row, said):
    card = Card(row.get("secret", "kettle"), description=row.get("description", ""))
    language = load_language(row["language"])
    table = GAME.table(Deck("one", "list", (card,)), language)
    return await Judging(table, card, panel).turn(read_move(said, language))


def _shares(title, rows, turns, truth, heard):
    for group, is_english in (("English", True), ("other languages", False)):
        pairs = zip(rows, turns, strict=True)
        some = [
            t for r, t in pairs if (r["answer"], r["language"] == "english") == (truth, is_english)
        ]
        hits = Counter(turn.decided_by for turn in some if turn.answer == heard)
        low, high = wilson(hits.total(), len(some))
        yield (
            f"{title}, {group}: {hits.total()} of {len(some)} ({hits.total() / len(some):.1%}, "
            f"95% interval {low:.0%}-{high:.0%}), {hits['code']} of them by code"
        )
