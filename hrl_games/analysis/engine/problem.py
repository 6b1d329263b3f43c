"""One player's values over epochs, and the policy iteration that finds them.

Only S values cross an epoch's end, so the unknowns are those S values. A sweep backwards over the
clock is the Bellman operator on them, and the (S * G * T)-state matrix is never built.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hrl_games.analysis.engine import linear
from hrl_games.analysis.engine.flows import epoch_matrix
from hrl_games.analysis.engine.sweeps import NO_TABLE, Dynamics, Indices, sweep
from hrl_games.core.arrays import Bools, Floats, Ints
from hrl_games.core.errors import InputError

EPSILON = float(np.finfo(np.float64).eps)

CALL_WORK = 20_000
"""What one round of Python calls costs, in the unit of work: an outcome read by a kernel."""


@dataclass
class Meter:
    """Counts work, so that a budget gives the same result on every run."""

    work: int = 0


@dataclass(frozen=True, eq=False)
class Problem:
    """A reward to add up, and how goals and actions are chosen: by a policy, or to maximise it."""

    dynamics: Dynamics
    reward: Floats
    """[1 or G, 1 or T, A, S] Where actions maximise, -inf forbids one."""
    discount: float
    period: int
    manager: Floats | Bools
    """[G, S] The probability of each goal, or a mask of the goals to maximise over."""
    worker: Floats
    """[G, T, A, S] The probability of each action, or `NO_TABLE` to maximise."""
    meter: Meter

    @cached_property
    def choice(self) -> Indices:
        """[G, T, S] The maximising actions of the latest sweep."""
        n_goals, n_states = self.manager.shape
        return np.zeros((n_goals, self.period, n_states), np.uint32)

    def heads(self, tail: Floats, goals: Ints | None = None, q: Floats = NO_TABLE) -> Floats:
        """[G, S] The value of each goal at clock 0, given the values `tail` [S] an epoch later.

        Goals not among `goals` get 0. `q` [len(goals), T, A, S] receives the Q-values.
        """
        goals = np.arange(len(self.manager)) if goals is None else goals
        heads = np.zeros(self.manager.shape)
        self.meter.work += self._sweep_work(goals) + CALL_WORK
        arguments = self.dynamics, self.reward, self.discount, self.worker
        sweep(*arguments, goals, tail, heads, self.choice, q)
        return heads

    def table(self, tail: Floats, goals: Ints | None = None) -> Floats:
        """[G or len(goals), T, A, S] The Q-values in an epoch that is followed by `tail` [S]."""
        n_goals = len(self.manager if goals is None else goals)
        q = np.empty((n_goals, self.period, *self.reward.shape[2:]))
        self.meter.work += 2 * q.size
        self.heads(tail, goals, q)
        return q

    def solve(self, live: Bools, guess: Floats | None = None) -> Floats:
        """[S] The values at an epoch's start, to round-off, in the `live` [S] states.

        The other states keep their `guess`, or 0. This is policy iteration written as Newton's
        method. It stops on the residual and ignores any part of it that is round-off, so tied
        actions cannot make it cycle, and each step also refines the last one's linear solve.
        """
        values = np.zeros(len(live)) if guess is None else guess.copy()
        goals = np.flatnonzero((self.manager != 0)[:, live].any(axis=1))
        noise = 2 * EPSILON * min(self.period + 1, 1 / (1 - self.discount))
        fixed = self.worker.size > 0 and self.manager.dtype != bool
        # Before the policy settles, an exact evaluation would be wasted.
        accuracy = 1e-8 if fixed else np.clip((1 - self.discount**self.period) / 100, 1e-9, 1e-3)
        copies = self.dynamics.copies  # each has its own round-off
        correct, previous = None, np.full(copies, np.inf)
        # A manager that mixes many goals makes an evaluation cost several sweeps. With a small
        # discount, plain sweeps then find the policy sooner.
        steps, step = linear.plain_steps(self.discount**self.period, EPSILON), 0
        if guess is None and steps <= 20 and not fixed and self._mixes_widely(goals):
            values = self._iterate(values, goals, live, steps // 3)
        while True:
            before = self.meter.work
            heads = self.heads(values, goals)
            improved = np.where(live, self._values(heads), values)
            residual = (improved - values).reshape(-1, copies)
            size = np.abs(residual).max(axis=0)
            floor = noise * np.abs(improved).reshape(-1, copies).max(axis=0)
            if not math.isfinite(size.max()):
                raise InputError("the values overflow a float; scale the rewards down")
            if not (unsolved := size > floor + 1e-300).any():
                return improved
            # In exact arithmetic a step leaves no negative residual, so this is round-off.
            if ((size > previous / 2) & (residual < -floor - previous / 100)).any():
                noise *= 2
            sweep_work = self.meter.work - before
            if correct is None or not fixed:
                correct = self._evaluator(self._policy(heads), goals, live)
            residual *= unsolved & (np.abs(residual) > floor / 2)
            enough = float((floor[unsolved] / size[unsolved]).min()) / 8
            # A step that gained all that its evaluation allowed shows that the policy has settled.
            settled = step > 0 and size.max() <= 2 * accuracy * previous.max()
            wanted = max(min(accuracy, 1e-8) if settled else accuracy, enough)
            change = correct(residual.ravel(), wanted).reshape(-1, copies)
            values += live * (unsolved * change).ravel()
            # News of a distant reward travels one epoch with each step, however exact the
            # evaluation. So where progress is slow, plain sweeps get an equal share of the work.
            if step > 2 and not fixed and size.max() > previous.max() / 4:
                steps = (self.meter.work - before) // sweep_work - 4
                values = self._iterate(values, goals, live, steps)
            previous, step = size, step + 1

    def solve_everywhere(self, reachable: Bools) -> Floats:
        """[S] The values in every state. Large ones that are not `reachable` blur no others."""
        values = self.solve(reachable)
        return values if reachable.all() else self.solve(~reachable, values)

    def _iterate(self, values: Floats, goals: Ints, live: Bools, steps: int) -> Floats:
        for _ in range(steps):
            values = np.where(live, self._values(self.heads(values, goals)), values)
        return values

    def _mixes_widely(self, goals: Ints) -> bool:
        mixed = self.manager.dtype != bool and len(goals) > 8
        return mixed and 4 * np.count_nonzero(self.manager) > len(goals) * self.manager.shape[1]

    def _sweep_work(self, goals: Ints) -> int:
        return len(goals) * self.period * len(self.dynamics.target)

    def _values(self, heads: Floats) -> Floats:
        """[S] The values before the goal is chosen, given each goal's `heads` [G, S]."""
        if self.manager.dtype == bool:
            return np.asarray(np.where(self.manager, heads, -np.inf).max(axis=0))
        return np.asarray(np.einsum("gs,gs->s", self.manager, heads))

    def _policy(self, heads: Floats) -> Floats:
        """[G, S] The manager's policy, given each goal's `heads` [G, S]."""
        if self.manager.dtype == bool:
            return one_hot(np.where(self.manager, heads, -np.inf).argmax(axis=0), len(heads))
        return np.asarray(self.manager, np.float64)

    def _evaluator(
        self, manager: Floats, goals: Ints, live: Bools
    ) -> Callable[[Floats, float], Floats]:
        """A solver of `x = b + discount**T * P x` under the latest sweep's policies."""
        discount = self.discount**self.period
        sweeps = min(linear.plain_steps(discount, 1e-3), linear.KRYLOV_STEPS)
        chain = self._chain(
            manager, live, (sweeps + 2) * (self._sweep_work(goals) // 8 + CALL_WORK)
        )

        def solve(b: Floats, accuracy: float) -> Floats:
            nonlocal chain
            if chain is None:
                apply = self._transition(manager, goals, live)
                if (steps := linear.plain_steps(discount, accuracy)) <= linear.PLAIN_STEPS // 3:
                    return linear.iterate(apply, b, accuracy, steps)
                if (x := linear.minimal_residual(apply, b, accuracy)) is not None:
                    return x
                if (chain := self._chain(manager, live, steps * self._sweep_work(goals))) is None:
                    return linear.persist(apply, b, accuracy, discount)
            before = chain.work
            x = chain.solve(b, accuracy)
            self.meter.work += chain.work - before + 2 * CALL_WORK
            return x

        return solve

    def _chain(self, manager: Floats, live: Bools, limit: int) -> linear.SparseChain | None:
        """The epoch's matrix, unless it takes more than `limit` work or is far from sparse."""
        n_states = len(live)
        room = min(n_states**2, limit + n_states, max(2 * len(self.dynamics.target), 2**22))
        arrays = np.empty(n_states + 1, np.uint32), np.empty(room, np.uint32), np.empty(room)
        work = epoch_matrix(self.dynamics, manager, self.worker, self.choice, live, limit, *arrays)
        self.meter.work += 5 * abs(work)
        return linear.SparseChain(*arrays, self.discount**self.period) if work > 0 else None

    def _transition(self, manager: Floats, goals: Ints, live: Bools) -> linear.Map:
        """`x -> discount**T * P x` without the matrix: a sweep with no reward."""
        worker = self.worker if self.worker.size else one_hot(self.choice, self.reward.shape[2])
        unpaid = replace(self, reward=np.zeros((1, 1, *self.reward.shape[2:])), worker=worker)
        return lambda x: np.einsum("gs,gs->s", manager, unpaid.heads(x * live, goals)) * live


def one_hot(choice: Ints | Indices, count: int) -> Floats:
    """[..., count, S] The policy that takes `choice` [..., S]."""
    return np.ascontiguousarray(choice[..., None, :] == np.arange(count)[:, None], np.float64)
