"""What the benchmarks share: a timer and a table."""

import statistics
import time

from rich.console import Console
from rich.table import Table


def cpu_seconds(work, repeats=3):
    """The median processor time of `work()`."""
    seconds = []
    for _ in range(repeats):
        began = time.process_time()
        work()
        seconds.append(time.process_time() - began)
    return statistics.median(seconds)


def table(title, columns, rows):
    grid = Table(*columns, title=title, title_justify="left")
    for row in rows:
        grid.add_row(*map(str, row))
    Console(width=120, markup=False).print(grid)
