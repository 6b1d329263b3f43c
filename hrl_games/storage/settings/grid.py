"""The points of a sweep: one for each combination of values on its axes."""

import itertools
import json
import math
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

from hrl_games.core.errors import InputError, TooLargeError, blaming
from hrl_games.game.game import PLAYERS, Player
from hrl_games.storage.settings.model import DEFAULT_SEEDS, Settings, SweepSettings
from hrl_games.storage.settings.plan import plan_of
from hrl_games.storage.tables import ONCE_FREE, RESERVED

MOST_POINTS, MOST_RUNS = 10_000, 1_000_000
TASK = "task"

Label: TypeAlias = str | float
Axis: TypeAlias = list[tuple[Label, dict[str, Any]]]
"""Each value's label, and the settings that it changes."""


class Point(NamedTuple):
    number: int
    labels: dict[str, Label]
    """Its value on each axis."""
    settings: Settings
    carries: tuple[Player, ...] = ()
    """The players that start from their tables of the point before, which is the task before."""

    def __str__(self) -> str:
        return ", ".join(f"{axis} = {label}" for axis, label in self.labels.items())


def seeds_of(settings: Settings) -> range:
    count = (settings.sweep or SweepSettings()).seeds or DEFAULT_SEEDS
    return range(settings.seed, settings.seed + count)


def axes_of(settings: Settings) -> dict[str, Axis]:
    """The named cases, then the grid, then the tasks."""
    sweep = settings.sweep or SweepSettings()
    axes: dict[str, Axis] = {
        name + "_case" * (name in ONCE_FREE): list(cases.items())
        for name, cases in (sweep.cases or {}).items()
    }
    for key, values in (sweep.grid or {}).items():
        if key in axes:
            raise InputError(f"sweep: {key!r} is in both the grid and the cases")
        axes[key] = [(_label(value), {key: value}) for value in values]
    if sweep.tasks is not None:
        if TASK in axes:
            raise InputError(f"sweep: with tasks, no other axis may be called {TASK!r}")
        axes[TASK] = list(enumerate(sweep.tasks, 1))
    owners: dict[str, str] = {}
    for name, axis in axes.items():
        labels = [label for label, _ in axis]
        if not labels or len(set(labels)) < len(labels):
            raise InputError(f"sweep: {name} needs one or more values, all different")
        for key in (key for _, changes in axis for key in changes):
            if key.partition(".")[0] in ("seed", "sweep"):
                raise InputError(f"sweep: {key} cannot vary; set seed and sweep.seeds")
            if owners.setdefault(key, name) != name:
                raise InputError(f"sweep: {owners[key]} and {name} both set {key}")
        if name in RESERVED and name not in (sweep.grid or {}):
            raise InputError(f"sweep: the axis {name!r} has the name of a column of results")
    return axes


def require_not_varied(settings: Settings, keys: Iterable[str]) -> None:
    """Refuse a change to the base of a sweep that an axis would silently undo."""
    for name, axis in axes_of(settings).items():
        for key in keys:
            if all(key in changes for _, changes in axis):
                raise InputError(f"{key} has no effect, since the sweep's axis {name} sets it")


def points_of(settings: Settings) -> list[Point]:
    """Every point, validated. The last axis varies fastest."""
    axes = axes_of(settings)
    count, seeds = math.prod(map(len, axes.values())), len(seeds_of(settings))
    if count > MOST_POINTS or count * seeds > MOST_RUNS:
        raise TooLargeError(
            f"a sweep may have {MOST_POINTS:,} points and {MOST_RUNS:,} runs, and this one has "
            f"{count:,} and {count * seeds:,}. Use fewer values or seeds"
        )
    base, points = settings.changed({"sweep": None}), []
    for number, values in enumerate(itertools.product(*axes.values())):
        point = Point(number, dict(zip(axes, (label for label, _ in values), strict=True)), base)
        with blaming(f"sweep at {point}" if axes else "sweep"):
            own = base.changed({key: to for _, changes in values for key, to in changes.items()})
            plan_of(own.training)
        if settings.sweep and settings.sweep.tasks:
            carried = [p for p in PLAYERS if own.seat(p).carry and point.labels[TASK] != 1]
            own = own.changed({f"{player}.carry": None for player in PLAYERS})
            point = point._replace(carries=tuple(carried))
        with blaming("sweep"):
            require_nothing_carried(own)
        points.append(point._replace(settings=own))
    return points


def require_nothing_carried(settings: Settings) -> None:
    for player in PLAYERS:
        if settings.seat(player).carry:
            raise InputError(
                f"{player}.carry needs a sequence of tasks, in sweep.tasks. To start from a saved "
                f"run, use {player}.initial_from"
            )


def _label(value: Any) -> Label:
    return value if isinstance(value, str | int | float) else json.dumps(value)
