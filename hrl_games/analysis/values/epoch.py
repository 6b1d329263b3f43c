"""One player's Bellman operator over an epoch.

Only S values cross an epoch's end. A sweep backwards over the clock is the operator on them, and
the (S * G * T)-state matrix is never built.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from hrl_games.analysis.values.sweeps import NO_MASK, NO_POINTS, NO_TABLE, Dynamics, Indices, sweep
from hrl_games.core.arrays import Bools, Floats, Ints

CALL_WORK = 20_000
"""What one round of Python calls costs, in the unit of work: an outcome read by a kernel."""


@dataclass
class Meter:
    """Counts work, so that a budget gives the same result on every run."""

    work: int = 0


@dataclass(frozen=True, eq=False)
class Epoch:
    """A reward to add up, and how goals and actions are chosen: by a policy, or to maximise it."""

    dynamics: Dynamics
    reward: Floats
    """[1 or G, 1 or T, A, S]"""
    magnitude: Floats | None
    """[1 or G, 1 or T, A, S] The mean absolute reward, or `None` if no two differ in sign."""
    discount: float
    period: int
    manager: Floats | Bools
    """[G, S] The probability of each goal, or a mask of the goals to maximise over."""
    worker: Floats
    """[G, T, A, S] The probability of each action, or `NO_TABLE` to maximise."""
    meter: Meter
    allowed: Bools = field(default_factory=lambda: NO_MASK)
    """[G, T, A, S] The actions to maximise over; by default all."""
    actions: Indices | None = None
    """[G, T, S] Given with `NO_TABLE`, the worker takes these and does not maximise."""

    @cached_property
    def choice(self) -> Indices:
        """[G, T, S] The worker's actions in the latest sweep, unless it has a policy."""
        if self.actions is not None:
            return self.actions
        n_goals, n_states = self.manager.shape
        return np.zeros((n_goals, self.period, n_states), np.uint32)

    @property
    def maximises(self) -> bool:
        """Whether the worker's actions are chosen to maximise."""
        return not self.worker.size and self.actions is None

    def heads(
        self,
        tail: Floats,
        goals: Ints | None = None,
        q: Floats = NO_TABLE,
        points: Floats = NO_POINTS,
    ) -> Floats:
        """[G, S] The value of each goal at clock 0, given the values `tail` [S] an epoch later.

        Goals not among `goals` get 0. `q` [len(goals), T, A, S] receives the Q-values, and `points`
        [len(goals), T, S] the value of each of the worker's decision points.
        """
        goals = np.arange(len(self.manager)) if goals is None else goals
        heads = np.zeros(self.manager.shape)
        self.meter.work += self.sweep_work(goals) + 2 * (q.size + points.size) + CALL_WORK
        worker = self.worker, self.choice, self.actions is not None, self.allowed
        sweep(self.dynamics, self.reward, self.discount, *worker, goals, tail, heads, points, q)
        return heads

    def table(self, tail: Floats, goals: Ints | None = None) -> Floats:
        """[G or len(goals), T, A, S] The Q-values in an epoch that is followed by `tail` [S]."""
        n_goals = len(self.manager if goals is None else goals)
        q = np.empty((n_goals, self.period, *self.reward.shape[2:]))
        self.heads(tail, goals, q)
        return q

    def following(self, reward: Floats, manager: Floats) -> Self:
        """Add up a `reward` of one sign, under `manager` [G, S] and the latest sweep's actions."""
        actions = None if self.worker.size else self.choice
        return replace(self, reward=reward, magnitude=None, manager=manager, actions=actions)

    def sweep_work(self, goals: Ints) -> int:
        return len(goals) * self.period * len(self.dynamics.target)

    def values(self, heads: Floats) -> Floats:
        """[S] The values before the goal is chosen, given each goal's `heads` [G, S]."""
        if self.manager.dtype == bool:
            return np.asarray(np.where(self.manager, heads, -np.inf).max(axis=0))
        return np.asarray(np.einsum("gs,gs->s", self.manager, heads))

    def policy(self, heads: Floats) -> Floats:
        """[G, S] The manager's policy, given each goal's `heads` [G, S]."""
        if self.manager.dtype == bool:
            return one_hot(np.where(self.manager, heads, -np.inf).argmax(axis=0), len(heads))
        return np.asarray(self.manager, np.float64)


def one_hot(choice: Ints | Indices, count: int) -> Floats:
    """[..., count, S] The policy that takes `choice` [..., S]."""
    return np.ascontiguousarray(choice[..., None, :] == np.arange(count)[:, None], np.float64)
