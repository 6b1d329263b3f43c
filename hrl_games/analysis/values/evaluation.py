"""Evaluate the policies of an epoch's latest sweep, with its matrix or without."""

import numpy as np

from hrl_games.analysis.values import linear
from hrl_games.analysis.values.epoch import CALL_WORK, Epoch
from hrl_games.analysis.values.flows import epoch_matrix
from hrl_games.core.arrays import Bools, Floats, Ints


class Evaluator:
    """Solves `x = b + discount * P x` in the `live` [S] states, where only `goals` are met.

    `discount` is that of the shortest epoch, and P holds what longer ones are discounted besides.
    """

    def __init__(self, epoch: Epoch, goals: Ints, live: Bools) -> None:
        self.epoch, self.goals, self.live = epoch, goals, live
        self.discount = epoch.horizon.contraction
        self._chain: linear.SparseChain | None = None
        self.direct, self._may_be_narrow = False, True

    def adopt(self, manager: Floats, direct: bool) -> None:
        """Take P from `manager` [G, S] and the latest sweep's actions.

        `direct` tries harder to build P and to factorise it, which solves the smallest values too.
        """
        self._manager, self.direct = manager, direct
        sweeps = min(linear.plain_steps(self.discount, 1e-3), linear.KRYLOV_STEPS) + 2 + 80 * direct
        self._build(sweeps * (self.epoch.sweep_work(self.goals) // 8 + CALL_WORK))

    def solve(self, b: Floats, accuracy: float) -> Floats:
        """[S] An `x` whose residual is at most `accuracy` times the largest of `b` [S]."""
        if self._chain is None:
            apply = self._transition()
            if (steps := linear.plain_steps(self.discount, accuracy)) <= linear.PLAIN_STEPS // 3:
                return linear.iterate(apply, b, accuracy, steps)
            if (x := linear.minimal_residual(apply, b, accuracy)) is not None:
                return x
            self._build(steps * self.epoch.sweep_work(self.goals))
        if (chain := self._chain) is None:
            return linear.persist(apply, b, accuracy, self.discount)
        before = chain.work
        if self.direct and self._may_be_narrow and not chain.is_simple:
            self._may_be_narrow = chain.banded is not None
        x = chain.solve(b, accuracy, self.direct and self._may_be_narrow)
        self.epoch.meter.work += chain.work - before + 2 * CALL_WORK
        return x

    def _build(self, limit: int) -> None:
        """The epoch's matrix, unless it takes more than `limit` work or is far from sparse."""
        epoch, n_states = self.epoch, len(self.live)
        room = min(n_states**2, limit + n_states, max(2 * len(epoch.dynamics.target), 2**22))
        self._chain = None
        arrays = np.empty(n_states + 1, np.uint32), np.empty(room, np.uint32), np.empty(room)
        policies = self._manager, epoch.worker, epoch.choice
        horizon = epoch.horizon
        beyond = np.maximum(np.arange(1, horizon.period + 1) - horizon.shortest, 0)
        factors = horizon.discount**beyond
        work = epoch_matrix(
            epoch.dynamics, *policies, factors, 0 * beyond, self.live, limit, *arrays
        )
        epoch.meter.work += 5 * abs(work)
        self._chain = linear.SparseChain(*arrays, self.discount) if work > 0 else None

    def _transition(self) -> linear.Map:
        """`x -> discount * P x` without the matrix: a sweep with no reward."""
        epoch, live = self.epoch, self.live
        unpaid = epoch.following(np.zeros((1, 1, *epoch.reward.shape[2:])), self._manager)
        return lambda x: unpaid.values(unpaid.goal_values(x * live, self.goals)) * live
