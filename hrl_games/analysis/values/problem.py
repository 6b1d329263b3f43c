"""One player's values over epochs, and the policy iteration that finds them.

It is written as Newton's method: `improve` sweeps once and leaves a residual, and `evaluate` solves
for the change that removes it. The stopping rule ignores any part of the residual that is
round-off, so tied actions cannot make it cycle, and each step also refines the last one's solve.
"""

from typing import NamedTuple

import numpy as np

from hrl_games.analysis.values import linear
from hrl_games.analysis.values.convergence import Convergence, flushed
from hrl_games.analysis.values.epoch import Epoch
from hrl_games.analysis.values.evaluation import Evaluator
from hrl_games.analysis.values.front import propagated
from hrl_games.analysis.values.precision import EPSILON
from hrl_games.analysis.values.scouting import plateau, scouted
from hrl_games.core.arrays import Bools, Floats

_SCOUTING_STEP = 2
_EVEN_STEP = 7
"""The step at which plain sweeps get as much work as the evaluation."""
_MOST_SWEEPING = 3
"""They never get more than this many times as much."""
_MANY_GOALS, _FEW_SWEEPS = 8, 20
_LARGE, _THIN = 500, 0.1
"""A front is thin if it holds less than this share of a world with that many states or more."""


class Problem(Epoch):
    """An epoch that repeats for ever. The unknowns are the S values at its start."""

    def solve(self, live: Bools, guess: Floats | None = None, rough: bool = False) -> Floats:
        """[S] The values at an epoch's start in the `live` [S] states, each to its own round-off.

        The other states keep their `guess`, or 0. A `rough` solve needs only a few digits.
        """
        iteration = _PolicyIteration(self, live, rough)
        values = iteration.first_values() if guess is None else guess
        if not self.horizon.looks_ahead:
            return flushed(iteration.sweep(values, 1))
        while True:
            step = iteration.improve(values)
            residual = iteration.progress.unsolved(step.values - values, step.terms)
            if residual is None:
                return flushed(step.values)
            change = iteration.evaluate(step, residual)
            values = iteration.hasten(iteration.progress.corrected(values, change), step, change)


class _Improvement(NamedTuple):
    goal_values: Floats
    values: Floats
    terms: Floats
    """[S] The sum of the magnitudes that were added up, to get `values`."""
    began: int
    """The meter's reading before the sweep."""
    work: int


class _PolicyIteration:
    def __init__(self, epoch: Epoch, live: Bools, rough: bool) -> None:
        self.epoch, self.live, self.goals = epoch, live, epoch.goals_met(live)
        self.maximises = epoch.picks_actions or epoch.picks_goals
        self.progress = Convergence(epoch.horizon, self.maximises, rough)
        self._may_scout = True
        self._least_news = self.progress.noise / 8
        self._evaluator = Evaluator(epoch, self.goals, live)

    def first_values(self) -> Floats:
        """[S] Zeros; or a few plain sweeps from them, where that finds the policy sooner.

        That is so with a small discount and a manager that mixes many goals, which makes an
        evaluation cost several sweeps.
        """
        epoch, values, n_goals = self.epoch, np.zeros(len(self.live)), len(self.goals)
        if not epoch.picks_actions or epoch.picks_goals or n_goals <= _MANY_GOALS:
            return values
        sweeps = linear.plain_steps(epoch.horizon.contraction, EPSILON)
        mixes_widely = 4 * np.count_nonzero(epoch.given) > n_goals * len(values)
        return self.sweep(values, sweeps // 3) if mixes_widely and sweeps <= _FEW_SWEEPS else values

    def sweep(self, values: Floats, times: int) -> Floats:
        """[S] Value iteration."""
        for _ in range(times):
            goal_values = self.epoch.goal_values(values, self.goals)
            values = np.where(self.live, self.epoch.values(goal_values), values)
        return values

    def improve(self, values: Floats) -> _Improvement:
        """One sweep, which also makes the choices that are best for `values` [S]."""
        epoch, began = self.epoch, self.epoch.meter.work
        goal_values = epoch.goal_values(values, self.goals)
        improved = np.where(self.live, epoch.values(goal_values), values)
        work = epoch.meter.work - began
        if epoch.magnitude is None:
            terms = np.abs(improved)
        else:
            absolute = epoch.following(epoch.magnitude, epoch.policy(goal_values))
            terms = absolute.values(absolute.goal_values(np.abs(values), self.goals))
        return _Improvement(goal_values, improved, terms, began, work)

    def evaluate(self, step: _Improvement, residual: Floats) -> Floats:
        """[S] The change in the values that removes `residual` [S], under the choices of `step`."""
        progress, evaluator = self.progress, self._evaluator
        if self.maximises or progress.step == 0 or progress.wide != evaluator.direct:
            evaluator.adopt(self.epoch.policy(step.goal_values), progress.wide)
        return self.live * evaluator.solve(residual, progress.accuracy)

    def hasten(self, values: Floats, step: _Improvement, change: Floats) -> Floats:
        """[S] `values`, with news of distant rewards, which travels only one epoch a step.

        Values that still double get a guess, and so does a plateau. A thin front is followed.
        Elsewhere, if progress is slow, plain sweeps get a growing share of the work.
        """
        epoch, progress = self.epoch, self.progress
        if epoch.picks_actions and not epoch.candidates.size and progress.step == _SCOUTING_STEP:
            if ((change > step.terms / 2) & (step.values > 0)).any():
                return self._scouted(values)
        elif self.maximises and progress.step > _SCOUTING_STEP and progress.is_slow:
            n_live = np.count_nonzero(self.live)
            if n_live >= _LARGE * epoch.dynamics.copies:
                if progress.left < _THIN * n_live:
                    # A front can stir up round-off, so each passes on less than the last.
                    self._least_news *= 2
                    return propagated(epoch, self.goals, self.live, values, self._least_news)
                if self._may_scout and (level := plateau(values[self.live])):
                    # Only an exact evaluation keeps such small differences from the level.
                    self._may_scout, progress.wide = False, True
                    return self._scouted(values, level)
            even = (epoch.meter.work - step.began) // step.work
            return self.sweep(values, min(even + progress.step - _EVEN_STEP, _MOST_SWEEPING * even))
        return values

    def _scouted(self, values: Floats, level: float = 0.0) -> Floats:
        epoch = self.epoch
        epoch.meter.work += 5 * len(epoch.dynamics.target)
        guess = scouted(epoch.dynamics, epoch.horizon.discount, values, level)
        return np.where(self.live, guess, values)
