"""Validators for the settings that can be written in more than one way.

Each gives the value as a file would hold it, or raises a `ValueError` that says what would do.
"""

from collections.abc import Mapping
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from hrl_games.learners.features import READY
from hrl_games.storage.settings.schema import Section, dotted, require_choice
from hrl_games.training.catalog import LEARNERS


def as_tile(value: Any) -> Any:
    if isinstance(value, list | tuple) and [type(number) for number in value] == [int, int]:
        return list(value)
    raise ValueError(f"a tile is two whole numbers [x, y], got {value!r}")


def as_start(value: Any) -> Any:
    if isinstance(value, str):
        return require_choice(value, ["anywhere"], " or a tile [x, y]")
    return as_tile(value)


def as_world_seed(value: Any) -> Any:
    if value != "run" and (type(value) is not int or value < 0):
        raise ValueError(f'use a whole number, or "run" for the seed of the run; got {value!r}')
    return value


def as_goals(value: Any) -> Any:
    if not isinstance(value, str | list | tuple):
        raise ValueError(f"use a name such as 'all', or a list of goals; got {value!r}")
    return _listed(value)


def _listed(value: Any) -> Any:
    return [_listed(part) for part in value] if isinstance(value, list | tuple) else value


def as_costs(value: Any) -> Any:
    parts = value if isinstance(value, list | tuple) else [value]
    if not all(isinstance(part, Real) and not isinstance(part, bool) for part in parts):
        raise ValueError(f"use a number, or a list with one for each goal; got {value!r}")
    return _listed(value)


def as_learner(name: str) -> str:
    return name if ":" in name else str(require_choice(name, LEARNERS, " or module:Class"))


def as_features(value: Any) -> Any:
    if isinstance(value, str):
        return value if ":" in value else require_choice(value, READY, " or module:function")
    if not isinstance(value, list | tuple):
        raise ValueError(f"use a name, module:function or a list of labels; got {value!r}")
    return _listed(value)


def as_decay(value: Any) -> Any:
    if isinstance(value, tuple) and len(value) == 3:  # a `Schedule`
        return dict(zip(("start", "scale", "power"), value, strict=True))
    if not isinstance(value, Real | Mapping | Section):
        raise ValueError(f"use a number, or a table of start, scale and power; got {value!r}")
    return {"start": value, "scale": 1.0, "power": 0.0} if isinstance(value, Real) else value


def as_changes(table: Any) -> Any:
    return dotted(_plain(table)) if isinstance(table, Mapping) else table


def _plain(value: Any) -> Any:
    """`value` as a file would hold it, so that a sweep takes what a single setting does."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping) or hasattr(value, "_asdict"):  # such as a `Schedule`
        table = value if isinstance(value, Mapping) else value._asdict()
        return {key: _plain(part) for key, part in table.items()}
    if isinstance(value, tuple | list):
        return [_plain(part) for part in value]
    return str(value) if isinstance(value, Path) else value
