"""A run's results in the terminal."""

from collections.abc import Sequence

from bench.report.layout import print_paragraph, print_sheet
from bench.report.sheets import all_sheets, judging_notes
from bench.report.words import NO_GAMES, unfinished
from bench.scoring.results import Results


def print_results(results: Results, by: Sequence[str] = (), full: bool = False) -> None:
    """`full` adds head-to-head, paired differences and the diagnosis to what ends a run."""
    for sheet in all_sheets(results, by, full):
        print_sheet(sheet)
    for note in judging_notes(results) if results.games else [NO_GAMES]:
        print_paragraph(note)
    if not results.finished:
        print_paragraph(unfinished(results), "yellow")
