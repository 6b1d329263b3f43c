"""Which actions may be the worker's best response, when the manager keeps to allowed goals.

The worker's Q-values lie between those for the goals that suit it worst and best. An action whose
upper value is below another's lower value is never a best response, even to a mixed manager.
"""

from dataclasses import replace

import numpy as np

from hrl_games.analysis.checks.tolerance import round_off
from hrl_games.analysis.values.epoch import BestOf, one_hot
from hrl_games.analysis.values.model import Model
from hrl_games.analysis.values.precision import EPSILON, TINY
from hrl_games.analysis.values.problem import Problem
from hrl_games.analysis.values.valuation import Valuation, shifted
from hrl_games.core.arrays import Bools, Floats

_ROUNDS = 50


class Intervals:
    """Bounds on the worker's Q-values under any policy within `allowed` [G, S]."""

    def __init__(self, model: Model, allowed: Bools) -> None:
        # Moving each reward by more than its round-off makes room for any tie, and for the
        # round-off of the bounds themselves.
        problem, share = model.problem("worker", BestOf(allowed)), 2 * round_off(model, "worker")
        high = Valuation.solve(shifted(problem, share), model.live)
        low = _worst_case(model, shifted(problem, -share), high.values)
        self.values = np.stack([low.values, high.values])
        """[2, S] Bounds on the worker's values at an epoch's start."""
        self.high, self.low = high.table, low.table
        """[G, T, A, S] each."""
        self.actions: Bools = self.high >= (low.points - 2 * TINY)[:, :, None]
        """[G, T, A, S] The actions that may be a best response."""
        self.worth: Floats = (high.goal_values + low.goal_values) / 2
        """[G, S] Roughly what each goal is worth to the worker."""
        model.meter.work += 2 * self.high.size


def _worst_case(model: Model, problem: Problem, values: Floats) -> Valuation:
    """A lower bound on the worker's values in `problem`, from the goals that suit it worst.

    This is a zero-sum game, solved by strategy iteration for the manager from `values` [S].
    """
    live, allowed = model.live, problem.given
    manager = None
    for _ in range(_ROUNDS):
        goal_values = problem.goal_values(values)
        offered = np.where(allowed, goal_values, np.inf)
        worst = one_hot(offered.argmin(axis=0), len(goal_values))
        if manager is not None:
            held = np.einsum("gs,gs->s", manager, goal_values)
            beaten = live & (offered.min(axis=0) < held - 16 * EPSILON * np.abs(held))
            if not beaten.any():
                return Valuation(problem, live, values)
            worst = np.where(beaten, worst, manager)
        manager = worst
        values = replace(problem, manager=manager).solve(live, values)
    # Where the operator lowers the values by at most e, its fixed point is at most
    # e / (1 - discount) below them. So the bound is valid wherever the loop stops.
    excess = np.where(
        live, values - np.where(allowed, problem.goal_values(values), np.inf).min(axis=0), 0
    )
    slack = max(excess.max(), 0) / (1 - problem.horizon.contraction)
    return Valuation(problem, live, values - live * slack)
