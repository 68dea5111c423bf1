"""`bench.run` and `bench.compare`: those commands from Python."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bench.report.exports import as_dict
from bench.runs import comparing
from bench.runs.options import CompareOptions, Options, as_name
from bench.runs.run import dry_run, run_suite


def run(suite: str | Path | None = None, **flags: Any) -> dict[str, Any]:
    """Play a suite, and return the content of its results.json, with its `folder`.

    The keywords are the command's flags. Raises `UserError` if something has to be changed, and
    `Failure` if games are left that another call may play. A dry run returns its `plan`.
    """
    options = Options.from_flags(flags)
    if options.dry_run:
        return {"plan": dry_run(suite, options)}
    finished = run_suite(suite, options)
    if finished.problem:
        raise finished.problem
    return as_dict(finished.results) | {"folder": str(finished.folder)}


def compare(
    base: str | Path, *candidates: str | Path | Sequence[str | Path], **flags: Any
) -> dict[str, Any]:
    """Play candidates against a base until it is decided, and return the command's JSON.

    The keywords and errors are as for `run`. With `require`, `met` says whether a candidate met it.
    """
    options = CompareOptions.from_flags(flags)
    lists = ([each] if isinstance(each, str | Path) else each for each in candidates)
    first, *others = (str(as_name(name)) for each in ([base], *lists) for name in each)
    if options.dry_run:
        return {"plan": comparing.dry_run(first, others, options)}
    finished = comparing.compare(first, others, options)
    if finished.problem:
        raise finished.problem
    return comparing.answer_of(finished, options)
