"""A sheet in the terminal. What is too wide is wrapped or laid out in parts, and never cut."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from rich.cells import cell_len
from rich.text import Text

from bench import terminal
from bench.report.sheet import Column, Sheet, is_baseline

_PROSE_WIDTH = 26


@dataclass(frozen=True, slots=True)
class _Strip:
    """One column, as lines of text."""

    column: Column
    title: list[str]
    cells: list[list[str]]
    width: int

    def pad(self, text: str) -> str:
        room = " " * (self.width - cell_len(text))
        return text + room if self.column.label or self.column.prose else room + text


def print_sheet(sheet: Sheet) -> None:
    if sheet.title:
        print_line(sheet.title, "bold")
    if sheet.finding:
        print_paragraph(sheet.finding)
    strips = _strips(sheet)
    rule = "-" if terminal.out.options.ascii_only else "─"
    # Columns close up only if that saves a part, or brings the widest part within the terminal.
    gap = min((2, 1), key=lambda gap: _awkwardness(_parts(strips, gap), gap))
    for number, part in enumerate(_parts(strips, gap)):
        if number:
            print_line("")
        height = max(len(strip.title) for strip in part)
        _print_row(part, gap, [[""] * (height - len(s.title)) + s.title for s in part], "")
        _print_row(part, gap, [[rule * strip.width] for strip in part], "dim")
        for index, line in enumerate(sheet.lines):
            _print_row(
                part, gap, [s.cells[index] for s in part], "dim" if is_baseline(line) else ""
            )
    for caution in sheet.cautions:
        print_paragraph(caution, "yellow")
    for note in sheet.notes:
        print_paragraph(note, "dim")
    print_line("")


def print_rows(titles: Sequence[str], rows: Sequence[Sequence[str | int]]) -> None:
    """A plain table, if it has rows. The first column names them."""
    columns = [
        Column(title, title, label=not place, prose=isinstance(cell, str))
        for place, (title, cell) in enumerate(zip(titles, rows[0] if rows else (), strict=False))
    ]
    lines = [{t: cell for t, cell in zip(titles, row, strict=True) if cell != ""} for row in rows]
    if rows:
        print_sheet(Sheet("", columns, lines))


def fits(sheet: Sheet) -> bool:
    return not _too_wide(_strips(sheet), gap=1)


def print_line(text: str, style: str = "") -> None:
    terminal.out.print(Text(one_line(text), style), soft_wrap=True)


def print_paragraph(text: str, style: str = "", indent: str = "", hang: str = "") -> None:
    """Wrapped between words only, so that names and ids can be copied."""
    for number, line in enumerate(_wrap(text, min(terminal.out.width, 100) - len(indent))):
        print_line(((hang or indent) if number == 0 else indent) + line, style)


def one_line(text: str) -> str:
    """Foreign text could otherwise pass for a line of ours."""
    return terminal.printable(" ".join(text.replace("\t", " ").splitlines()))


def _wrap(text: str, width: int) -> list[str]:
    """By cells, of which a Chinese character takes two."""
    lines = [""]
    for word in text.split():
        if lines[-1] and cell_len(lines[-1]) + 1 + cell_len(word) > max(width, 20):
            lines.append("")
        lines[-1] += f" {word}" if lines[-1] else word
    return lines


def _strips(sheet: Sheet) -> list[_Strip]:
    """Prose is wrapped to the widest measure at which the whole sheet fits."""
    for measure in (80, 60, 44, 34):
        strips = [_strip(sheet, column, measure) for column in sheet.filled]
        if not (_too_wide(strips, gap=2) and any(column.prose for column in sheet.columns)):
            return strips
    return [_strip(sheet, column, _PROSE_WIDTH) for column in sheet.filled]


def _strip(sheet: Sheet, column: Column, measure: int) -> _Strip:
    texts = [terminal.encodable(one_line(column.text(line))) for line in sheet.lines]
    cells = [_wrap(text, measure) if column.prose else [text] for text in texts]
    width = max(cell_len(text) for cell in cells for text in cell)
    words = terminal.encodable(one_line(column.title))
    width = max(width, len(words) // 2 - 40)  # so that few are tried
    while len(title := textwrap.wrap(words, max(width, 3), break_long_words=False)) > 2:
        width += 1
    return _Strip(column, title, cells, max(width, *map(cell_len, title), 0))


def _parts(strips: Sequence[_Strip], gap: int) -> list[list[_Strip]]:
    """As few parts as fit the terminal, each with the labels. An interval stays by its value."""
    labels = [strip for strip in strips if strip.column.label]
    groups: list[list[_Strip]] = []
    for strip in strips:
        if groups and strip.column.key.endswith("interval"):
            groups[-1].append(strip)
        elif not strip.column.label:
            groups.append([strip])
    parts: list[list[_Strip]] = [[]]
    for group in groups:
        if parts[-1] and _too_wide(labels + parts[-1] + group, gap):
            parts.append([])
        parts[-1] += group
    return [[s for s in strips if s.column.label or s in part] for part in parts if strips]


def _too_wide(strips: Sequence[_Strip], gap: int) -> bool:
    return sum(strip.width + gap for strip in strips) - gap > terminal.out.width


def _awkwardness(parts: Sequence[Sequence[_Strip]], gap: int) -> int:
    return len(parts) + sum(_too_wide(part, gap) for part in parts)


def _print_row(
    strips: Sequence[_Strip], gap: int, cells: Sequence[Sequence[str]], style: str
) -> None:
    for texts in zip_longest(*cells, fillvalue=""):
        padded = (strip.pad(text) for strip, text in zip(strips, texts, strict=True))
        print_line((" " * gap).join(padded).rstrip(), style)
