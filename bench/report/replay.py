"""Games in the terminal: one turn by turn, or a list to choose from."""

import heapq
from collections.abc import Iterable, Iterator, Sequence

from bench.records import BASELINE, END, INVALID, NO, YES, GameRecord, Rules, Turn
from bench.report.layout import fits, print_line, print_paragraph, print_sheet
from bench.report.sheet import Column, Sheet, counted
from bench.report.words import (
    NO_GAMES,
    NO_MOVE,
    OUTCOMES,
    ending,
    remark,
    table_name,
    votes_in_words,
)
from bench.scoring.summary import secret_flipped_at

LISTED = 40
_INDENT = "    "
_STYLES = {YES: "green", END: "bold green", NO: "red", INVALID: "yellow"}


def print_replay(game: GameRecord, rules: Rules) -> None:
    print_line(table_name(game.table, rules), "bold")
    print_paragraph(f"{game.model} plays round {game.round}. The secret is {game.secret}.")
    standing, fatal = game.board or (), secret_flipped_at(game)
    for number, turn in enumerate(game.turns, 1):
        print_line("")
        _print_move(number, turn)
        if turn.board is not None and turn.kind == "question" and turn.answer in (YES, NO):
            _print_flips(standing, turn.board)
            standing = turn.board
        if number == fatal:
            saw = f": its own look at {game.secret} said {turn.own_look}" if turn.own_look else ""
            print_paragraph(f"Flipped the secret{saw}.", "bold red", _INDENT)
    print_line("")
    print_paragraph(ending(game), "bold")


def print_game_list(games: Iterable[GameRecord]) -> None:
    """The first deals of every table, with the models' games before the baselines'."""
    total = 0

    def counting() -> Iterator[GameRecord]:
        nonlocal total
        for game in games:
            total += 1
            yield game

    first = heapq.nsmallest(
        LISTED, counting(), lambda g: (g.model.startswith(BASELINE), g.round, g.seat, g.id)
    )
    if not first:
        print_line(NO_GAMES)
        return
    columns = [
        Column(key, key.capitalize(), label=True)
        for key in ("id", "model", "secret", "outcome", "turns")
    ]
    lines = [
        {
            "id": game.id,
            "model": game.model,
            "secret": game.secret,
            "outcome": OUTCOMES[game.outcome],
            "turns": len(game.turns),
        }
        for game in first
    ]
    notes = ["Add an id to this command to see that game."]
    if more := total - len(first):
        notes.insert(0, f"And {more:,} more, whose ids are in games.jsonl.")
    sheet = Sheet(counted(total, "game"), columns, lines, notes)
    if fits(sheet):
        print_sheet(sheet)
        return
    for game in first:
        print_line(game.id, "bold")
        print_paragraph(f"{game.model}, {game.secret}. {ending(game)}", "", _INDENT)
    print_paragraph(" ".join(notes), "dim")


def _print_move(number: int, turn: Turn) -> None:
    print_paragraph(turn.question or NO_MOVE, "bold", _INDENT, hang=f"{number:>2}. ")
    if turn.reasoning.strip():
        print_paragraph(f"Reasoning: {turn.reasoning.strip()}", "dim italic", _INDENT)
    why = remark(turn)
    print_paragraph(
        turn.answer + (f" ({why})" if why else ""), _STYLES.get(turn.answer, ""), _INDENT
    )
    if votes := "; ".join(f"{vote.judge}: {said}" for vote, said in votes_in_words(turn)):
        print_paragraph(votes, "dim", _INDENT)


def _print_flips(before: Sequence[str], after: Sequence[str]) -> None:
    flipped = ", ".join(card for card in before if card not in after) or "nothing"
    print_paragraph(f"Flips {flipped}. {len(after)} standing.", "", _INDENT)
