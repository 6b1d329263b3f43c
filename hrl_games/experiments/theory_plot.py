"""Draw sampled updates beside the ODE that they track."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from hrl_games.analysis.theory import Tracking
from hrl_games.core.arrays import Floats

_MOST_ENTRIES = 6
_SAMPLED, _ODE = "sampled (Eq. 10)", "ODE (Eq. 11)"


def plot_tracking(tracking: Tracking) -> Figure:
    """Some entries of each table over time, and how far the worker's table is from lambda(y)."""
    field, sampled, ode = tracking.field, tracking.sampled, tracking.ode
    figure = Figure(figsize=(12, 3.8), layout="constrained")
    manager, worker, lag = figure.subplots(1, 3, sharex=True)
    allowed = field.game.allowed
    _entries(manager, ode.times, sampled.manager_q[:, allowed], ode.manager_q[:, allowed])
    _entries(worker, ode.times, sampled.worker_q, ode.worker_q)
    for path, style in ((sampled, "C0-"), (ode, "k--")):
        distances = [
            np.abs(x - field.fast_equilibrium(y)).max()
            for x, y in zip(path.worker_q, path.manager_q, strict=True)
        ]
        lag.plot(path.times, distances, style, linewidth=1.1)
    if largest := lag.dataLim.y1:  # far below it, the curve would show only the solver's error
        lag.set(yscale="log", ylim=(max(lag.dataLim.y0 / 2, largest * 1e-4), largest * 2))
    manager.set(title="The manager's table, $y$", ylabel="value")
    worker.set(title="The worker's table, $x$", ylabel="value")
    lag.set(title="The worker's lag", ylabel=r"$\max\,|x - \lambda(y)|$")
    figure.supxlabel(r"the manager's time, $\sum \beta(n)$", fontsize="medium")
    keys = [Line2D([], [], color="C0"), Line2D([], [], color="k", linestyle="--", linewidth=1.1)]
    manager.legend(keys, [_SAMPLED, _ODE], frameon=False)
    return figure


def _entries(axes: Axes, times: Floats, sampled: Floats, ode: Floats) -> None:
    """Draw entries whose last values are spread from the table's least to its largest."""
    sampled, ode = sampled.reshape(len(times), -1), ode.reshape(len(times), -1)
    ranks = np.unique(np.linspace(0, ode.shape[1] - 1, _MOST_ENTRIES).round().astype(int))
    shown = np.argsort(ode[-1])[ranks]
    axes.plot(times, sampled[:, shown], linewidth=1.8, alpha=0.75)
    axes.plot(times, ode[:, shown], "k--", linewidth=0.9)
