"""Progress on standard error: a bar on a terminal, and a line now and then in a log."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Protocol

from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table

from bench.terminal import err, printable, tell

_SECONDS_BETWEEN_LINES = 15


class Advance(Protocol):
    def __call__(self, n: int = 1) -> None: ...


@contextmanager
def progress(
    description: str, total: int, requests: Callable[[], int] | None = None, quiet: bool = False
) -> Iterator[Advance]:
    """Yields a function to call for each finished step. `requests` counts those sent so far."""
    began, done, sent_before = time.monotonic(), 0, requests() if requests else 0

    def advance(n: int = 1) -> None:
        nonlocal done
        done += n

    def figures() -> str:
        spent = time.monotonic() - began
        parts = [f"{done:,}/{total:,}"]
        if requests:
            parts.append(f"{(requests() - sent_before) / max(spent, 0.001):,.1f} requests/s")
        parts.append(f"{_clock(spent)} spent")
        if 0 < done < total:
            parts.append(f"{_clock(spent * (total - done) / done)} left")
        return ", ".join(parts)

    def bar() -> Table:
        row = Table.grid(padding=(0, 1))
        row.add_row(printable(description), ProgressBar(total, done, width=20), figures())
        return row

    def log() -> None:
        while not ended.wait(_SECONDS_BETWEEN_LINES):
            tell(f"{description}: {figures()}")

    if quiet:
        yield advance
        return
    ended = threading.Event()
    try:
        if err.is_terminal:
            with Live(console=err, get_renderable=bar, transient=True, redirect_stdout=False):
                yield advance
        else:
            threading.Thread(target=log, daemon=True).start()
            yield advance
    finally:
        ended.set()
    tell(f"{description}: {figures()}")


def _clock(seconds: float) -> timedelta:
    return timedelta(seconds=round(seconds))
