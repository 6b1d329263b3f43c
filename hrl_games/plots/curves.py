"""Curves over episodes: the reward, and how far the pair is from an equilibrium."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hrl_games.analysis.checks.tolerance import DEFAULT_TOLERANCE
from hrl_games.core.arrays import Floats, finite_array, instance
from hrl_games.core.errors import InputError
from hrl_games.game.game import PLAYERS
from hrl_games.plots.canvas import canvas, count_label, literal
from hrl_games.plots.resampling import on_one_grid, spread_indices
from hrl_games.storage.statistics import mean_band, moving_average
from hrl_games.training.history import Measurement
from hrl_games.training.settling.stopping import Settled

_MOST_POINTS = 2000
_MOST_KEYS_INSIDE = 5
_DECADES = 6
"""How far below the largest gain the axis stays logarithmic."""
_COLUMNS: dict[str, Any] = {"ncols": 2, "fontsize": "x-small", "frameon": False}
_RELATIVE = [
    ("relative_gap", "from the start", "-", "C0"),
    ("relative_gap_everywhere", "largest anywhere", "--", "C1"),
]
"""Each line's field of `Measurement`, label, style and colour."""
_IN_REWARDS = [
    (f"{player}_{measure}", f"{player}: {label}", style, colour)
    for player, colour in zip(PLAYERS, ("C0", "C1"), strict=True)
    for measure, label, style in (
        ("gain", "gain from the start", "-"),
        ("gain_everywhere", "largest gain anywhere", "--"),
        ("residual", "Bellman residual", ":"),
    )
]


def plot_learning(
    returns: Any,
    *,
    window: int = 50,
    optimum: float | None = None,
    lengths: Any = None,
    axes: Axes | None = None,
) -> Figure:
    """The moving average of the reward in each episode, with the exact `optimum` as a line.

    `returns` is one run's [episodes], several runs' [runs, episodes], or a mapping from labels to
    either. Several runs are cut to the shortest, and drawn as their mean with its 95% band.
    Given the episodes' `lengths` in the same form, the axis counts the world's steps.
    """
    figure, axes = canvas(axes)
    lines, labels = [], []
    groups = returns if isinstance(returns, Mapping) else {"": returns}
    for number, (label, runs) in enumerate(groups.items()):
        if lengths is None:
            curves = moving_average(_stacked(runs), window)
            counts = np.arange(1.0, curves.shape[1] + 1)
        else:
            own = lengths.get(label) if isinstance(lengths, Mapping) else lengths
            counts, curves = _by_steps(runs, own, window)
        shown = spread_indices(curves.shape[1], _MOST_POINTS)
        x, curves = counts[shown], curves[:, shown]
        style = ("-", "--", ":", "-.")[number // 10 % 4]  # the colours repeat after ten
        (line,) = axes.plot(x, curves.mean(axis=0), style, linewidth=1.4)
        if len(curves) > 1:
            _, low, high = mean_band(curves)
            axes.fill_between(x, low, high, color=line.get_color(), alpha=0.25, lw=0)
        if label != "":
            lines.append(line)
            labels.append(literal(label))
    if optimum is not None:
        lines.append(axes.axhline(optimum, color="0.2", linestyle="--", linewidth=1))
        axes.autoscale(axis="y")  # or the line may hide in the frame
        labels.append(f"exact optimum, {optimum:.4g}")
    if len(lines) > _MOST_KEYS_INSIDE:  # too many to lie over the curves
        axes.legend(lines, labels, loc="upper center", bbox_to_anchor=(0.5, -0.15), **_COLUMNS)
    elif lines:
        axes.legend(lines, labels, loc="best", fontsize="small")
    axes.set(
        xlabel=count_label(lengths is not None),
        ylabel=f"reward per episode (mean of the last {window})",
    )
    axes.margins(x=0)
    axes.grid(alpha=0.25)
    return figure


def plot_gaps(
    history: Sequence[Measurement],
    *,
    relative: bool = True,
    settled: Settled | None = None,
    by_steps: bool = False,
    axes: Axes | None = None,
) -> Figure:
    """The relative gap during the episodes; or else each player's gains and Bellman residual.

    A history ends with the episodes. Given a run's `settled`, the relative gaps of its final pair
    are marked to the right of them. `by_steps` makes the axis count the world's steps.
    """
    if not isinstance(history, Sequence):
        raise InputError(f"give a run's history, not a {type(history).__name__}")
    if not history:
        raise InputError("the run has no measurements; train with check_every (--check-every)")
    if by_steps and any(row.steps is None for row in history):
        raise InputError("this history was saved before steps were counted")
    figure, axes = canvas(axes, (8.5, 4.2))
    largest = 0.0
    for measure, label, style, colour in _RELATIVE if relative else _IN_REWARDS:
        if known := [row for row in history if getattr(row, measure) is not None]:
            episodes, values = zip(
                *((row.steps if by_steps else row.episode, getattr(row, measure)) for row in known),
                strict=True,
            )
            marker = "o" if len(values) == 1 else None
            axes.plot(episodes, values, style, color=colour, marker=marker, label=label)
            largest = max(largest, *values)
    axes.set_title("During the episodes")
    if settled is not None and relative:
        largest = max(largest, _mark_settled(axes, instance("settled", settled, Settled)))
    # Linear near 0, since an exact equilibrium has no place on a logarithmic axis.
    floor = DEFAULT_TOLERANCE if relative else 10 ** (np.floor(np.log10(largest or 1)) - _DECADES)
    axes.set_yscale("symlog", linthresh=floor)
    unit = "relative gap (1 is 100%)" if relative else "reward units"
    axes.set(
        xlabel=count_label(by_steps), ylabel=unit, ylim=(-floor / 4, 2 * max(largest or 1, floor))
    )
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize="small")
    axes.grid(alpha=0.25)
    return figure


