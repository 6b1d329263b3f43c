"""A sweep on two cores against one: `python -m benchmarks.sweep [SEEDS]`. It needs idle cores."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import hrl_games as hg
from benchmarks.timing import table

STUDY = Path(__file__).parents[1] / "examples/timescales.toml"


def from_python(out, workers, seeds):
    hg.run_sweep(hg.load_settings(STUDY, {"sweep.seeds": seeds}), out, workers=workers)


def from_the_command_line(out, workers, seeds):
    flags = [f"--out={out}", f"--workers={workers}", f"--seeds={seeds}"]
    command = [sys.executable, "-m", "hrl_games", "sweep", STUDY, *flags]
    subprocess.run(command, check=True, capture_output=True)


def main(seeds=30):
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        from_python(Path(folder, "warm"), 1, 1)
        for sweep in (from_python, from_the_command_line):
            times, tables = [], set()
            for workers in (1, 2):
                began = time.perf_counter()
                sweep(out := Path(folder, f"{sweep.__name__}{workers}"), workers, seeds)
                times.append(time.perf_counter() - began)
                tables.add((out / "runs.csv").read_text())
            assert len(tables) == 1, "the results depend on the number of workers"
            figures = (f"{figure:.2f}" for figure in (*times, times[0] / times[1]))
            rows.append((sweep.__name__.replace("_", " "), len(hg.open_sweep(out).rows), *figures))
    table("The timescale study", ("called", "runs", "1 worker, s", "2 workers, s", "ratio"), rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
