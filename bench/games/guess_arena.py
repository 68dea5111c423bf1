"""GuessArena: find one term of a list by questions, and make one guess."""

from functools import lru_cache, partial

from bench.decks.deck import Card
from bench.games.dialogue import begin, carry_on, guided_pattern
from bench.games.player import Player
from bench.games.table import Round, Rulebook, Table
from bench.games.turns import outcome_of, settle
from bench.inference.constraints import one_of
from bench.judging.panel import Panel
from bench.judging.questions import Asking, about_name
from bench.languages.language import fill
from bench.records import Outcome, Turn


async def play(
    table: Table, round_: Round, secret: Card, player: Player, judges: Panel, turns: list[Turn]
) -> Outcome:
    messages = begin(table, _opening(table, round_))
    for number in range(1, table.max_turns + 1):
        pattern = guided_pattern(table, number, _any_term(table))
        spoken = await player.move(round_, number, messages, pattern=pattern)
        turns.append(await settle(spoken, secret, table, judges, _asking(table)))
        if outcome := outcome_of(turns[-1]):
            return outcome
        messages = carry_on(table, messages, turns[-1])
    return "out_of_turns"


@lru_cache(maxsize=256)
def _opening(table: Table, round_: Round) -> str:
    return fill(
        table.language.file.prompts.guess_arena,
        knowledge=table.deck.knowledge if table.strategy == "knowledge" else "",
        names=[card.name for card in round_.order],
        turns=table.max_turns,
    )


@lru_cache(maxsize=256)
def _any_term(table: Table) -> str:
    return one_of(card.name for card in table.deck.cards)


def _asking(table: Table) -> Asking:
    return partial(about_name, language=table.language)


RULES = Rulebook(
    play=play,
    opening=_opening,
    asking=_asking,
    prompts=lambda language: language.file,
    max_turns=lambda cards: cards + 1,
    cards=range(2, 501),
    decks=("information-technology", "finance", "education", "healthcare", "manufacturing"),
    kinds=("terms", "list"),
    strategies=("basic", "cot", "knowledge"),
)
