"""Time the commands from outside, as a user waits for them: `python -m benchmarks.commands`."""

import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.timing import table

COMMAND = [sys.executable, "-m", "hrl_games"]
# The packages alone. A run also needs their submodules, such as matplotlib.figure.
LIBRARIES = (
    "gymnasium, lazy_loader, matplotlib, minigrid, numba, numpy, pettingzoo, PIL, psutil, "
    "pydantic, rich, scipy, threadpoolctl, tomli_w, typer, wrapt"
)
REPEATS = 5


def seconds(command, folder, environment):
    """The wall time and the processor time of one process."""
    began, before = time.perf_counter(), os.times()
    subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
    return time.perf_counter() - began, sum(os.times()[2:4]) - sum(before[2:4])


def ctrl_c_seconds(line, marker, folder, environment):
    """From Ctrl-C, two seconds after the file `marker` appears, to the end of the process."""
    options = {"cwd": folder, "env": environment, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*COMMAND, *line.split()], **options) as process:
        while process.poll() is None and not Path(folder, marker).exists():
            time.sleep(0.05)
        time.sleep(2)
        process.send_signal(signal.SIGINT)
        began = time.perf_counter()
        assert process.wait() == 130
        return time.perf_counter() - began


def main():
    lines = (
        "--help",
        "run",
        "run --no-pictures",
        "check runs/run-001",
        "solve",
        "plot runs/run-001",
    )
    commands = {"import the required libraries": [sys.executable, "-c", f"import {LIBRARIES}"]}
    commands |= {f"hrl-games {line}": [*COMMAND, *line.split()] for line in lines}
    with tempfile.TemporaryDirectory() as folder:
        # An installed package has its bytecode, whatever this environment says about writing it.
        environment = {**os.environ, "PYTHONPYCACHEPREFIX": str(Path(folder, "bytecode"))}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        rounds = [
            [seconds(command, folder, environment) for command in commands.values()]
            for _ in range(1 + REPEATS)
        ][1:]  # the first round warms the caches
        caches = [{"NUMBA_CACHE_DIR": str(Path(folder, f"cache-{n}"))} for n in range(REPEATS)]
        commands["hrl-games run, with nothing compiled yet"] = first = [*COMMAND, "run"]
        for times, cache in zip(rounds, caches, strict=True):
            times.append(seconds(first, folder, environment | cache))
        stops = {
            "run": ("run --episodes 1e8 --out a", "a/settings.toml"),
            "sweep": ("sweep --seeds 999 --out b", "b/runs/0000-0000.json"),
        }
        waits = {name: ctrl_c_seconds(*stop, folder, environment) for name, stop in stops.items()}
    medians = [
        [statistics.median(column) for column in zip(*times, strict=True)]
        for times in zip(*rounds, strict=True)
    ]
    rows = [
        (name, f"{wall:.2f}", f"{cpu:.2f}", f"{wall / medians[0][0]:.2f}x")
        for name, (wall, cpu) in zip(commands, medians, strict=True)
    ]
    rows += [(f"Ctrl-C in {name}", f"{wait:.2f}", "", "") for name, wait in waits.items()]
    table("Commands", ("command", "wall s", "processor s", "of the imports"), rows)


if __name__ == "__main__":
    main()
