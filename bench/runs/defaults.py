"""The suite and the folder of a run that names neither."""

from contextlib import suppress
from pathlib import Path

from bench.errors import UserError
from bench.runs.folder import Folder
from bench.runs.options import Options
from bench.runs.resolving import resolve
from bench.runs.schedule import Schedule
from bench.runs.setup import Setup
from bench.runs.suites import BY_SIZE, load_suite, suite_for_this_machine

_RUNS = Path("runs")


def default_folder(setup: Setup) -> Path:
    return _RUNS / f"{Path(setup.manifest.suite.name).name}-{setup.manifest.short_hash}"


def default_suite(flags: Options) -> tuple[str, str]:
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
            setup = resolve(load_suite(name), flags)
            if (folder := Folder(default_folder(setup))).is_run and _goes_on(name, fitting, setup):
                return name, reason if name == fitting else f"{folder.path} holds a run of it"
    return fitting, reason


def _goes_on(name: str, fitting: str, setup: Setup) -> bool:
    if BY_SIZE.index(name) < BY_SIZE.index(fitting):  # picked on a busy day, but not for ever
        return bool(Schedule(setup, Folder(default_folder(setup)).played()).total)
    return BY_SIZE.index(name) <= BY_SIZE.index(suite_for_this_machine(idle=True)[0])
