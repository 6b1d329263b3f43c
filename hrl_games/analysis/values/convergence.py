"""The stopping rule of policy iteration: each state is solved to its own round-off."""

import math

import numpy as np

from hrl_games.analysis.values.epoch import Horizon
from hrl_games.analysis.values.precision import EPSILON
from hrl_games.core.arrays import Bools, Floats
from hrl_games.core.errors import InputError

_LEAST_RESIDUAL, _LEAST_VALUE = 1e-310, 1e-305
_COLLAPSE = 1e-5
_FINE, _COARSE = 1e-8, 1e-3
"""The accuracy of an evaluation once the policy has settled, and at most before that."""
_WIDE_RANGE = 1e-28


class Convergence:
    """Follows one solve, in which a residual below a share of a state's own terms is round-off.

    A linear solver may be accurate only relative to the largest residual that it is given. So it
    gets no residual that is round-off, and the states are solved from the largest to the smallest.
    """

    def __init__(self, horizon: Horizon, improves: bool, rough: bool) -> None:
        self._discount = horizon.contraction
        self.noise = 2 * EPSILON * min(horizon.period + 1, 1 / (1 - horizon.discount))
        if rough:
            self.noise = max(self.noise, 1e-4 * (1 - self._discount))
        # Before the policy settles, an exact evaluation would be wasted.
        self._usual = min(max((1 - self._discount) / 100, 1e-9), _COARSE) if improves else _FINE
        self.step = -1
        self.size = self.previous = math.inf
        """The largest residual that is left to solve, now and one step ago."""
        self.left = 0
        """How many states have such a residual."""
        self.wide = False
        """Whether the values span more scales than a few evaluations by iteration can solve."""
        self._enough = 0.0
        self._collapsed: Bools | bool = False

    @property
    def accuracy(self) -> float:
        """The share of `size` that the next evaluation may leave."""
        # A step that gained all that its evaluation allowed shows that the policy has settled.
        settled = self.step > 0 and self.size <= 2 * self._usual * self.previous
        return max(min(self._usual, _FINE) if settled or self.wide else self._usual, self._enough)

    @property
    def is_slow(self) -> bool:
        """Whether the latest step gained little more than a plain sweep does."""
        return self.size > self.previous * self._discount / 4

    def unsolved(self, residual: Floats, terms: Floats) -> Floats | None:
        """[S] The part of `residual` that is not round-off, or `None` if all of it is.

        `terms` [S] is the sum of the magnitudes that one backup adds up.
        """
        magnitude, floor = np.abs(residual), self.noise * terms + _LEAST_RESIDUAL
        _require_finite(magnitude)
        if not (left := magnitude > floor).any():
            return None
        self.previous, self.size = self.size, float(magnitude[left].max())
        self.left = int(np.count_nonzero(left))
        self.step, self._enough = self.step + 1, float(floor[left].min()) / self.size / 8
        self.wide |= self.step > 0 and self._enough < _WIDE_RANGE
        if self.size > self.previous / 2:
            # In exact arithmetic a step leaves no negative residual, so this is round-off too.
            negative = (residual < -floor - self.previous / 100) & (magnitude < 1e4 * floor)
            if negative.any():
                self.noise *= 2
        return np.where((magnitude > floor / 2) & (magnitude <= self.size), residual, 0.0)

    def corrected(self, values: Floats, change: Floats) -> Floats:
        """[S] `values` plus `change`, without what is left of values that should be exactly 0.

        A correction removes a wrong value only up to its own error, so a true 0 shows as a value
        that collapses at every step. All values that small then start again from 0.
        """
        before, values = np.abs(values), values + change
        after = np.abs(values)
        collapsed = after < _COLLAPSE * before
        if (again := collapsed & self._collapsed).any():
            values[(after < _COLLAPSE * before[again].max()) & (change != 0)] = 0
        self._collapsed = collapsed
        return values


def flushed(values: Floats) -> Floats:
    """`values`, with 0 for those that are too small to have been solved."""
    magnitude = np.abs(values)
    _require_finite(magnitude)
    return np.where(magnitude < _LEAST_VALUE, 0.0, values)


def _require_finite(magnitude: Floats) -> None:
    if not math.isfinite(magnitude.max()):
        raise InputError("the values overflow a float; scale the rewards down")
