"""What stored results lack if they were saved before it was measured."""

from collections.abc import Mapping
from typing import Any

from hrl_games.game.game import PLAYERS

_ROUND_OFF = 1e-11


def with_gaps(record: Mapping[str, Any]) -> dict[str, Any]:
    """A sweep's row or a measurement, with both relative gaps.

    The gap from the start follows from the values and the gains. The other stays `None`.
    """
    if "relative_gap" in record:
        return dict(record)
    figures = [(record.get(f"{p}_value"), record.get(f"{p}_gain")) for p in PLAYERS]
    gaps = [_gap(value, gain) for value, gain in figures if value is not None and gain is not None]
    return {**record, "relative_gap": max(gaps, default=None), "relative_gap_everywhere": None}


def _gap(value: float, gain: float) -> float:
    noise, best = _ROUND_OFF * abs(value), abs(value + gain)
    if gain <= noise:
        return 0.0
    return gain / best if best > noise else 1.0
