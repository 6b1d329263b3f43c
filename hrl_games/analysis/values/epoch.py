"""One player's Bellman operator over an epoch.

Only S values cross an epoch's end, however long it lasts. A sweep backwards over the clock is the
operator on them, and the (S * G * T)-state matrix is never built.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from hrl_games.analysis.values.sweeps import NO_MASK, NO_POINTS, NO_TABLE, sweep
from hrl_games.core.arrays import Bools, Floats, Ints
from hrl_games.game.backup import Dynamics, Indices

CALL_WORK = 20_000
"""What one round of Python calls costs, in the unit of work: an outcome read by a kernel."""


@dataclass
class Meter:
    """Counts work, so that a budget gives the same result on every run."""

    work: int = 0


class Horizon(NamedTuple):
    """How a player weighs the steps of an epoch, and what follows it."""

    discount: float
    """Of one step."""
    period: int
    shortest: int
    """No epoch has fewer steps."""
    looks_ahead: bool = True
    """Whether anything counts after the epoch's end."""

    @property
    def contraction(self) -> float:
        """The most that the values after an epoch can weigh at its start."""
        return self.discount**self.shortest if self.looks_ahead else 0.0


@dataclass(frozen=True, eq=False)
class BestOf:
    """In place of a manager's policy: the `allowed` [G, S] goal that adds up to most."""

    allowed: Bools

    def values(self, goal_values: Floats) -> Floats:
        """[S] The largest of `goal_values` [G, S]."""
        return np.asarray(np.where(self.allowed, goal_values, -np.inf).max(axis=0))

    def goals(self, goal_values: Floats) -> Ints:
        """[S] The first goal that has it."""
        return np.asarray(np.where(self.allowed, goal_values, -np.inf).argmax(axis=0))


@dataclass(frozen=True, eq=False)
class Epoch:
    """A reward to add up, and how goals and actions are chosen: by a policy, or to maximise it."""

    dynamics: Dynamics
    reward: Floats
    """[1 or G, 1 or T, A, S]"""
    magnitude: Floats | None
    """[1 or G, 1 or T, A, S] The mean absolute reward, or `None` if no two differ in sign."""
    horizon: Horizon
    manager: Floats | BestOf
    """[G, S] The probability of each goal."""
    worker: Floats
    """[G, T, A, S] The probability of each action, or `NO_TABLE` to maximise."""
    meter: Meter
    candidates: Bools = field(default_factory=lambda: NO_MASK)
    """[G, T, A, S] The actions to maximise over; by default all."""
    actions: Indices | None = None
    """[G, T, S] Given with `NO_TABLE`, the worker takes these and does not maximise."""

    @cached_property
    def given(self) -> Bools:
        """[G, S] The goals that the manager may give."""
        return self.manager.allowed if isinstance(self.manager, BestOf) else self.manager != 0

    @cached_property
    def choice(self) -> Indices:
        """[G, T, S] The worker's actions in the latest sweep, unless it has a policy."""
        if self.actions is not None:
            return self.actions
        n_goals, n_states = self.given.shape
        return np.zeros((n_goals, self.horizon.period, n_states), np.uint32)

    @property
    def picks_goals(self) -> bool:
        """Whether the manager's goals are chosen to maximise."""
        return isinstance(self.manager, BestOf)

    @property
    def picks_actions(self) -> bool:
        """Whether the worker's actions are chosen to maximise."""
        return not self.worker.size and self.actions is None

    def goals_met(self, live: Bools) -> Ints:
        """The goals that may be in force in epochs from the `live` [S] states: whole groups."""
        if self.dynamics.group > 1:
            return np.arange(self.dynamics.group)
        return np.flatnonzero(self.given[:, live].any(axis=1))

    def goal_values(
        self,
        end_values: Floats,
        goals: Ints | None = None,
        q: Floats = NO_TABLE,
        points: Floats = NO_POINTS,
    ) -> Floats:
        """[G, S] The value of each goal at clock 0, given the `end_values` [S] after the epoch.

        Goals not among `goals`, which are whole groups, get 0. `q` [len(goals), T, A, S] receives
        the Q-values, and `points` [len(goals), T, S] the value of each of the worker's decisions.
        """
        goals = np.arange(len(self.given)) if goals is None else goals
        found, discount = np.zeros(self.given.shape), self.horizon.discount
        after = end_values if self.horizon.looks_ahead else np.zeros(len(end_values))
        self.meter.work += self.sweep_work(goals) + 2 * (q.size + points.size) + CALL_WORK
        worker = self.worker, self.choice, self.actions is not None, self.candidates
        sweep(self.dynamics, self.reward, discount, *worker, goals, after, found, points, q)
        return found

    def table(self, end_values: Floats, goals: Ints) -> Floats:
        """[len(goals), T, A, S] The Q-values in an epoch that is followed by `end_values` [S]."""
        q = np.empty((len(goals), self.horizon.period, *self.reward.shape[2:]))
        self.goal_values(end_values, goals, q)
        return q

    def following(self, reward: Floats, manager: Floats) -> Self:
        """Add up a `reward` of one sign, under `manager` [G, S] and the latest sweep's actions."""
        actions = None if self.worker.size else self.choice
        return replace(self, reward=reward, magnitude=None, manager=manager, actions=actions)

    def sweep_work(self, goals: Ints) -> int:
        return len(goals) * self.horizon.period * len(self.dynamics.target)

    def values(self, goal_values: Floats) -> Floats:
        """[S] The values before the goal is chosen, given `goal_values` [G, S]."""
        if isinstance(self.manager, BestOf):
            return self.manager.values(goal_values)
        return np.asarray(np.einsum("gs,gs->s", self.manager, goal_values))

    def policy(self, goal_values: Floats) -> Floats:
        """[G, S] The manager's policy, given `goal_values` [G, S]."""
        if isinstance(self.manager, BestOf):
            return one_hot(self.manager.goals(goal_values), len(goal_values))
        return self.manager


def one_hot(choice: Ints | Indices, count: int) -> Floats:
    """[..., count, S] The policy that takes `choice` [..., S]."""
    return np.ascontiguousarray(choice[..., None, :] == np.arange(count)[:, None], np.float64)
