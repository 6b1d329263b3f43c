"""The rules that turn a relative tolerance into thresholds in reward units."""

from dataclasses import dataclass

import numpy as np

from hrl_games.analysis.engine.model import Model
from hrl_games.analysis.engine.problem import EPSILON
from hrl_games.core.arrays import Floats

DEFAULT_TOLERANCE = 1e-6


def value_error(discount: float) -> float:
    """The relative error of a solved value, given the discount of one step."""
    return 4 * EPSILON / (1 - discount)


def round_off(discount: float) -> float:
    """The relative difference that round-off alone may put between two values, with room."""
    return max(1e-11, 4 * value_error(discount))


def tie_shares(discount: float) -> tuple[float, float]:
    """Relative gaps: within the first, two values tie; past the second, they surely do not.

    The two differ only for a discount above 0.9999, where a lapse the size of round-off at every
    step can add up to a real loss.
    """
    wide = round_off(discount)
    return min(wide, max(DEFAULT_TOLERANCE * (1 - discount) / 2, 16 * EPSILON)), wide


def tie_widths(model: Model, worker_values: Floats) -> tuple[Floats, Floats]:
    """[S] each: `tie_shares` for the worker, in reward units.

    The scale is that of the optimal `worker_values` [G, T, S]. It leaves out bad actions, so that a
    large penalty on one cannot make others tie.
    """
    scale = np.tile(model.largest(worker_values, model.reachable), model.game.n_states)
    narrow, wide = tie_shares(model.game.worker_discount)
    return narrow * scale, wide * scale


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
