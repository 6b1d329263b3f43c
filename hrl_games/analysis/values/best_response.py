"""A player's optimal Q-table in the MDP that the other's policy induces (Eqs. 2, 3, 5 and 7)."""

import numpy as np

from hrl_games.analysis.values.model import Model, state_first
from hrl_games.analysis.values.play import Play
from hrl_games.core.arrays import Floats
from hrl_games.game.game import FeudalGame, Player, check_player
from hrl_games.game.pair import Pair, forbidden_last


def best_response(game: FeudalGame, pair: Pair, player: Player) -> Floats:
    """`player`'s optimal Q-table, [S, G] or [S, G, T, A], against the other's policy in `pair`.

    Goals that are not allowed get a number below the rest of their row, so `argmax` skips them.
    """
    model = Model(game)
    if check_player(player) == "manager":
        return manager_table(model, model.policy(pair, "worker"))
    return worker_table(model, model.policy(pair, "manager"))


def with_tables(play: Play) -> Pair:
    """The two policies, each with its player's optimal table against the other."""
    return Pair(
        manager_q=manager_table(play.model, play.worker, play.model.flat.values),
        worker_q=worker_table(play.model, play.manager),
        manager_policy=np.moveaxis(play.manager, -1, 0),
        worker_policy=np.moveaxis(play.worker, -1, 0),
    )


def manager_table(model: Model, worker: Floats, guess: Floats | None = None) -> Floats:
    """[S, G] The solution of Eq. 7a against the policy `worker` [G, T, A, S], from `guess` [S]."""
    problem = model.problem("manager", model.any_goal, worker)
    q = problem.goal_values(problem.solve(np.ones_like(model.start, bool), guess))
    return forbidden_last(state_first(q), model.game.allowed)


def worker_table(model: Model, manager: Floats) -> Floats:
    """[S, G, T, A] The solution of Eq. 7b against the policy `manager` [G, S]."""
    problem = model.problem("worker", manager)
    values = problem.solve(np.ones_like(model.start, bool))
    table = np.empty(model.game.shape("worker"))
    # A few goals at a time, so that the table is never held in both layouts.
    block = max(model.dynamics.group, 2**16 // table[:, 0].size)
    for first in range(0, len(manager), block):
        goals = np.arange(first, min(first + block, len(manager)))
        table[:, first : first + block] = np.moveaxis(problem.table(values, goals), -1, 0)
    return table