def _mark_settled(axes: Axes, settled: Settled) -> float:
    """Mark the final pair's gaps beyond the episodes' axis, and give the larger."""
    if not settled.kept:
        axes.set_title("During the episodes, whose pair the run kept: settling came no nearer")
        return 0.0
    axes.set_title(f"During the episodes, and after {settled.steps:,} steps of settling")
    last = axes.dataLim.x1
    place = 1.2 * max(last, 1)
    for (measure, label, _, colour), size in zip(_RELATIVE, (6, 12), strict=True):
        style: dict[str, Any] = {"color": colour, "markersize": size, "zorder": 20 - size}
        axes.plot(place, getattr(settled, measure), "D", label=f"{label}, after settling", **style)
    ticks = [tick for tick in axes.get_xticks() if 0 <= tick <= last and tick == round(tick)]
    axes.set_xticks([*ticks, place], [*(f"{tick:.0f}" for tick in ticks), "after\nsettling"])
    axes.axvline((last + place) / 2, color="0.3", linestyle=":", linewidth=1.2)
    return max(settled.relative_gap, settled.relative_gap_everywhere)


def _by_steps(runs: Any, lengths: Any, window: int) -> tuple[Floats, Floats]:
    """Steps [N] that all `runs` cover, and each one's moving average by then [runs, N]."""
    runs = _listed(runs)
    lengths = _listed(lengths) if hasattr(lengths, "__len__") else []
    if list(map(np.shape, lengths)) != list(map(np.shape, runs)):
        raise InputError("lengths must have the form of returns, with a number for each episode")
    if not all(map(len, runs)):
        return np.empty(0), np.empty((len(runs), 0))
    ends = [finite_array("lengths", each).cumsum() for each in lengths]
    averages = [moving_average(_stacked(run), window)[0] for run in runs]
    return on_one_grid(list(zip(ends, averages, strict=True)), _MOST_POINTS)


def _listed(runs: Any) -> Any:
    """One run as a list of one."""
    if not hasattr(runs, "__len__"):
        raise InputError(f"give a run's returns, not a {type(runs).__name__}")
    return runs if len(runs) and np.ndim(runs[0]) else [runs]


def _stacked(runs: Any) -> Floats:
    runs = _listed(runs)
    shortest = min(map(len, runs))
    return finite_array("returns", [run[:shortest] for run in runs])
