"""Follow logit equilibria from a high temperature, where there is only one, down towards 0.

The path can turn back on itself, so it is followed by its length and not by the temperature: each
step goes along the tangent, and Newton's method returns to the path at right angles.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from hrl_games.analysis.seats import Play
from hrl_games.analysis.solve.indifference import sharpened
from hrl_games.analysis.solve.logit import Evaluation, Logit
from hrl_games.core.arrays import Floats

MAX_STATES = 5_000
"""The most states for which a mixed equilibrium is sought, since each step is a factorisation."""

_BLUR = 1e-2
_FIRST_TRY, _COLDEST = 1e-3, 1e-11


def mixed_candidates(near: Play, limit: int, seed: int) -> Iterator[Play]:
    """Ever closer guesses at an equilibrium, from one path after another, until `limit` work.

    Each path starts from a blurred copy of `near`, so that few choices have to change on the way.
    """
    model = near.model
    if model.game.n_states > MAX_STATES or model.every_goal.size * model.game.n_states > 2**27:
        return
    rng = np.random.default_rng(seed)
    while model.meter.work <= limit:
        prior = Play(model, _blurred(near.manager, rng), _blurred(near.worker, rng))
        path, threshold = _Path(Logit(prior)), _FIRST_TRY
        while threshold > _COLDEST and model.meter.work <= limit and path.advance():
            if path.point[-1] < threshold:
                threshold = path.point[-1] / 4
                yield sharpened(Play(model, path.here.manager, path.here.worker))


def _blurred(policy: Floats, rng: np.random.Generator) -> Floats:
    """`policy` with some weight on every choice, unevenly, as a path forks at a symmetry."""
    weights = (policy + _BLUR) * rng.lognormal(0, 0.3, policy.shape)
    return np.asarray(weights / weights.sum(axis=-2, keepdims=True))


class _Path:
    def __init__(self, logit: Logit) -> None:
        self.logit, game = logit, logit.model.game
        size = 2 * game.n_states
        horizons = 1 / (1 - game.manager_discount), 1 / (1 - game.worker_discount)
        # Lengths count the mean change in value per step, so that no part of a point dominates.
        self.metric = np.append(np.repeat(np.power(horizons, -2.0), game.n_states) / size, 1.0)
        self.point = np.append(np.zeros(size), 10.0)
        self.tangent = np.append(np.zeros(size), -1.0)
        self.sign = 0.0
        self.step = 0.0
        while not self._move(iterations=30) and self.point[-1] < 1e15:
            self.point[-1] *= 10
        self.step = self.point[-1] / 2 if self.sign else 0.0

    def advance(self) -> bool:
        """Take one step, as long as will work. False if none will."""
        while self.step > 1e-9 * self.point[-1] and self.point[-1] < 1e16:
            self.step = min(self.step, 0.7 * self.point[-1] / max(abs(self.tangent[-1]), 0.05))
            if self._move(iterations=6):
                return True
            self.step /= 2
        return False

    def _move(self, iterations: int) -> bool:
        point, border = self.point + self.step * self.tangent, self.metric * self.tangent
        last, solve, sign, guess = math.inf, None, 0.0, None
        for iteration in range(iterations):
            if not point[-1] > 0:
                return False
            here = self.logit.evaluate(point)
            guess = guess or here
            if iteration == 0 or iteration > 1 or self.step == 0:
                solve, sign = self._factor(here, border)
            if solve is None:
                return False
            change = solve(np.append(here.residual, 0.0))
            point = point - change
            # A policy feels differences between values, in units of the temperature.
            size = (
                max(np.ptp(change[:-1].reshape(2, -1), axis=1).max(), abs(change[-1])) / point[-1]
            )
            if not 0 <= size < last and self.step:
                return False
            if size < 0.003:
                break
            last = 0.8 * size
        else:
            return False
        here = self.logit.evaluate(point)
        solve, sign = self._factor(here, border)
        # A change of sign means that the step has landed on a stretch that runs the other way.
        if solve is None or sign * self.sign < 0:
            return False
        tangent = solve(np.append(np.zeros(len(point) - 1), 1.0))
        self.tangent = tangent / math.sqrt(self.metric @ tangent**2)
        self.point, self.here, self.sign = point, here, sign
        self.step *= 2.0 if iteration < 2 else 1.4 if iteration < 4 else 1.0
        return True

    def _factor(
        self, at: Evaluation, border: Floats
    ) -> tuple[Callable[[Floats], Floats] | None, float]:
        """A solver for the derivatives with the row `border` added, and their determinant's sign."""
        from scipy.linalg import lapack

        in_values, in_temperature = at.derivatives()
        if not isinstance(in_values, np.ndarray):
            in_values = in_values.toarray()
        matrix = np.empty((len(border),) * 2, order="F")
        matrix[:-1, :-1], matrix[:-1, -1], matrix[-1] = in_values, in_temperature, border
        self.logit.model.meter.work += len(border) ** 3 // 50 + 5 * matrix.size
        factors, pivots, failed = lapack.dgetrf(matrix, overwrite_a=True)
        if failed or not np.isfinite(factors.diagonal()).all():
            return None, 0.0
        flips = (pivots != np.arange(len(pivots))).sum() + (factors.diagonal() < 0).sum()
        return lambda b: lapack.dgetrs(factors, pivots, b)[0], -1.0 if flips % 2 else 1.0
