"""Run the study and save it."""

from functools import partial
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from hrl_games.core.arrays import whole_number
from hrl_games.core.limits import require_memory
from hrl_games.experiments.executors import Backend, Progress, parallel_map
from hrl_games.experiments.paper import timescales
from hrl_games.experiments.paper.conditions import CONDITIONS, FIRST_GREEN, MOVED_GREEN, PERIODS
from hrl_games.experiments.paper.summary import summarise
from hrl_games.experiments.paper.text import markdown
from hrl_games.experiments.paper.trial import Trial, run_seed
from hrl_games.plots.canvas import figure_bytes
from hrl_games.plots.curves import plot_learning
from hrl_games.storage.claims import claimed
from hrl_games.storage.manifest import json_text
from hrl_games.storage.tables import csv_text


def reproduce(
    out: str | Path,
    *,
    seeds: int = 100,
    episodes: int = 5000,
    workers: int | None = None,
    executor: Backend = None,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Run the paper's Section 5 on the seeds from 0, save it in `out`, and give the summary.

    The runs then settle. Theorem 1's figure is drawn too, from runs that grow with `episodes`.
    """
    seeds, episodes = whole_number("seeds", seeds, 1), whole_number("episodes", episodes, 1)
    size = 16 * len(CONDITIONS) * seeds * (episodes + 100)
    require_memory(size, "The study's learning curves", "Use fewer seeds or episodes.")
    with claimed(Path(out), "reproduction") as fill:
        _one_seed(0, 1)  # compiles once, for the workers to share
        one_seed = partial(_one_seed, episodes=episodes)
        found = parallel_map(
            one_seed, range(seeds), workers=workers, executor=executor, progress=progress
        )
        trials = [trial for group, _ in found for trial in group]
        curves = [each for _, each in found]
        summary = summarise(trials, episodes)
        summary["distances"] = timescales.summarise_distances(curves)
        fill(
            {
                "runs.csv": csv_text([trial.row() for trial in trials]),
                "summary.json": json_text(summary),
                "summary.md": markdown(summary),
                "figure.png": figure_bytes(figure(trials)),
                "distances.csv": csv_text(timescales.distance_rows(curves)),
                "distances.png": figure_bytes(timescales.distance_figure(curves)),
            }
        )
    return summary


def _one_seed(seed: int, episodes: int) -> tuple[list[Trial], timescales.Curves]:
    return run_seed(seed, episodes), timescales.follow_seed(seed, episodes)


def figure(trials: list[Trial]) -> Figure:
    """The paper's Figure 4 with confidence bands, for each reading and each task."""
    picture = Figure(figsize=(11, 7), layout="constrained")
    for rule, row in zip(PERIODS, picture.subplots(2, 2, sharex=True, sharey=True), strict=True):
        for green, axes in zip((FIRST_GREEN, MOVED_GREEN), row, strict=True):
            names = [c.name for c in CONDITIONS if c.task["world.green"] == green]
            names = [name for name in names if name.partition(":")[0] in (rule, "flat")]
            shown = [trial for trial in trials if trial.condition in names]
            curves = {name: [t.returns for t in shown if t.condition == name] for name in names}
            plot_learning(curves, optimum=shown[0].optimal_return, axes=axes)
            axes.set_title(f'reward "{rule}", T = {PERIODS[rule]}, green tile at {green}')
            axes.label_outer()
    return picture
