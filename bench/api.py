"""`bench.run`: the `run` command from Python."""

from pathlib import Path
from typing import Any

from bench.report.exports import as_dict
from bench.runs.options import Options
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
