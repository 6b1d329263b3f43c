"""Turn a nearly cold logit equilibrium into an exact one with the same support.

A player mixes only where it is indifferent. That gives one equation for each probability that is
free to move, and Newton's method solves them.
"""

import numpy as np

from hrl_games.analysis.values.play import Play
from hrl_games.analysis.values.precision import TINY
from hrl_games.analysis.values.valuation import Valuation
from hrl_games.core.arrays import Bools, Floats
from hrl_games.game.game import PLAYERS

_NEGLIGIBLE = 1e-4
_MAX_UNKNOWNS = 150
_NUDGE = 1e-6


class _Support:
    """The probabilities of `policy` [..., choices, S] that are free, at `reachable` points."""

    def __init__(self, policy: Floats, reachable: Bools) -> None:
        policy = np.where(policy < _NEGLIGIBLE * policy.max(axis=-2, keepdims=True), 0.0, policy)
        self.policy = policy / policy.sum(axis=-2, keepdims=True)
        self.likeliest = self.policy.argmax(axis=-2, keepdims=True)
        others = np.arange(policy.shape[-2])[:, None] != self.likeliest
        self.free = (self.policy > 0) & others & reachable[..., None, :]

    def with_probabilities(self, probabilities: Floats) -> Floats:
        policy = self.policy.copy()
        policy[self.free] = np.maximum(probabilities, 0.0)
        np.put_along_axis(policy, self.likeliest, 0.0, axis=-2)
        rest = np.maximum(1 - policy.sum(axis=-2, keepdims=True), 0.0)
        np.put_along_axis(policy, self.likeliest, rest, axis=-2)
        return np.asarray(policy / policy.sum(axis=-2, keepdims=True))

    def gaps(self, q: Floats) -> Floats:
        """How much more each free choice is worth than its decision point's likeliest."""
        return np.asarray((q - np.take_along_axis(q, self.likeliest, axis=-2))[self.free])

    def scales(self, sizes: Floats) -> Floats:
        """The size of the two values that each gap lies between, given the Q-values' `sizes`."""
        sizes = np.abs(sizes)
        both = sizes + np.take_along_axis(sizes, self.likeliest, axis=-2)
        return np.asarray(both[self.free] + TINY)


def sharpened(play: Play) -> Play:
    """`play` with negligible choices dropped and the rest balanced, as far as that is possible."""
    model = play.model
    manager, worker = _Support(play.manager, model.live), _Support(play.worker, model.reachable)
    cut = int(manager.free.sum())

    def played(point: Floats) -> Play:
        return Play(
            model, manager.with_probabilities(point[:cut]), worker.with_probabilities(point[cut:])
        )

    def valuations(point: Floats) -> list[Valuation]:
        trial = played(point)
        problems = (model.problem(player, trial.manager, trial.worker) for player in PLAYERS)
        return [Valuation.solve(problem, model.live) for problem in problems]

    def gaps(first: Valuation, second: Valuation) -> Floats:
        return np.concatenate([manager.gaps(first.goal_values), worker.gaps(second.table)])

    point = np.concatenate([manager.policy[manager.free], worker.policy[worker.free]])
    first, second = valuations(point)
    residual = gaps(first, second)
    sizes = first.absolute.goal_values, second.absolute.table
    scale = np.concatenate([manager.scales(sizes[0]), worker.scales(sizes[1])])
    # Choices that tie whatever the others do need no balancing, and gridworlds have thousands.
    moving = np.flatnonzero(np.abs(residual / scale) > 1e-13)
    if not 0 < len(moving) <= _MAX_UNKNOWNS:
        return played(point)
    jacobian = np.empty((len(point), len(moving)))
    for column, unknown in enumerate(moving):
        nudged = point.copy()
        nudged[unknown] += _NUDGE
        jacobian[:, column] = (gaps(*valuations(nudged)) - residual) / (_NUDGE * scale)
    inverse = np.linalg.pinv(jacobian, rcond=1e-7)
    for _ in range(20):
        trial = point.copy()
        trial[moving] -= inverse @ (residual / scale)
        found = gaps(*valuations(trial))
        if np.abs(found / scale).max() >= 0.9 * np.abs(residual / scale).max():
            break
        point, residual = trial, found
    return played(point)
