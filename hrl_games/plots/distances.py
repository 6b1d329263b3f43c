"""Each player's distance to its exact table, against steps."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hrl_games.core.arrays import Floats, instance
from hrl_games.core.errors import InputError
from hrl_games.game.game import PLAYERS, Player
from hrl_games.plots.canvas import canvas, literal
from hrl_games.training.distances import Distances

_MOST_POINTS = 500
_DECADES = 7
"""How far below the largest distance the axis stays logarithmic."""


def plot_distances(distances: Any, *, axes: Sequence[Axes] | None = None) -> Figure:
    """The manager's distance and the worker's, from `table_distances`, on logarithmic axes.

    `distances` is one run's, a list of them, or a mapping from labels to either. Several runs are
    drawn as their median, in a band from the lower to the upper quartile. A run that has ended
    keeps its last distance. `axes` are two: the manager's, then the worker's.
    """
    given = distances if isinstance(distances, Mapping) else {"": distances}
    groups = {label: _runs(runs) for label, runs in given.items()}
    if not groups or not all(groups.values()):
        raise InputError("there are no runs to draw")
    if axes is None:
        axes = Figure(figsize=(10, 4), layout="constrained").subplots(1, 2)
    if np.shape(np.asarray(axes, object)) != (2,):
        raise InputError("axes must be two: the manager's, then the worker's")
    for player, own in zip(PLAYERS, axes, strict=True):
        _draw(own, groups, player)
    return canvas(axes[0])[0]


def _runs(runs: Any) -> list[Distances]:
    runs = runs if isinstance(runs, Sequence) else [runs]
    return [instance("a run's distances", run, Distances) for run in runs]


def _draw(axes: Axes, groups: Mapping[Any, list[Distances]], player: Player) -> None:
    keys, drawn = [], []
    for label, runs in groups.items():
        steps, (low, median, high) = _quartiles(runs, player)
        (line,) = axes.plot(steps, median, linewidth=1.5, marker="o" if len(steps) == 1 else None)
        if len(runs) > 1:
            axes.fill_between(steps, low, high, color=line.get_color(), alpha=0.2, lw=0)
        if label != "":
            keys.append((line, literal(label)))
        drawn += [low, high]
    for runs in groups.values():
        if starts := [run.settling_from for run in runs if run.settling_from is not None]:
            mark = axes.axvline(float(np.median(starts)), color="0.3", linestyle=":", linewidth=1.2)
            if all(text != "settling begins" for _, text in keys):
                keys.append((mark, "settling begins"))
    axes.set(xscale="log", xlabel="steps", ylabel=f"the {player}'s distance to its exact table")
    _scale(axes, np.concatenate(drawn))
    if keys:
        axes.legend(*zip(*keys, strict=True), loc="lower left", fontsize="small")
    axes.grid(alpha=0.25)


def _quartiles(runs: list[Distances], player: Player) -> tuple[Floats, Floats]:
    """Steps [points], and the three quartiles over `runs` there, [3, points]."""
    steps = np.unique(np.concatenate([run.steps for run in runs])).astype(float)
    steps = steps[steps >= max(run.steps[0] for run in runs)]
    if len(steps) > _MOST_POINTS:
        steps = np.geomspace(steps[0], steps[-1], _MOST_POINTS)
    curves = [np.interp(steps, run.steps, getattr(run, player)) for run in runs]
    return steps, np.quantile(curves, [0.25, 0.5, 0.75], axis=0)


def _scale(axes: Axes, values: Floats) -> None:
    """Logarithmic; but linear near 0 if the distances get there, as exact tables do."""
    if np.isnan(values).all():
        axes.text(0.5, 0.5, "this player has no table", ha="center", transform=axes.transAxes)
        return
    largest = float(np.nanmax(values)) or 1.0
    floor = 10 ** (np.ceil(np.log10(largest)) - _DECADES)
    if np.nanmin(values) > floor:
        axes.set_yscale("log")
    else:
        axes.set_yscale("symlog", linthresh=floor)
        axes.set_ylim(-floor / 4, 3 * largest)
