"""A run's results as JSON, CSV and Markdown."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal

from bench.files import as_json, plain
from bench.records import FORMAT
from bench.report import results as sheets
from bench.report.findings import finding, headline
from bench.report.layout import one_line
from bench.report.sheet import Line, Sheet, line_of
from bench.report.words import NO_GAMES
from bench.scoring.breakdowns import ALL
from bench.scoring.leaderboard import Leaderboard, Row
from bench.scoring.overall import Overall
from bench.scoring.results import Results

_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$!#@]|(?<=:)/|(?<=www)\.")
_FORMULA_STARTS = ("=", "+", "-", "@")


def export(
    results: Results, format: Literal["json", "csv", "markdown"], by: Sequence[str] = ()
) -> str:
    """It ends with a newline. CSV is one table: the leaderboards, or with `by` the breakdowns, or
    where there is a base the differences from it.
    """
    if format == "json":
        return as_json(as_dict(results.broken_down(by)))
    if format == "csv" and by:
        return _csv(sheets.breakdowns(results, by))
    if format == "csv":
        leads = results.overall.base
        return _csv(_leads(results) if leads else map(sheets.leaderboard, results.tables))
    parts = [answer_in_markdown(results)] if results.games else []
    parts += map(_markdown, sheets.all_sheets(results, by))
    parts += sheets.judging_notes(results) if results.games else [NO_GAMES]
    return "\n\n".join(parts) + "\n"


def answer_in_markdown(results: Results) -> str:
    games = "\n".join(f"- {as_markdown(line)}" for line in sheets.game_findings(results))
    table = _markdown(sheet) if (sheet := sheets.summary(results)).lines else ""
    return "\n\n".join(filter(None, (f"**{as_markdown(headline(results))}**", games, table)))


def comparison_as_dict(results: Results) -> dict[str, Any]:
    return plain(line_of(results.comparison, answer=headline(results)))


def as_dict(results: Results) -> dict[str, Any]:
    """The content of results.json."""
    content = line_of(results, tables=[_table(table) for table in results.tables])
    content |= {part: [*map(_keyed, content[part])] for part in ("averages", "gains", "breakdowns")}
    content["overall"] = _overall(results.overall)
    content["comparison"] = results.comparison and comparison_as_dict(results)
    del content["selected"]
    return plain({"format": FORMAT, **content})


def _keyed(record: Any, **more: Any) -> dict[str, Any]:
    fields = line_of(record, **more)
    del fields["rules"]
    return {**fields.pop("key").columns, **fields}


def _overall(found: Overall) -> Line:
    games = {name: _overall(each) for name, each in found.games.items()}
    return line_of(found, differences=_differences(found), games=games, finding=finding(found))


def _differences(table: Leaderboard | Overall) -> list[Line]:
    return [line_of(each, clear=each.clear) for each in table.differences]


def _leads(results: Results) -> Iterator[Sheet]:
    """Overall, in each game and at each table. A * stands for all."""
    overall, parts = results.overall, ("game", "deck", "strategy", "language", "moves")
    everything = dict.fromkeys(parts, ALL)
    tables: list[tuple[Leaderboard | Overall, Line]] = [(overall, everything)]
    tables += [(each, everything | {"game": name}) for name, each in overall.games.items()]
    tables += [(table, table.key.columns) for table in results.tables]
    for table, about in tables:
        sheet = sheets.differences(table)
        columns = [replace(c, key="difference") if c.key == "gap" else c for c in sheet.columns]
        yield replace(sheet, columns=columns, about=about)


def _table(table: Leaderboard) -> Line:
    rows = [_row(row, table.rules.duels) for row in table.rows]
    differences = _differences(table)
    counts = {n: sum(getattr(p, n) for p in table.progress.values()) for n in ("played", "planned")}
    return _keyed(table, rows=rows, deals=len(table.deals), differences=differences, **counts)


def _row(row: Row, duels: bool) -> Line:
    fields = line_of(row, **(line_of(row.paper) if row.paper else {}))
    del fields["paper"]
    if not row.figures:
        del fields["figures"]
    if not duels:
        del fields["rating"]
    return fields


def _csv(tables: Iterable[Sheet]) -> str:
    rows = [dict(_cells(sheet, line)) for sheet in tables for line in sheet.lines]
    text = io.StringIO()
    header = list(dict.fromkeys(name for row in rows for name in row))
    writer = csv.DictWriter(text, header or ["model"], lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _cells(sheet: Sheet, line: Line) -> Iterator[tuple[str, object]]:
    values = {**sheet.about, **{column.key: line.get(column.key) for column in sheet.columns}}
    for name, value in values.items():
        if name.endswith("interval") and not name.startswith("figure_"):
            yield from zip((f"{name}_low", f"{name}_high"), value or (None, None), strict=True)
        elif name == "rank":  # a spreadsheet would read "1-2" as a date
            ends = value.split("-") if value else [None]
            yield from (("rank_best", ends[0]), ("rank_worst", ends[-1]))
        elif isinstance(value, str):
            text = one_line(value)
            yield name, "'" + text if text.lstrip().startswith(_FORMULA_STARTS) else text
        else:
            yield name, value


def _markdown(sheet: Sheet) -> str:
    columns = sheet.filled
    rows = [
        [as_markdown(column.title) for column in columns],
        [":--" if column.label or column.prose else "--:" for column in columns],
        *([as_markdown(column.text(line)) for column in columns] for line in sheet.lines),
    ]
    table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    notes = map(as_markdown, (*sheet.cautions, *sheet.notes))
    title = sheet.title and f"### {as_markdown(sheet.title)}"
    return "\n\n".join(filter(None, [title, as_markdown(sheet.finding), table, *notes]))


def as_markdown(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(text))
