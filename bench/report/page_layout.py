"""What the page says of a run at its top, and what it adds to a sheet or leaves out."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from bench.records import BASELINE
from bench.report import results as sheets
from bench.report.sample import Sample
from bench.report.sheet import Column, Line, Sheet, counted
from bench.scoring.comparison import Comparison
from bench.scoring.leaderboard import Leaderboard
from bench.scoring.results import Results

_LONGEST_LIST = 70  # characters; past this, names give way to their number
_SHORTLIST = 8
_MAIN_FIGURES = ("score", "gap", "success", "accuracy", "agreement", "lost")
_JARGON = ("rating", "paper_score", "E", "F", "K", "kappa", "p")
_OPEN_RANK = "A rank such as 1-2 means that the games cannot settle the order."


def models_of(results: Results) -> list[str]:
    """With those that have yet to finish a game. Baselines come last."""
    scored = [row.model for table in results.tables for row in table.rows]
    planned = [model for table in results.tables for model in table.progress]
    return sorted(dict.fromkeys(scored + planned), key=lambda model: model.startswith(BASELINE))


def title(results: Results) -> str:
    """Who was compared, and at what. Names are in no order of merit."""
    found, base = results.comparison, results.overall.base
    players = sorted(m for m in models_of(results) if m != base and not m.startswith(BASELINE))
    if found:
        who = f"{_listed([c.model for c in found.candidates], 'candidate')} against {found.base}"
    elif base:
        who = f"{_listed(players, 'model')} against {base}"
    else:
        who = _listed(players, "model") or "Baselines"
    games = _listed([game.title for game in results.overall.games.values()], "game")
    return f"{who} at {games}" if games else results.name


def played(held: Sample) -> str:
    """Baselines are not models, so their games are counted apart."""
    games: dict[str, Counter[str]] = {"model": Counter(), "baseline": Counter()}
    for (_, model, _), count in held.counts.items():
        games["baseline" if model.startswith(BASELINE) else "model"][model] += count
    return ", and ".join(
        f"{counted(by.total(), 'game')} by {counted(len(by), noun)}"
        for noun, by in games.items()
        if by
    )


def shortlist(sheet: Sheet, found: Comparison) -> Sheet:
    """The best candidate and those with the largest leads, in the sheet's order."""

    def merit(line: Line) -> tuple[bool, bool, float]:
        return line["model"] == found.best, line["gap"] is not None, line["gap"] or 0

    if len(sheet.lines) <= _SHORTLIST + 2:
        return sheet
    kept = {line["model"] for line in sorted(sheet.lines, key=merit, reverse=True)[:_SHORTLIST]}
    return replace(sheet, lines=[line for line in sheet.lines if line["model"] in kept])


def head_to_head(table: Leaderboard) -> Sheet:
    """Where each model meets only a base, one column says it all."""
    sheet = sheets.head_to_head(table)
    own = next((line for line in sheet.lines if line["model"] == table.base), None)
    if not own:
        return sheet
    columns = {column.key: column for column in sheet.columns}
    against = replace(columns[f"v{own['number']}"], title="Against the base")
    lines = [line for line in sheet.lines if line is not own]
    return replace(sheet, columns=[columns["model"], against], lines=lines)


def main_figure(columns: Sequence[Column]) -> Column | None:
    """The one that stands beside the name on a narrow screen."""
    return next((column for column in columns if column.key in _MAIN_FIGURES), None)


def notes(sheet: Sheet) -> list[str]:
    is_open = any("-" in (line.get("rank") or "") for line in sheet.lines)
    return [*sheet.notes, _OPEN_RANK] if is_open else [*sheet.notes]


def explanation(sheet: Sheet, column: Column) -> str:
    """The sheet's own note on a heading that a newcomer would not know, if it has one."""
    if column.key not in _JARGON:
        return ""
    named = re.compile(rf"\b{re.escape(column.title)}\b", re.IGNORECASE)
    return next((note for note in sheet.notes if named.search(note)), "")


def _listed(names: Sequence[str], noun: str) -> str:
    text = " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))
    return text if len(text) <= _LONGEST_LIST or len(names) == 1 else counted(len(names), noun)
