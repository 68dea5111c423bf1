"""Where shipped data lies, and how a file becomes a value."""

import csv
import hashlib
import io
import json
import os
import re
import tomllib
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from pydantic import BaseModel, ConfigDict, ValidationError

from bench.errors import UserError

_PACKAGE = Path(__file__).parent
# A wheel carries the data inside the package; a clone has it beside the package.
SHIPPED = _PACKAGE if (_PACKAGE / "characters").is_dir() else _PACKAGE.parent

MAX_TEXT_BYTES = 20_000_000
_END = "\ufffe"  # a last row, which only a quote that is left open can swallow
_SPREADSHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers")
_DOCUMENTS = (".docx", ".doc", ".odt", ".pages", ".rtf", ".pdf")


class Strict(BaseModel):
    """The shape of a file that users write, in which a misspelt key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


Shape = TypeVar("Shape", bound=BaseModel)


def is_inside(path: Path, folder: Path) -> bool:
    """Whether `path` stays in `folder` once its links are followed, and is no pipe or device."""
    if "\0" in str(path):
        return False
    real = Path(os.path.realpath(path))
    ordinary = real.is_file() or real.is_dir() or not real.exists()
    return ordinary and real.is_relative_to(os.path.realpath(folder))


def is_toml(name: str) -> bool:
    return name.lower().endswith(".toml")


def read_text(path: Path, keys: bool = False) -> str:
    if path.suffix.lower() in _SPREADSHEETS:
        raise UserError(f"{path} is a spreadsheet: export it as CSV.")
    if path.suffix.lower() in _DOCUMENTS:
        raise UserError(f"{path} is a formatted document: export it as plain text.")
    real = Path(os.path.realpath(str(path).replace("\0", "")))
    if real.name.split(".")[:2] == ["", "env"] and not keys:
        raise UserError(f"{path} is a file of keys, so it is never played or stored.")
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise UserError(f"{path} is larger than the limit of {MAX_TEXT_BYTES // 10**6} MB.")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.")
    return text


def read_rows(path: Path) -> str:
    """A list or a table, without the Markdown fence that it has if it was pasted from a chat."""
    return re.sub(r"(?m)^```\w*\s*?$", "", read_text(path))


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{path} is not valid TOML: {error}.") from None


def validate(shape: type[Shape], data: object, where: object) -> Shape:
    """Check `data` against `shape`; a mistake is reported with `where` and the key."""
    try:
        return shape.model_validate(data)
    except ValidationError as error:
        first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        key = ".".join(str(part + 1 if isinstance(part, int) else part) for part in first["loc"])
        if first["type"] == "extra_forbidden":
            raise UserError(f"{where}: unknown key {key!r}. Check its spelling.") from None
        problem = first["msg"].removeprefix("Value error, ").rstrip(".")
        raise UserError(f"{where}: {f'{key}: ' if key else ''}{problem}.") from None


def read_csv(
    path: Path, columns: Collection[str], synonyms: Mapping[str, Sequence[str]] = {}
) -> list[tuple[int, dict[str, str]]]:
    """Read (line number, row) pairs from a table that has `columns`, or `synonyms` of them.

    The header is the first row that has them all, in any case and with any usual separator.
    Keys come back in lower case, cells trimmed, and empty cells and rows left out.
    """
    text = f"{read_rows(path)}\n{_END}"
    try:
        tables = [_table(text, separator, columns, synonyms) for separator in ",;\t|"]
    except csv.Error as error:
        raise UserError(f"{path} is not valid CSV: {error}.") from None
    table = max(tables, key=lambda rows: len(rows[0][1]) if rows else 0)
    if not table:
        raise UserError(f"{path} needs a header row with: {', '.join(columns)}.")
    if table.pop()[1] != [_END]:
        raise UserError(f"{path}: a quote after line {table[-1][0] if table else 1} is not closed.")
    written = [cell.casefold() for cell in table[0][1]]
    header = _renamed(written, synonyms)
    if twice := {name for name in header if name and header.count(name) > 1}:
        raise UserError(f"{path} has two columns named {min(twice)!r}. Rename one.")
    rows = []
    for line, cells in table[1:]:
        if any(cells[len(header) :]):
            raise UserError(f"{path}, line {line}: more cells than the header has. Quote the text.")
        row = {name: cell for name, cell in zip(header, cells, strict=False) if name and cell}
        if row and [cell.casefold() for cell in cells] != written:
            rows.append((line, row))
    return rows


def _table(
    text: str, separator: str, columns: Collection[str], synonyms: Mapping[str, Sequence[str]]
) -> list[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    rows = [(reader.line_num, [" ".join(cell.split()) for cell in cells]) for cells in reader]
    rows = [(line, cells) for line, cells in rows if "".join(cells).strip(":-")]  # Markdown's rule
    headers = [[cell.casefold() for cell in cells] for _, cells in rows]
    for start, header in enumerate(headers):
        renamed = set(_renamed(header, synonyms))
        # One synonym by itself may be a title, or a row of a table that has no header.
        is_first = not start and max(headers[:2], key=lambda row: sum(map(bool, row))) is header
        is_sure = is_first or len(renamed & synonyms.keys()) > 1
        if set(columns) <= (renamed if is_sure else set(header)):
            # A title is narrower than its table, so a row under one as wide is data.
            above = headers[start - 1] if start and rows[start - 1][0] + 1 == rows[start][0] else []
            is_data = sum(map(bool, above)) >= max(2, sum(map(bool, header)))
            return [] if is_data and len(renamed & {*columns, *synonyms}) < 2 else rows[start:]
    return []


def _renamed(header: list[str], synonyms: Mapping[str, Sequence[str]]) -> list[str]:
    found = {
        next((each for each in (column, *others) if each in header), column): column
        for column, others in synonyms.items()
    }
    return [found.get(cell, cell) for cell in header]


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace a file so that a crash or a full disk leaves the old one as it was."""
    partial = path.with_name(path.name + ".partial")
    try:
        partial.unlink(missing_ok=True)  # it could be a link
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def digest(content: object) -> str:
    return hashlib.sha256(msgspec.json.encode(content, order="deterministic")).hexdigest()


def plain(content: Mapping[str, Any]) -> dict[str, Any]:
    """With dataclasses and tuples as the dicts and lists that reading its JSON would give."""
    return msgspec.json.decode(msgspec.json.encode(content), type=dict[str, Any])


def as_json(content: Mapping[str, Any]) -> str:
    # In ASCII, so that it holds nothing for a terminal to obey.
    return json.dumps(content, indent=2, allow_nan=False) + "\n"
