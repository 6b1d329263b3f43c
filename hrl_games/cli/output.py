"""Printing. Results go to stdout, and everything else to stderr."""

import contextlib
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hrl_games.analysis.checks.report import Report

_COLOURS = {"holds": "green", "hold": "green", "proved": "green", "undecided": "yellow"}
_COLOURS |= {"fails": "red", "fail": "red", "refuted": "red"}
_STATUS_SECONDS = 3.0


def clean_stdout() -> contextlib.AbstractContextManager[Any]:
    """Send to stderr whatever a library or a user's learner prints."""
    return contextlib.redirect_stdout(sys.stderr)


def note(text: str) -> None:
    print(text, file=sys.stderr)


def print_json(data: Any) -> None:
    from hrl_games.storage.manifest import json_text

    print(json_text(data), end="")


def print_report(report: "Report") -> None:
    from rich.console import Console
    from rich.text import Text

    text = Text(str(report))
    for title, verdict, _ in report.rows():
        start = text.plain.index(heading := f"{title}: {verdict}")
        text.stylize("bold", start, start + len(heading))
        text.stylize(_COLOURS.get(verdict, ""), start + len(title) + 2, start + len(heading))
    Console(soft_wrap=True).print(text)


@contextlib.contextmanager
def status_lines() -> Iterator[Callable[[str], None]]:
    """Every few seconds, note the latest text that was passed to what this gives."""
    latest, began, finished = ["Starting"], time.monotonic(), threading.Event()

    def repeat() -> None:
        while not finished.wait(_STATUS_SECONDS):
            note(f"{time.monotonic() - began:.0f} s: {latest[0]}")

    def update(text: str) -> None:
        latest[0] = text

    (thread := threading.Thread(target=repeat, daemon=True)).start()
    try:
        yield update
    finally:
        finished.set()
        thread.join()


@contextlib.contextmanager
def progress_bar(unit: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on stderr, if that is a terminal. Call what this gives with the count and the total."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        unit,
        progress.TimeElapsedColumn(),
    )
    # No refresh thread, since a sweep forks.
    bar = progress.Progress(
        *columns, console=Console(stderr=True), auto_refresh=False, transient=True
    )
    task, drawn = bar.add_task("", total=None), 0.0

    def show(done: int, total: int) -> None:
        nonlocal drawn
        if time.monotonic() - drawn > 0.05:
            bar.update(task, completed=done, total=total, refresh=True)
            drawn = time.monotonic()

    with bar:
        yield show
