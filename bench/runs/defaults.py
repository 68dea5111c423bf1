"""The suite and the folder of a run that names neither."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from bench.errors import UserError
from bench.runs.folder import Folder
from bench.runs.options import Options
from bench.runs.resolving import resolve
from bench.runs.schedule import Schedule
from bench.runs.setup import Setup
from bench.runs.suites import BY_SIZE, Suite, load_suite, suite_for_this_machine

_RUNS = Path("runs")


def default_folder(setup: Setup, tag: str = "") -> Path:
    return _RUNS / f"{Path(setup.manifest.suite.name).name}-{setup.manifest.short_hash}{tag}"


def default_suite(
    flags: Options, load: Callable[[str], Suite] = load_suite, tag: str = ""
) -> tuple[str, str]:
    """A shipped suite, and the reason for it. A run that has begun outweighs what is free now."""
    fitting, reason = suite_for_this_machine()
    if flags.out:
        out = Path(flags.out).expanduser()
        begun = Folder(out).manifest().suite.name if Folder(out).is_run else fitting
        is_other = begun in BY_SIZE and begun != fitting
        return (begun, f"{out} holds a run of it") if is_other else (fitting, reason)
    for name in reversed(BY_SIZE):
        if not any(_RUNS.glob(f"{name}-*")):
            continue
        with suppress(UserError):  # the flags may not go with this suite
            setup = resolve(load(name), flags)
            folder = Folder(default_folder(setup, tag))
            if folder.is_run and _goes_on(name, fitting, setup, folder):
                return name, reason if name == fitting else f"{folder.path} holds a run of it"
    return fitting, reason


def _goes_on(name: str, fitting: str, setup: Setup, folder: Folder) -> bool:
    if BY_SIZE.index(name) < BY_SIZE.index(fitting):  # picked on a busy day, but not for ever
        compared = folder.manifest().comparison
        return not compared.finished if compared else bool(Schedule(setup, folder.played()).total)
    return BY_SIZE.index(name) <= BY_SIZE.index(suite_for_this_machine(idle=True)[0])
