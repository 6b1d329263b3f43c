"""Follow logit equilibria from a high temperature, where there is only one, down towards 0.

The path can turn back on itself, so it is followed by its length and not by the temperature: each
step goes along the tangent, and Newton's method returns to the path at right angles.
"""

import math
from collections.abc import Iterator

import numpy as np

from hrl_games.analysis.checks.tolerance import better_goals
from hrl_games.analysis.solvers.indifference import sharpened
from hrl_games.analysis.solvers.logit import Logit
from hrl_games.analysis.values.epoch import BestOf, Meter, one_hot
from hrl_games.analysis.values.play import Play
from hrl_games.analysis.values.valuation import Valuation
from hrl_games.core.arrays import Bools, Floats

MAX_STATES = 1_200
"""The most reachable states for which a mixed equilibrium is sought: each step is a dense LU."""

_BLUR = 0.1
_HOTTEST, _FIRST_TRY, _COLDEST = 1e15, 1e-3, 1e-11
_SETTLED = 0.2


def mixed_candidates(near: Play, limit: int, seed: int) -> Iterator[Play]:
    """Ever closer guesses at an equilibrium, from one path after another, until `limit` work.

    A path over all goals winds through a turn for nearly every state that has a close choice. So
    the manager is held to its goals in `near` and those that have tempted it since. A path that
    ends with a new temptation adds that goal, and the next path starts from where it ended.
    """
    model, rng = near.model, np.random.default_rng(seed)
    allowed = near.manager > 0
    allowed |= _tempting(near, allowed)
    while model.meter.work <= limit:
        prior = Play(model, _blurred(near.manager, allowed, rng), _blurred(near.worker, True, rng))
        path, threshold = _Path(Logit(prior), limit), _FIRST_TRY
        while threshold > _COLDEST and path.advance():
            if path.point[-1] < threshold:
                threshold = path.point[-1] / 4
                here = path.logit.evaluate(path.point)
                near = Play(model, here.manager, here.worker)
                if (added := _tempting(near, allowed)).any():
                    allowed |= added
                    break
                yield sharpened(near)


def _tempting(play: Play, allowed: Bools) -> Bools:
    """[G, S] The manager's best goal for one epoch, where it beats all that are `allowed`."""
    model = play.model
    played = Valuation.solve(model.problem("manager", play.manager, play.worker), model.live)
    goal_values = played.goal_values
    held = played.under(one_hot(BestOf(allowed).goals(goal_values), len(goal_values)))
    best = one_hot(model.any_goal.goals(goal_values), len(goal_values)) > 0
    return best & better_goals(model, played, held)


def _blurred(policy: Floats, allowed: Bools | bool, rng: np.random.Generator) -> Floats:
    """`policy` with weight on each `allowed` choice; unevenly, as a path forks at a symmetry."""
    weights = (policy + _BLUR) * allowed * rng.lognormal(0, 0.3, policy.shape)
    return np.asarray(weights / weights.sum(axis=-2, keepdims=True))


class _Path:
    """A point on the path, and the direction and length of the next step."""

    def __init__(self, logit: Logit, limit: int) -> None:
        self.limit = limit
        self.logit, game, size = logit, logit.model.game, 2 * len(logit.live)
        horizons = 1 / (1 - game.manager_discount), 1 / (1 - game.worker_discount)
        # Lengths count the mean change in value per step, so that no part of a point dominates.
        self.metric = np.append(np.repeat(np.power(horizons, -2.0), size // 2) / size, 1.0)
        self.point = np.append(np.zeros(size), 10.0)
        self.tangent = np.append(np.zeros(size), -1.0)
        self.sign = self.step = 0.0
        self._matrix = np.empty((size + 1, size + 1))
        while not self._move() and self.point[-1] < _HOTTEST:
            self.point[-1] *= 10
        self.step = self.point[-1] / 2 if self.sign else 0.0

    def advance(self) -> bool:
        """Take the longest step that succeeds. False if none does within the limit on work."""
        while self.step > 1e-9 * self.point[-1] and self.point[-1] < _HOTTEST:
            self.step = min(self.step, 0.7 * self.point[-1] / max(abs(self.tangent[-1]), 0.05))
            if self._move():
                return True
            self.step /= 2
        return False

    def _move(self) -> bool:
        point, last = self.point + self.step * self.tangent, math.inf
        self._matrix[-1] = self.metric * self.tangent
        sides = np.zeros((len(point), 2))
        sides[-1, 1] = 1
        for iteration in range(8):
            if self.logit.model.meter.work > self.limit:
                return False
            here = self.logit.evaluate(point)
            here.derivatives(self._matrix[:-1])
            sides[:-1, 0] = here.residual
            (change, tangent), sign = _solve(self._matrix, sides, self.logit.model.meter)
            point = point - change
            # A policy feels differences between values, in units of the temperature.
            felt = max(np.ptp(change[:-1].reshape(2, -1), axis=1).max(), abs(change[-1]))
            if not (sign and point[-1] > 0 and felt < last):
                return False
            if felt < _SETTLED * point[-1]:
                # The other sign means that the step has landed on a stretch that runs backwards.
                if sign * self.sign < 0:
                    return False
                self.point, self.sign = point, sign
                self.tangent = tangent / math.sqrt(self.metric @ tangent**2)
                self.step *= (2.0, 1.5, 1.0, 0.7)[min(iteration, 3)]
                return True
            last = 0.7 * felt if self.step else math.inf
        return False


def _solve(matrix: Floats, sides: Floats, meter: Meter) -> tuple[Floats, float]:
    """[2, N] The solutions for `sides` [N, 2], and the determinant's sign, or 0 if singular."""
    from scipy.linalg import lapack

    size = len(matrix)
    meter.work += size**3 // 50 + 2 * size**2
    factors, pivots, singular = lapack.dgetrf(matrix.T)
    flips = (pivots != np.arange(size)).sum() + (factors.diagonal() < 0).sum()
    if singular:
        return sides.T, 0.0
    return lapack.dgetrs(factors, pivots, sides, trans=1)[0].T, -1.0 if flips % 2 else 1.0
