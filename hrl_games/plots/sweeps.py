"""A sweep's summary as pictures."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from hrl_games.core.arrays import instance
from hrl_games.core.errors import InputError, TooLargeError
from hrl_games.plots.canvas import literal
from hrl_games.plots.curves import plot_learning
from hrl_games.storage.settings.schema import require_choice
from hrl_games.storage.sweep_folder import SavedSweep
from hrl_games.storage.tables import MEASURES, VERDICTS

MOST_CURVES = 20
_MOST_LABELLED_CELLS, _MOST_TICKS = 120, 30


def plot_heat_map(
    sweep: SavedSweep, metric: str = "relative_gap", *, across: str | None = None
) -> Figure:
    """One cell for each point: a measure's interquartile mean, or a verdict's share.

    The axis `across`, by default the last, gives the columns; the others together give the rows.
    """
    names = list(instance("sweep", sweep, SavedSweep).points[0].labels)
    require_choice(metric, [*VERDICTS, *MEASURES])
    if across and not names:
        raise InputError(f"the sweep has no axis, so {across!r} cannot give the columns")
    across = require_choice(across, names) if across else next(reversed(names), None)
    down = [name for name in names if name != across]
    places = [
        (labels_on(p.labels, down), labels_on(p.labels, [across] if across else []))
        for p in sweep.points
    ]
    rows, columns = (list(dict.fromkeys(labels)) for labels in zip(*places, strict=True))
    cells = {
        (rows.index(places[line["point"]][0]), columns.index(places[line["point"]][1])): line
        for line in sweep.summary
        if line["metric"] == metric and line["value"] is not None
    }
    values = np.full((len(rows), len(columns)), np.nan)
    for cell, line in cells.items():
        values[cell] = line["value"]

    size = (min(4.5 + 1.5 * len(columns), 18), min(2 + 0.7 * len(rows), 14))
    figure = Figure(figsize=size, layout="constrained")
    axes = figure.subplots()
    limits: dict[str, Any] = {"vmin": 0, "vmax": 1} if metric in VERDICTS else {}
    image = axes.imshow(values, aspect="auto", **limits)
    figure.colorbar(image, ax=axes)
    for (row, column), line in cells.items() if values.size <= _MOST_LABELLED_CELLS else ():
        text = f"{line['value']:.3g}"
        if line["low"] is not None:
            text += f"\n[{line['low']:.3g}, {line['high']:.3g}]"
        colour = "black" if line["value"] > np.mean(image.get_clim()) else "white"
        axes.text(column, row, text, ha="center", va="center", color=colour, fontsize="small")
    for axis, labels, title in ((axes.xaxis, columns, [across or ""]), (axes.yaxis, rows, down)):
        step = 1 + len(labels) // _MOST_TICKS
        axis.set_ticks(range(0, len(labels), step), [literal(label) for label in labels[::step]])
        axis.set_label_text(literal(", ".join(title)))
    statistic = "share of runs" if metric in VERDICTS else "interquartile mean"
    axes.set_title(f"{metric}: {statistic} [95% interval]", fontsize="medium")
    return figure


def plot_sweep_learning(sweep: SavedSweep, *, window: int = 50) -> Figure:
    """Each point's mean learning curve over its seeds, with a 95% band.

    The axis counts steps if every point's budget does.
    """
    if len(instance("sweep", sweep, SavedSweep).points) > MOST_CURVES:
        raise TooLargeError(
            f"{len(sweep.points):,} points are too many curves; the most is {MOST_CURVES}. "
            "Draw a heat map instead"
        )
    by_steps = all(point.settings.training.steps is not None for point in sweep.points)
    groups: dict[str, list[Any]] = {}
    lengths: dict[str, list[Any]] = {}
    for row in sweep.rows:
        if row["status"] == "done":
            label, run = str(sweep.points[row["point"]]), (row["point"], row["seed"])
            groups.setdefault(label, []).append(sweep.curves(*run)[0])
            if by_steps:
                lengths.setdefault(label, []).append(sweep.lengths(*run))
    return plot_learning(groups, window=window, lengths=lengths if by_steps else None)


def labels_on(labels: Mapping[str, object], axes: Sequence[str]) -> str:
    return ", ".join(str(labels[axis]) for axis in axes)
