"""A run's returns and its history of measurements, as plain arrays."""

from collections.abc import Iterable, Mapping
from dataclasses import astuple, fields
from typing import Any

import numpy as np

from hrl_games.core.arrays import Floats, Ints, finite_array
from hrl_games.core.errors import InputError
from hrl_games.storage.arrays import Arrays
from hrl_games.storage.migrations import with_gaps
from hrl_games.training.history import Measurement

_MEASURES = [field.name for field in fields(Measurement)]


def curve_arrays(returns: Floats, history: Iterable[Measurement], lengths: Ints | None) -> Arrays:
    counted = {} if lengths is None else {"lengths": lengths}
    return {"returns": returns, **counted, **history_arrays(history)}


def curves_from_arrays(arrays: Arrays, origin: object) -> tuple[Floats, tuple[Measurement, ...]]:
    try:
        returns = finite_array("returns", arrays["returns"]).ravel()
        return returns, tuple(history_from_arrays(arrays))
    except (KeyError, ValueError, TypeError, OverflowError) as error:
        raise InputError(f"{origin} does not hold a run's history: {error!r}") from None


def history_arrays(history: Iterable[Measurement]) -> Arrays:
    """One column for each field of `Measurement`, with NaN for `None`."""
    table = np.array([astuple(row) for row in history], float).reshape(-1, len(_MEASURES))
    return dict(zip(_MEASURES, table.T, strict=True))


def history_from_arrays(arrays: Mapping[str, Any]) -> list[Measurement]:
    names = [name for name in _MEASURES if name in arrays]
    table = np.column_stack([arrays[name] for name in names]).astype(float)
    rows: Any = np.where(np.isnan(table), None, table).tolist()  # type: ignore[call-overload]
    records = (with_gaps(dict(zip(names, row, strict=True))) for row in rows)
    return [Measurement(**record | _counts(record)) for record in records]


def _counts(record: Mapping[str, Any]) -> dict[str, int]:
    steps = record.get("steps")
    return {"episode": int(record["episode"])} | ({} if steps is None else {"steps": int(steps)})
