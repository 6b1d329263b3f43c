"""Which actions may be the worker's best response, when the manager keeps to allowed goals.

The worker's Q-values lie between those for the goals that suit it worst and best. An action whose
upper value is below another's lower value is never a best response, even to a mixed manager.
"""

import numpy as np

from hrl_games.analysis.engine.model import Model
from hrl_games.analysis.engine.problem import one_hot
from hrl_games.analysis.tolerance import tie_widths, value_error
from hrl_games.core.arrays import Bools, Floats


class Intervals:
    """Bounds on the worker's Q-values under any policy within `allowed` [G, S]."""

    def __init__(self, model: Model, allowed: Bools) -> None:
        problem = model.problem("worker", allowed)
        best_case = problem.solve(model.live)
        worst_case = np.minimum(_worst_case(model, allowed, best_case), best_case)
        self.values = np.stack([worst_case, best_case])
        """[2, S] Bounds on the worker's values at an epoch's start."""
        self.high, self.low = problem.table(best_case), problem.table(worst_case)
        """[G, T, A, S] each."""
        top, bottom = self.high.max(axis=2), self.low.max(axis=2)
        self.margin = 2 * tie_widths(model, np.maximum(top, -bottom))[1]
        """[S] Covers the width of a tie under any such policy, and the bounds' own round-off."""
        self.actions: Bools = self.high >= (bottom - self.margin)[:, :, None]
        """[G, T, A, S] The actions that may be a best response."""
        self.worth: Floats = (top[:, 0] + bottom[:, 0]) / 2
        """[G, S] Roughly what each goal is worth to the worker."""
        model.meter.work += 4 * self.high.size


def _worst_case(model: Model, allowed: Bools, values: Floats) -> Floats:
    """[S] A lower bound on the worker's values, from the goals that suit it worst.

    This is a zero-sum game, solved by strategy iteration for the manager from `values` [S].
    """
    game, live = model.game, model.live
    discount = game.worker_discount**game.period
    problem = model.problem("worker", allowed)
    noise = 4 * value_error(game.worker_discount) * (1 - discount)
    rounds = 0
    while True:
        heads = np.where(allowed, problem.heads(values), np.inf)
        excess = np.where(live, values - heads.min(axis=0), 0.0).reshape(game.n_states, -1)
        excess = np.maximum(excess.max(axis=0), 0.0)
        if (excess <= noise * model.largest(values, live)).all() or (rounds := rounds + 1) > 50:
            # Where the operator lowers the values by at most e, its fixed point is at most
            # e / (1 - discount) below them. So the bound is valid wherever the loop stops.
            return np.asarray(values - live * np.tile(excess / (1 - discount), game.n_states))
        manager = one_hot(heads.argmin(axis=0), len(heads))
        values = model.problem("worker", manager).solve(live, values)
