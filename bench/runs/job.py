"""From a command's options to what it plays, and where."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench.cache import choose_cache
from bench.runs.defaults import default_folder, default_suite
from bench.runs.folder import Folder
from bench.runs.options import Options, as_name
from bench.runs.repeating import repeated
from bench.runs.resolving import resolve
from bench.runs.setup import Setup
from bench.runs.suites import Suite, load_suite, refuse_namesakes, shipped_suites
from bench.terminal import tell


@dataclass(frozen=True)
class Job:
    options: Options  # with the top of the suite
    folder: Folder
    cache: Path | None
    original: Folder | None  # the run that is being repeated


def prepare(
    suite: str | Path | None,
    flags: Options,
    load: Callable[[str], Suite] = load_suite,
    tag: str = "",
) -> tuple[Job, Setup]:
    """`tag` ends the name of the default folder."""
    refuse_namesakes(flags, Path())
    cache = choose_cache(flags.cache, flags.no_cache)
    name, original = os.path.expanduser(str(as_name(suite or ""))), None  # noqa: PTH111
    if name and name not in shipped_suites() and (name.endswith(".json") or Path(name).is_dir()):
        original = Folder(Path(name))
        setup = repeated(original, flags)
    else:
        if not name:
            name, reason = default_suite(flags, load, tag)
            tell(f"Using the {name} suite, since {reason}.")
        loaded = load(name)
        setup, flags = resolve(loaded, flags), Options(**loaded.top.given | flags.given)
    folder = Path(flags.out).expanduser() if flags.out else default_folder(setup, tag)
    return Job(flags, Folder(folder), cache, original), setup
