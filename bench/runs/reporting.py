"""From folders to results, and to the files that show them."""

import errno
from collections.abc import Sequence
from pathlib import Path

from bench.errors import UserError
from bench.files import write_atomically
from bench.report.exports import export
from bench.report.page import render_page
from bench.runs.folder import REPORT_FILE, RESULTS_FILE, Folder
from bench.runs.pooling import load_run
from bench.scoring.results import Results, score
from bench.terminal import tell


def write_report(folders: Sequence[Path], page: Path | None = None) -> Results:
    """Write the page, by default into the first folder. A lone run's results.json goes with it."""
    run, first = load_run(folders), Folder(folders[0]).path
    results = score(run)
    try:
        if len(run.folders) == 1 and not page:
            write_atomically(first / RESULTS_FILE, export(results, "json"))
        write_atomically(page or first / REPORT_FILE, render_page(run, results))
    except OSError as error:
        if page:
            raise UserError(f"Cannot write {page}: {error.strerror}.") from None
        if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS):
            raise
        tell(f"{first} is read-only, so its page stays as it is. --out FILE writes one elsewhere.")
    return results
