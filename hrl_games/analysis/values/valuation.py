"""A solved problem: its values at every level, and how far each can be trusted."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from hrl_games.analysis.values import underflow
from hrl_games.analysis.values.precision import TINY, value_error
from hrl_games.analysis.values.problem import Problem
from hrl_games.analysis.values.sweeps import NO_TABLE
from hrl_games.core.arrays import Bools, Floats
from hrl_games.game.backup import Indices


class Valuation:
    """An epoch of `problem` that is followed by `values` [S], and each part of it on first use.

    `sizes` gives the sizes of `values`; see `precision`. It is called only where rewards may
    cancel. Only what the `live` [S] states lead to has a meaning.
    """

    def __init__(
        self,
        problem: Problem,
        live: Bools,
        values: Floats,
        sizes: Callable[[], Floats] | None = None,
    ) -> None:
        self.problem, self.live, self.values, self._sizes = problem, live, values, sizes
        self.work = 0
        """What it took to `solve`."""

    @classmethod
    def solve(cls, problem: Problem, live: Bools, guess: Floats | None = None) -> "Valuation":
        """The solution of `problem`. `guess` [S] is a start for its values."""
        before = problem.meter.work
        solved = cls(problem, live, problem.solve(live, guess))
        solved.work = problem.meter.work - before
        return solved

    def before(self, problem: Problem, sign: float = 1.0) -> "Valuation":
        """One epoch of another `problem`, which is followed by `sign` times these values."""
        # Each sweep overwrites a problem's `choice`, so no two valuations may share one.
        return Valuation(replace(problem), self.live, sign * self.values, lambda: self.sizes)

    def under(self, manager: Floats) -> "Valuation":
        """The epoch before this one, in which the goals are drawn from `manager` [G, S]."""
        values = np.einsum("gs,gs->s", manager, self.goal_values)
        return Valuation(
            replace(self.problem),
            self.live,
            values,
            lambda: np.einsum("gs,gs->s", manager, self.absolute.goal_values),
        )

    @cached_property
    def goal_values(self) -> Floats:
        """[G, S] At clock 0, under each goal."""
        return self.problem.goal_values(self.values)

    @cached_property
    def points(self) -> Floats:
        """[G, T, S] At each of the worker's decision points."""
        return self._sweep(NO_TABLE)

    @cached_property
    def table(self) -> Floats:
        """[G, T, A, S] The Q-values."""
        n_goals, period, n_states = self.problem.choice.shape
        table = np.empty((n_goals, period, self.problem.reward.shape[2], n_states))
        self.points = self._sweep(table)
        return table

    @cached_property
    def choice(self) -> Indices:
        """[G, T, S] The worker's first maximising action at each decision point."""
        self.goal_values  # noqa: B018 (the sweep that makes the choice)
        return self.problem.choice

    @property
    def absolute(self) -> "Valuation":
        """A valuation of the same choices, whose magnitudes are the sizes of this one's values."""
        return self if self.problem.magnitude is None else self._of_magnitudes

    @property
    def sizes(self) -> Floats:
        """[S] The size of each of `values`."""
        return np.abs(self.absolute.values)

    @cached_property
    def lost(self) -> Bools:
        """[S] The states whose value may be wrong because it underflows."""
        if not underflow.possible(self.problem, self.values, self.values):
            return np.zeros(len(self.live), bool)
        return self._lost[0]

    @cached_property
    def lost_points(self) -> Bools:
        """[G, T, S] The same for the worker's decision points."""
        if not underflow.possible(self.problem, self.values, self.points):
            return np.zeros(self.points.shape, bool)
        return self._lost[1]

    @property
    def floor(self) -> Floats:
        """[S] A lower bound on the exact values."""
        floor: Floats = self.values - _error(self.problem) * self.sizes
        if self._sizes is None and self.problem.reward.min() >= 0:
            return np.where(self.values < TINY, 0.0, floor)  # whether or not they are `lost`
        return floor - TINY * self.lost

    @cached_property
    def ceiling(self) -> Floats:
        """[S] An upper bound on the exact values."""
        if self.problem.magnitude is not None:
            return ceiling(self.problem, self.live, self.values)
        return np.asarray(self.values + _error(self.problem) * self.sizes + TINY * self.lost)

    def _sweep(self, table: Floats) -> Floats:
        points = np.empty(self.problem.choice.shape)
        self.goal_values = self.problem.goal_values(self.values, q=table, points=points)
        return points

    @cached_property
    def _of_magnitudes(self) -> "Valuation":
        assert self.problem.magnitude is not None
        problem = self.problem.following(
            self.problem.magnitude, self.problem.policy(self.goal_values)
        )
        sizes = self._sizes() if self._sizes else problem.solve(self.live, rough=True)
        return Valuation(problem, self.live, sizes)

    @cached_property
    def _lost(self) -> tuple[Bools, Bools]:
        sizes = self.absolute
        entries = np.abs(sizes.table)
        states, points = underflow.lost(self.problem, self.sizes, np.abs(sizes.points), entries)
        return states & self.live, points


def shifted(problem: Problem, share: float) -> Problem:
    """`problem` with each reward raised by `share` of its magnitude."""
    magnitude = np.abs(problem.reward) if problem.magnitude is None else problem.magnitude
    return replace(problem, reward=problem.reward + share * magnitude)


def ceiling(problem: Problem, live: Bools, guess: Floats | None = None) -> Floats:
    """[S] An upper bound on the exact values of `problem`, from one solve.

    Where large rewards cancel, the truly best choice may look second best. So every reward is
    raised by its own round-off before the choices are made.
    """
    if problem.magnitude is None:
        return Valuation.solve(problem, live, guess).ceiling
    raised = Valuation.solve(shifted(problem, _error(problem)), live, guess)
    return np.asarray(raised.values + _error(problem) * np.abs(raised.values) + TINY * raised.lost)


def _error(problem: Problem) -> float:
    return value_error(problem.horizon.discount, problem.given.shape[1] // problem.dynamics.copies)
