"""The commands that follow an audit of a run, ready to paste into a shell."""

import itertools
import os
import re
import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.errors import UserError
from bench.games.catalogue import GAMES
from bench.inference.finding import split_label
from bench.inference.models.addresses import is_incomplete, shown
from bench.report.disagreements import NextSteps
from bench.runs.manifest import Manifest
from bench.runs.options import as_name
from bench.runs.repeating import check_address


@dataclass(frozen=True)
class Typed:
    """What the user gave to `audit`."""

    run: Path
    judges: Mapping[str, str]  # by label
    games: Mapping[str, str]  # by the game's own name
    flags: Sequence[str]  # any of --engine, --cache and --no-cache, with their values


def next_steps(typed: Typed, manifest: Manifest, labels: Path | None) -> NextSteps:
    names = list(typed.games or manifest.suite.games)
    unnamed = [name for name in names if name not in GAMES and name not in typed.games]
    games = {name: f"PATH/TO/{_slug(name)}.py" if name in unnamed else name for name in names}
    replay = [
        *("run", str(as_name(typed.run))),
        *_each("--game", (games | dict(typed.games)).values() if typed.games or unnamed else ()),
        *_each("--judge", [*_as_new_judges(typed.judges, manifest.models)]),
        *typed.flags,
        *("--out", str(_new_folder(typed))),
    ]
    feed_back = [
        *("audit", "--labels", str(labels)),
        *_each("--game", [given for name, given in typed.games.items() if name not in GAMES]),
        *_each("--judge", [*map(shown, typed.judges.values())]),
        *typed.flags,
    ]
    notes = [f"In place of {games[name]}, name that game's file." for name in unnamed]
    if any(is_incomplete(shown(name)) for name in typed.judges.values()):
        notes.append("Put back the part of a URL that starts with ~. It may be a key.")
    players = dict.fromkeys(label for name in names for label in manifest.suite.games[name].models)
    for player in filter(None, map(manifest.models.get, players)):
        try:
            check_address(player)
        except UserError as error:
            notes.append(str(error))
    return NextSteps(
        str(labels) if labels else None,
        _command(feed_back) if labels else None,
        _command(replay),
        notes,
    )


def _as_new_judges(judges: Mapping[str, str], taken: Collection[str]) -> Iterator[str]:
    """Under a label that the run has, a judge would only say where that model is now."""
    used = {*taken, *judges}
    for label, name in judges.items():
        if label in taken:
            given, rest = split_label(name)
            new = next(each for each in _numbered(_slug(label)) if each not in used)
            used.add(new)
            name = f"{new}={rest if given == label else name}"
        yield shown(name)


def _new_folder(typed: Typed) -> Path:
    """Beside the run, if that can be written."""
    run = typed.run.resolve() if typed.run.name in ("", "..") else typed.run
    parent = run.parent if os.access(run.parent, os.W_OK) else Path("runs")
    names = _numbered(f"{run.name[:100]}-{_slug('-'.join(typed.judges))}")
    return next(parent / name for name in names if not os.path.lexists(parent / name))


def _numbered(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name}-{number}" for number in itertools.count(2))


def _slug(name: str) -> str:
    return re.sub(r"[^\w.]+", "-", name).strip("-.")[-40:] or "judge"


def _each(flag: str, values: Collection[str]) -> list[str]:
    return [word for value in values for word in (flag, value)]


def _command(words: Sequence[str]) -> str:
    return shlex.join(["python", "-m", "bench", *words])
