"""An upper bound on what the manager can earn with any policy that keeps to allowed goals.

The worker's Q-values lie between those for the goals that suit it worst and best. An action whose
upper value is below another's lower value is never a best response. The manager can do no better
than if it chose both the goals and the remaining actions. That covers mixed policies too, and it
is exact once every state has one goal.
"""

import numpy as np

from hrl_games.analysis.commitment.reply import restricted
from hrl_games.analysis.engine.model import Model
from hrl_games.analysis.engine.problem import one_hot
from hrl_games.analysis.engine.sweeps import NO_TABLE
from hrl_games.analysis.tolerance import tie_widths, value_error
from hrl_games.core.arrays import Bools, Floats


class Relaxation:
    """The bound for `allowed` [G, S]. `model` may hold many copies of the game."""

    def __init__(self, model: Model, allowed: Bools) -> None:
        self.model, self.allowed = model, allowed
        problem = model.problem("worker", allowed)
        best_case = problem.solve(model.live)
        worst_case = np.minimum(_worst_case(model, allowed, best_case), best_case)
        high, low = problem.table(best_case), problem.table(worst_case).max(axis=2)
        top = high.max(axis=2)
        _, tie = tie_widths(model, np.maximum(top, -low))
        self.actions: Bools = high >= (low - 2 * tie)[:, :, None]
        """[G, T, A, S] The actions that may be a best response."""
        model.meter.work += 6 * high.size

        relaxed = restricted(model, allowed, self.actions)
        self.values = relaxed.solve(model.live)
        """[S] The bound from each state."""
        self.manager_heads = np.where(allowed, relaxed.heads(self.values), -np.inf)
        """[G, S] The bound for each allowed goal."""
        self.choice = relaxed.choice
        """[G, T, S] The actions that attain it."""
        self.worker_heads: Floats = (top[:, 0] + low[:, 0]) / 2
        """[G, S] Roughly what each goal is worth to the worker."""
        self.width = best_case - worst_case


def _worst_case(model: Model, allowed: Bools, values: Floats) -> Floats:
    """[S] A lower bound on the worker's values, from the goals that suit it worst.

    This is a zero-sum game, solved by strategy iteration for the manager from `values` [S].
    """
    game, live = model.game, model.live
    discount = game.worker_discount**game.period
    problem = model.problem("worker", allowed)
    while True:
        heads = np.where(allowed, problem.heads(values), np.inf)
        excess = np.where(live, values - heads.min(axis=0), 0.0).reshape(model.copies, -1)
        excess = np.maximum(excess.max(axis=1), 0.0)
        scale = model.largest(values, live)
        if (excess <= 4 * value_error(game.worker_discount) * (1 - discount) * scale).all():
            # Where the operator lowers the values by at most e, its fixed point is within
            # e / (1 - discount) of them.
            return values - live * np.repeat(excess / (1 - discount), game.n_states)
        manager = one_hot(heads.argmin(axis=0), len(heads))
        values = model.problem("worker", manager).solve(live, values)
