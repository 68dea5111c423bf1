"""A table described once, for the terminal, Markdown, CSV and HTML to lay out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from bench.records import BASELINE
from bench.scoring.intervals import Interval

MISSING = "-"

Line = Mapping[str, Any]  # raw values, by column key


@dataclass(frozen=True, slots=True)
class Column:
    key: str
    title: str
    show: Callable[[Any], str] = str
    label: bool = False  # it names the line, so it is repeated if the sheet is laid out in parts
    prose: bool = False  # it may be wrapped
    drawn: str = ""  # for an interval that the page draws: the key of the value that it is about
    shade: Callable[[Any], float] | None = None  # from -1 (bad) to 1 (good), for the page

    def text(self, line: Line) -> str:
        value = line.get(self.key)
        return MISSING if value is None else self.show(value)


@dataclass(frozen=True, slots=True)
class Sheet:
    title: str
    columns: Sequence[Column]
    lines: Sequence[Line]
    notes: Sequence[str] = ()
    about: Line = field(default_factory=dict)  # true of every line; columns of their own in CSV
    cautions: Sequence[str] = ()  # notes that limit what may be concluded
    finding: str = ""  # what it shows, in a sentence

    @property
    def filled(self) -> list[Column]:
        """The columns that hold anything."""
        return [c for c in self.columns if any(line.get(c.key) is not None for line in self.lines)]


def is_baseline(line: Line) -> bool:
    return str(line.get("model")).startswith(BASELINE)


def line_of(record: Any, **more: Any) -> dict[str, Any]:
    """The fields of a dataclass, as they are."""
    return {name: getattr(record, name) for name in record.__dataclass_fields__} | more


whole = "{:,.0f}".format
tenths = "{:.1f}".format
hundredths = "{:z.2f}".format
thousandths = "{:.3f}".format
signed = "{:+z.3f}".format


def percent(share: float) -> str:
    """Never 0% for something that happened, nor 100% for something that did not always."""
    return "<1%" if 0 < share <= 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def span(interval: Interval) -> str:
    return f"{interval[0]:.3f}-{interval[1]:.3f}"


def signed_span(interval: Interval) -> str:
    """An end that is just past 0 is not rounded onto it."""
    low, high = (signed(end) if round(end, 3) or not end else f"{end:+.0e}" for end in interval)
    return f"{low} to {high}"


def percent_span(interval: Interval) -> str:
    return f"{100 * interval[0]:.0f}-{interval[1]:.0%}"


def tenths_span(interval: Interval) -> str:
    return f"{interval[0]:.1f}-{interval[1]:.1f}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
