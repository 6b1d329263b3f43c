"""The rules that turn a relative tolerance into thresholds in reward units."""

from dataclasses import dataclass

import numpy as np

from hrl_games.analysis.engine.problem import EPSILON
from hrl_games.core.arrays import Bools, Floats

DEFAULT_TOLERANCE = 1e-6


def round_off(discount: float) -> float:
    """The relative error that values may carry, given the discount of one step."""
    return max(1e-11, 16 * EPSILON / (1 - discount))


def largest(values: Floats, where: Bools) -> float:
    """The largest magnitude in `values` [..., S] under a mask that fits their last axes."""
    leading = tuple(range(values.ndim - where.ndim))
    size = np.maximum(values.max(axis=leading), -values.min(axis=leading))
    return float(np.where(where, size, 0.0).max())


def tie_width(worker_values: Floats, reachable: Bools, discount: float) -> float:
    """How close two of the worker's Q-values must be to tie, given its optimal values [G, T, S].

    The scale leaves out bad actions, so that a large penalty on one cannot make others tie.
    """
    return round_off(discount) * largest(worker_values, reachable)


@dataclass(frozen=True)
class Thresholds:
    """The largest gain and the largest Bellman residual that count as none, for one player."""

    gain: float
    residual: float

    @classmethod
    def of(
        cls,
        tolerance: float,
        scale: float,
        terms: float,
        step_discount: float,
        turn_discount: float,
    ) -> "Thresholds":
        """`scale` is the player's largest value in the model.

        `terms` is the largest reward that went into it, which sets the round-off where rewards
        cancel. The discounts are those of one step, and of one of the player's turns.
        """
        magnitude = max(scale, terms)
        return cls(
            gain=max(tolerance * scale, round_off(step_discount) * magnitude),
            residual=max(tolerance * (1 - turn_discount) * scale, 1e-13 * magnitude),
        )
