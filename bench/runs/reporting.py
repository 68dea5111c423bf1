"""From folders to results, and to the files that show them."""

import errno
from collections.abc import Collection, Sequence
from pathlib import Path

from bench.errors import UserError
from bench.files import write_atomically
from bench.records import Run
from bench.report.exports import export
from bench.report.page import render_page
from bench.runs.folder import REPORT_FILE, RESULTS_FILE, Folder
from bench.runs.pooling import load_run
from bench.scoring.narrowing import as_compared, narrowed, players_of
from bench.scoring.results import Results, score
from bench.terminal import tell


def write_report(
    folders: Sequence[Path],
    page: Path | None = None,
    models: Collection[str] = (),
    base: str | None = None,
) -> Results:
    """Write the page, by default into the first folder. A lone run's results.json goes with it.

    `models` and `base` narrow what is returned, and a `page`, but never a folder's own files.
    """
    stored, first = load_run(folders), Folder(folders[0]).path
    whole = as_compared(stored, stored.comparison) if stored.comparison else stored
    is_narrowed = base or (models and (whole.base or set(models) != set(players_of(stored))))
    run = narrowed(stored, models, base) if is_narrowed else whole
    if run.comparison and (others := set(players_of(stored)) - run.comparison.rounds.keys()):
        tell(
            f"{first} also holds games of {', '.join(sorted(others))}. `report --model` shows them."
        )
    results = score(run)
    try:
        if page:
            write_atomically(page, render_page(run, results))
        else:
            _write_into(first, whole, score(whole) if is_narrowed else results)
    except OSError as error:
        if page:
            raise UserError(f"Cannot write {page}: {error.strerror}.") from None
        if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS):
            raise
        tell(f"{first} is read-only, so its page stays as it is. --out FILE writes one elsewhere.")
    return results


def _write_into(folder: Path, run: Run, results: Results) -> None:
    if len(run.folders) == 1:
        write_atomically(folder / RESULTS_FILE, export(results, "json"))
    write_atomically(folder / REPORT_FILE, render_page(run, results))
