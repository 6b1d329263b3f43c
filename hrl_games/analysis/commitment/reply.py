"""The worker's reply to a manager's policy, and what that reply earns the manager."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from hrl_games.analysis.engine.model import Model
from hrl_games.analysis.engine.problem import Problem, one_hot
from hrl_games.analysis.engine.sweeps import Indices
from hrl_games.analysis.seats import Play
from hrl_games.analysis.tolerance import tie_widths
from hrl_games.core.arrays import Bools, Floats


class Reply:
    """The worker's optimal actions against `manager` [G, S], at every reachable decision point.

    `guess` [S] is a start for the worker's values. `solved` is those values and their Q-table, if
    they are known.
    """

    def __init__(
        self,
        model: Model,
        manager: Floats,
        guess: Floats | None = None,
        solved: tuple[Floats, Floats] | None = None,
    ) -> None:
        self.model, self.manager = model, manager
        before = model.meter.work
        if solved is None:
            problem = model.problem("worker", manager)
            values = problem.solve(model.live, guess)
            solved = values, problem.table(values)
        self.worker_values, q = solved
        best = q.max(axis=2)
        narrow, wide = tie_widths(model, best)
        self.optimal: Bools = q >= (best - narrow)[:, :, None]
        """[G, T, A, S] The worker's optimal actions."""
        self.plausible = q >= (best - wide)[:, :, None] if (wide > narrow).any() else self.optimal
        """[G, T, A, S] Those, and any that round-off leaves in doubt."""
        model.meter.work += 3 * q.size
        self.work = model.meter.work - before

    @property
    def goals(self) -> tuple[int, ...]:
        """The manager's likeliest goal in each state."""
        return tuple(self.manager.argmax(axis=0).tolist())

    @cached_property
    def values(self) -> Floats:
        """[S] The manager's values when ties are broken in its favour."""
        return self.favourable(self.manager).solve(self.model.live)

    @cached_property
    def value(self) -> float:
        return float(self.model.start @ self.values)

    def ceiling(self) -> Floats:
        """[S] The manager's values if every doubtful action is optimal too."""
        if self.plausible is self.optimal:
            return self.values
        return restricted(self.model, self.manager, self.plausible).solve(self.model.live)

    def adverse_value(self) -> float:
        """The manager's value from the start when ties are broken against it."""
        problem = restricted(self.model, self.manager, self.optimal, sign=-1.0)
        return 0.0 - float(self.model.start @ problem.solve(self.model.live))

    def favourable(self, manager: Floats | Bools) -> Problem:
        """The manager's problem when it also chooses among the worker's optimal actions."""
        return restricted(self.model, manager, self.optimal)

    def play(self) -> Play:
        """The manager's policy, with the pure optimal reply that suits it best."""
        problem = self.favourable(self.manager)
        problem.heads(self.values)
        return self.completed(problem.choice)

    def completed(self, choice: Indices) -> Play:
        """The manager's policy with `choice` [G, T, S], made optimal at unreachable points too."""
        model = self.model
        if not model.reachable.all():
            problem = model.problem("worker", self.manager)
            problem.heads(problem.solve(~model.live, self.worker_values))
            choice = np.where(model.reachable, choice, problem.choice)
        return Play(model, self.manager, one_hot(choice, model.game.n_actions))


def restricted(model: Model, manager: Floats | Bools, actions: Bools, sign: float = 1.0) -> Problem:
    """Maximise `sign` times the manager's value, using only `actions` [G, T, A, S]."""
    model.meter.work += 2 * actions.size
    reward = np.where(actions, sign * model.world_reward, -np.inf)
    return replace(model.problem("manager", manager), reward=reward)
