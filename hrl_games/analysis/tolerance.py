"""The rules that turn a relative tolerance into thresholds in reward units."""

from dataclasses import dataclass

import numpy as np

from hrl_games.analysis.engine.model import Model
from hrl_games.analysis.engine.problem import EPSILON
from hrl_games.core.arrays import Bools, Floats

DEFAULT_TOLERANCE = 1e-6

_OUTLIER = 100
"""How many times the largest optimal value a bad choice may count for in a player's scale."""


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


def goal_tie(model: Model, heads: Floats) -> Floats:
    """[copies] The gap within which two goals tie, given the manager's Q-values `heads` [G, S].

    A goal with a large penalty widens it only by that goal's own round-off.
    """
    best, largest = (model.largest(values, model.live) for values in (heads.max(axis=0), heads))
    return np.maximum(tie_shares(model.game.manager_discount)[0] * best, 16 * EPSILON * largest)


def scale_of(model: Model, q: Floats, best: Floats, reachable: Bools) -> tuple[float, float]:
    """A player's scale, and the largest magnitude in its optimal table `q` [..., choices, S].

    `best` [..., S] holds the rows' maxima. The two figures are the same unless a choice is so bad
    that, as the scale, it would hide a real gain among the others.
    """
    entries = reachable[..., None, :]
    largest = float(model.largest(q, entries)[0])
    usual = float(model.largest(best, reachable)[0])
    if usual == 0:  # good play costs nothing, so the mildest mistake gives the unit
        usual = -float(q.max(where=entries & (q < 0), initial=-largest))
    return min(largest, _OUTLIER * usual), largest


@dataclass(frozen=True)
class Thresholds:
    """The largest gain and the largest Bellman residual that count as none, for one player."""

    gain: float
    residual: float
