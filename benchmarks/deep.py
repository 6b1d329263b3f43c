"""The deep example on several seeds: where it ends, and from when its gap stays below 1%."""

import contextlib
import io
import runpy
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.timing import table

EXAMPLE, SEEDS = Path(__file__).parents[1] / "examples" / "deep_hierarchy.py", range(6)


def measure(seed):
    sys.argv[1:], began = [str(seed)], time.process_time()
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        contextlib.redirect_stdout(io.StringIO()),
    ):
        found = runpy.run_path(str(EXAMPLE))
    steps, gaps, values = found["steps"], found["gaps"], found["values"]
    stays = steps[np.maximum.accumulate(gaps[::-1])[::-1] < 0.01]
    return (
        seed,
        f"{gaps[-1]:.2g}",
        f"{values[-1]:.4f} of {found['checker'].flat_optimum:.4f}",
        f"{stays[0]:,.0f}" if len(stays) else "never",
        f"{time.process_time() - began:.0f}",
    )


if __name__ == "__main__":
    columns = ["seed", "last gap", "manager's value", "below 1% from step", "seconds"]
    table("Two deep Q-networks on Four Rooms", columns, map(measure, SEEDS))
