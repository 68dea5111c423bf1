"""From folders to results, and to the files that show them."""

from collections.abc import Sequence
from pathlib import Path

from bench.files import write_whole
from bench.report.exports import export
from bench.report.page import render_page
from bench.runs.folder import REPORT_FILE, RESULTS_FILE, Folder
from bench.runs.pooling import load_run
from bench.scoring.results import Results, score


def publish(folders: Sequence[Path], page: Path | None = None) -> Results:
    """Write the page, by default into the first folder. A lone run's results.json goes with it."""
    run, first = load_run(folders), Folder(folders[0]).path
    results = score(run)
    if len(run.folders) == 1 and not page:
        write_whole(first / RESULTS_FILE, export(results, "json"))
    write_whole(page or first / REPORT_FILE, render_page(run, results))
    return results
