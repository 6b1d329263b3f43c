"""Bring what an earlier release stored into the form that this one reads."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hrl_games.game.game import PLAYERS
from hrl_games.storage.settings.model import Settings
from hrl_games.storage.settings.own_defaults import world_defaults

_ROUND_OFF = 1e-11
"""Relative to a stored value. A smaller gain counts as none."""


def with_gaps(record: Mapping[str, Any]) -> dict[str, Any]:
    """A sweep's row or a measurement, with both relative gaps.

    The gap from the start follows from the values and the gains. The other stays `None`.
    """
    if "relative_gap" in record:
        return dict(record)
    figures = [(record.get(f"{p}_value"), record.get(f"{p}_gain")) for p in PLAYERS]
    gaps = [_gap(value, gain) for value, gain in figures if value is not None and gain is not None]
    return {**record, "relative_gap": max(gaps, default=None), "relative_gap_everywhere": None}


def with_named_fields(arrays: Mapping[str, Any]) -> dict[str, Any]:
    """A checkpoint's `arrays`, and each explorer's `level` under the names of its parts."""
    named = {}
    for key, level in arrays.items():
        if key.endswith(".explorer.level"):
            fields = ("temperature",) if np.size(level) == 1 else ("epsilon", "credit")
            for place, field in enumerate(fields):
                named[key.removesuffix("level") + field] = np.ravel(level)[place : place + 1]
    return named | dict(arrays)


def with_first_defaults(settings: Settings) -> Settings:
    """The settings of a run in a sweep of 0.1.0, with that release's ending, design and rule."""
    defaults: dict[str, Any] = {"training.settle": False}
    if world_defaults(settings.world.name) and not settings.game.flat:  # a map or an environment
        defaults |= {"game.design": "paper", "game.rule": "toward"}
    return settings.with_defaults(defaults)


def _gap(value: float, gain: float) -> float:
    noise, best = _ROUND_OFF * abs(value), abs(value + gain)
    if gain <= noise:
        return 0.0
    return gain / best if best > noise else 1.0
