"""A sweep's measurements against the steps of the world, with a panel for each world."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from hrl_games.core.arrays import Floats, instance
from hrl_games.core.errors import InputError, TooLargeError
from hrl_games.plots.canvas import count_label, literal
from hrl_games.plots.resampling import on_one_grid
from hrl_games.plots.sweeps import MOST_CURVES, labels_on
from hrl_games.storage.settings.grid import axes_of
from hrl_games.storage.settings.schema import require_choice
from hrl_games.storage.sweep_folder import SavedSweep
from hrl_games.storage.tables import HISTORY_MEASURES, Row, flat_optimum_of

MOST_PANELS = 24
_MOST_POINTS, _ACROSS, _SMALL_GAP = 400, 4, 1e-3
_TITLES = {
    "manager_value": "The manager's greedy value",
    "relative_gap": "The relative gap from the start (1 is 100%)",
}


def plot_sweep_progress(sweep: SavedSweep, metric: str = "manager_value") -> Figure:
    """A field of the runs' measurements: its median over the seeds, and their middle half.

    Axes that change the world give the panels, and the others the lines. The runs of a line are cut
    to the shortest. A sweep that was stored without its steps is drawn against episodes.
    """
    require_choice(metric, HISTORY_MEASURES)
    places = _places(instance("sweep", sweep, SavedSweep))
    if not fits(sweep):
        raise TooLargeError(
            f"a picture holds at most {MOST_PANELS} worlds and {MOST_CURVES} lines. "
            "Draw a heat map, or use history.csv"
        )
    if not (measured := [row for row in sweep.history if row[metric] is not None]):
        raise InputError(f"no run has measured {metric}; sweep with check_every (--check-every)")
    unit = "episode" if any(row["steps"] is None for row in measured) else "steps"
    runs: dict[int, dict[int, list[tuple[int, float]]]] = {}
    for row in measured:
        run = runs.setdefault(row["point"], {}).setdefault(row["seed"], [])
        run.append((row[unit], row[metric]))

    panels, lines = (list(dict.fromkeys(names)) for names in zip(*places, strict=True))
    figure, grid = _figure(len(panels))
    logarithmic = all(point.settings.training.curve for point in sweep.points)
    legend: dict[str, Any] = {}
    for panel, axes in zip(panels, grid, strict=True):
        points = [number for number in runs if places[number][0] == panel]
        for number in points:
            line = places[number][1]
            seeds = [tuple(np.array(run, float).T) for run in runs[number].values()]
            curves = on_one_grid(seeds, _MOST_POINTS, least=1 if logarithmic else 0)
            legend[line] = _draw(axes, *curves, lines.index(line))
        rows = [row for row in sweep.rows if row["point"] in points and row["status"] == "done"]
        if metric == "manager_value" and (optimum := _shared_optimum(rows)) is not None:
            legend["flat optimum"] = _draw_optimum(axes, optimum)
        if metric.startswith("relative_gap"):
            axes.set_yscale("symlog", linthresh=_SMALL_GAP, linscale=0.5)
            axes.set_ylim(-_SMALL_GAP / 4, 2 * max(axes.dataLim.ymax, 1))
        axes.set_xscale("log" if logarithmic else "linear")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.set_title(literal(panel), loc="left", fontsize="medium")
        axes.margins(x=0)
        axes.grid(alpha=0.25)
    for axes in grid[-_ACROSS:]:
        axes.set_xlabel(count_label(unit == "steps"))
    figure.suptitle(f"{_TITLES.get(metric, metric)}: median and middle half of the seeds")
    if names := [name for name in (*lines, "flat optimum") if name and name in legend]:
        figure.legend(
            [legend[name] for name in names],
            list(map(literal, names)),
            loc="outside lower center",
            ncols=min(len(names), 1 + min(len(panels), _ACROSS)),
            frameon=False,
        )
    return figure


def fits(sweep: SavedSweep) -> bool:
    """Whether one picture can hold the sweep's panels and lines."""
    panels, lines = map(set, zip(*_places(sweep), strict=True))
    return len(panels) <= MOST_PANELS and len(lines) <= MOST_CURVES


def _places(sweep: SavedSweep) -> list[tuple[str, str]]:
    """Each point's panel and line."""
    axes = axes_of(sweep.settings)
    worlds = [
        name
        for name, axis in axes.items()
        if any(key.partition(".")[0] == "world" for _, changes in axis for key in changes)
    ]
    others = [name for name in axes if name not in worlds]

    def named(labels: dict[str, Any]) -> dict[str, str]:
        """A bare number would not say what it is."""
        return {k: v if isinstance(v, str) else f"{k} = {v}" for k, v in labels.items()}

    labels = [named(point.labels) for point in sweep.points]
    return [(labels_on(each, worlds), labels_on(each, others)) for each in labels]


def _figure(panels: int) -> tuple[Figure, list[Axes]]:
    columns = math.ceil(panels / (rows := math.ceil(panels / _ACROSS)))
    size = (max(3.6 * columns, 7.5), max(2.7 * rows + 0.8, 4.4))
    figure = Figure(figsize=size, layout="constrained")
    return figure, [figure.add_subplot(rows, columns, 1 + number) for number in range(panels)]


def _draw(axes: Axes, counts: Floats, values: Floats, number: int) -> Any:
    low, median, high = np.quantile(values, [0.25, 0.5, 0.75], axis=0)
    colour, style = f"C{number % 10}", "-" if number < 10 else "-."
    axes.fill_between(counts, low, high, color=colour, alpha=0.22, lw=0)
    marker = "o" if len(counts) == 1 else None
    return axes.plot(counts, median, style, color=colour, marker=marker, linewidth=1.5)[0]


def _shared_optimum(rows: Sequence[Row]) -> float | None:
    optima = [flat_optimum_of(row) for row in rows]
    return optima[0] if optima and np.allclose(optima, optima[0], rtol=1e-6, atol=0) else None


def _draw_optimum(axes: Axes, optimum: float) -> Any:
    axes.set_title(f"optimum {optimum:.3g}", loc="right", fontsize="x-small", color="0.3")
    line = axes.axhline(optimum, color="0.2", linestyle="--", linewidth=1)
    if optimum and axes.dataLim.ymin < -5 * abs(optimum):  # early losses would hide the rest
        axes.set_yscale("symlog", linthresh=10 ** math.ceil(math.log10(abs(optimum))))
    axes.autoscale(axis="y")
    return line
