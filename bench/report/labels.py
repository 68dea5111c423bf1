"""Disagreements as a labels file, whose text survives a spreadsheet and runs nothing in it."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from bench.records import Step
from bench.scoring.disagreements import Disagreement, TablePlace

STEP_COLUMN, RUN_COLUMN, IDS_COLUMN = "judging_step", "run_folder", "game_ids"
# A bare "true" would come back from a spreadsheet as TRUE, or as WAHR.
STEP_WORDS: Mapping[Step, str] = {
    "fair": "Is it fair?",
    "true": "Is it true?",
    "same": "Is it the same thing?",
}

_MOST_IN_A_CELL = 32_000  # Excel cuts a cell at 32,767 characters
# What a spreadsheet would run, or rewrite as a number, a date or a truth value.
_NOT_TEXT = re.compile(
    r"['\" ]*(?:[=+\-@＝＋－＠]|(?:true|false)$|(?:[^\w']*|[a-z]{3,9}\W+)\d[^?？]*$)", re.IGNORECASE
)
_ESCAPE = re.compile(r"\\u(?!d[89a-f])([0-9a-f]{4})")
_NEEDS_ESCAPE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe]"
    r"|[^\S ]|^ | (?= |$)"  # reading a cell closes up its spaces
    r"|[;,|](?=[ \"]*(?:[=+\-@]|$))"  # as a separator, it would open a formula or a quote
    r"|\\(?=u[0-9a-f]{4})"
)


def labels_csv(disagreements: Sequence[Disagreement], run: Path) -> bytes:
    """Each `answer` is the deck's where it knows one, and else the second judge's."""
    header = [STEP_COLUMN, "secret", "question", "answer", "run_said", "second_said", "deck_says"]
    header += ["games_touched", *TablePlace._fields, RUN_COLUMN, IDS_COLUMN]
    text, folder = io.StringIO(), to_cell(str(run))
    writer = csv.writer(text)
    writer.writerow(header)
    for each in disagreements:
        asked = (STEP_WORDS[each.step], to_cell(each.secret), to_cell(each.question))
        said = (
            each.known or each.second,
            to_cell(" or ".join(each.first)),
            each.second,
            each.known,
        )
        table = map(to_cell, (each.game, each.deck, each.language))
        ids, *more_ids = _id_cells(each.games)
        writer.writerow([*asked, *said, each.touched, *table, folder, ids])
        writer.writerows([*[""] * (len(header) - 1), cell] for cell in more_ids)
    return text.getvalue().encode("utf-8-sig", "replace")  # Excel needs the mark


def to_cell(text: str) -> str:
    text = _NEEDS_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
    return f"'{text}" if _NOT_TEXT.match(text) else text


def from_cell(cell: str) -> str:
    """Undoes `to_cell`, whether a spreadsheet kept its apostrophe or not."""
    text = cell.removeprefix("'") if _NOT_TEXT.match(cell) else cell
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)


def _id_cells(ids: Sequence[str]) -> list[str]:
    size = max(1, _MOST_IN_A_CELL // (max(map(len, ids)) + 1))
    return [to_cell(" ".join(ids[start : start + size])) for start in range(0, len(ids), size)]
