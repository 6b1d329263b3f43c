"""One player's values over epochs, and the policy iteration that finds them."""

import numpy as np

from hrl_games.analysis.values import linear
from hrl_games.analysis.values.convergence import Convergence, flushed
from hrl_games.analysis.values.epoch import Epoch
from hrl_games.analysis.values.evaluation import Evaluator
from hrl_games.analysis.values.precision import EPSILON
from hrl_games.analysis.values.scouting import scouted
from hrl_games.core.arrays import Bools, Floats, Ints

_SCOUTING_STEP = 2


class Problem(Epoch):
    """An epoch that repeats for ever. The unknowns are the S values at its start."""

    def solve(self, live: Bools, guess: Floats | None = None, rough: bool = False) -> Floats:
        """[S] The values at an epoch's start in the `live` [S] states, each to its own round-off.

        The other states keep their `guess`, or 0. A `rough` solve needs only a few digits. This is
        policy iteration written as Newton's method. It stops on the residual and ignores any part
        of it that is round-off, so tied actions cannot make it cycle, and each step also refines
        the last one's linear solve.
        """
        goals = np.flatnonzero((self.manager != 0)[:, live].any(axis=1))
        improves = self.maximises or self.manager.dtype == bool
        values = self._first_values(goals, live, improves) if guess is None else guess
        progress = Convergence(self.discount, self.period, improves, rough)
        evaluator = Evaluator(self, goals, live)
        while True:
            before = self.meter.work
            heads = self.heads(values, goals)
            improved = np.where(live, self.values(heads), values)
            sweep_work, was_wide = self.meter.work - before, progress.wide
            terms = self._terms(values, improved, heads, goals)
            if (residual := progress.unsolved(improved - values, terms)) is None:
                return flushed(improved)
            if improves or progress.step == 0 or progress.wide != was_wide:
                evaluator.adopt(self.policy(heads), progress.wide)
            change = live * evaluator.solve(residual, progress.accuracy)
            values = progress.corrected(values, change)
            # News of a distant reward travels one epoch with each step, however exact the
            # evaluation. So values that still double get a guess, and where progress is slow,
            # plain sweeps get a growing share of the work.
            if self.maximises and not self.allowed.size and progress.step == _SCOUTING_STEP:
                if ((change > terms / 2) & (improved > 0)).any():
                    values = np.where(live, scouted(self.dynamics, self.discount, values), values)
                    self.meter.work += 5 * len(self.dynamics.target)
            elif improves and progress.step > _SCOUTING_STEP and progress.is_slow:
                sweeps = (self.meter.work - before) // sweep_work
                sweeps = min(sweeps + progress.step - 7, 3 * sweeps)
                values = self._iterate(values, goals, live, sweeps)

    def _first_values(self, goals: Ints, live: Bools, improves: bool) -> Floats:
        """[S] Zeros; or a few plain sweeps from them, where that finds the policy sooner.

        That is so with a small discount and a manager that mixes many goals, which makes an
        evaluation cost several sweeps.
        """
        values, steps = np.zeros(len(live)), linear.plain_steps(self.discount**self.period, EPSILON)
        mixed = self.manager.dtype != bool and len(goals) > 8
        widely = mixed and 4 * np.count_nonzero(self.manager) > len(goals) * len(live)
        if improves and widely and steps <= 20:
            return self._iterate(values, goals, live, steps // 3)
        return values

    def _terms(self, values: Floats, improved: Floats, heads: Floats, goals: Ints) -> Floats:
        """[S] The sum of the magnitudes that the latest sweep added up, to get `improved`."""
        if self.magnitude is None:
            return np.abs(improved)
        absolute = self.following(self.magnitude, self.policy(heads))
        return absolute.values(absolute.heads(np.abs(values), goals))

    def _iterate(self, values: Floats, goals: Ints, live: Bools, steps: int) -> Floats:
        for _ in range(steps):
            values = np.where(live, self.values(self.heads(values, goals)), values)
        return values
