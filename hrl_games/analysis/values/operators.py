"""The two Bellman operators (Eqs. 19 and 20), each under a given policy of the other player."""

import numpy as np
from numpy.typing import ArrayLike

from hrl_games.analysis.values.model import Model, state_first, state_last
from hrl_games.core.arrays import Floats, require_shape
from hrl_games.game.backup import of_goals, q_values
from hrl_games.game.game import FeudalGame, Player


class BellmanOperators:
    """Both operators of one game. Only shapes are checked, as they suit an ODE's inner loop."""

    def __init__(self, game: FeudalGame) -> None:
        self._model = Model(game)

    def manager(self, manager_q: ArrayLike, worker_policy: ArrayLike) -> Floats:
        """[S, G] Eq. 19 applied to `manager_q` [S, G], under `worker_policy` [S, G, T, A].

        The entries of goals that are not allowed stay as they are.
        """
        q = self._fitted("manager_q", manager_q, "manager")
        worker = self._fitted("worker_policy", worker_policy, "worker")
        return state_first(manager_backup(self._model, q, worker))

    def worker(self, worker_q: ArrayLike, manager_policy: ArrayLike) -> Floats:
        """[S, G, T, A] Eq. 20 applied to `worker_q` [S, G, T, A], under `manager_policy` [S, G]."""
        q = self._fitted("worker_q", worker_q, "worker")
        manager = self._fitted("manager_policy", manager_policy, "manager")
        return state_first(worker_backup(self._model, q, next_epoch(self._model, q[:, 0], manager)))

    def _fitted(self, name: str, values: ArrayLike, player: Player) -> Floats:
        array = np.asarray(values, np.float64)
        axes = "[S, G]" if player == "manager" else "[S, G, T, A]"
        require_shape(name, array.shape, self._model.game.shape(player), axes)
        return state_last(array)


def manager_backup(model: Model, q: Floats, worker: Floats) -> Floats:
    """[G, S] Eq. 19 applied to `q` [G, S], under the policy `worker` [G, T, A, S]."""
    problem = model.problem("manager", model.any_goal, worker)
    return np.where(model.allowed, problem.goal_values(problem.values(q)), q)


def next_epoch(model: Model, q: Floats, manager: Floats) -> Floats:
    """[S] The mean of the worker's best in `q` [G, A, S] over the next goal (Eq. 5), or 0."""
    if not model.horizon("worker").looks_ahead:
        return np.zeros(q.shape[-1])
    return np.asarray(np.einsum("gs,gs->s", manager, q.max(axis=1)))


def worker_backup(
    model: Model, q: Floats, end_values: Floats, goals: slice = slice(None)
) -> Floats:
    """Eq. 20 applied to `q` [goals, T, A, S], whole groups, given the table's `next_epoch` [S]."""
    going = np.empty_like(q[:, :, 0])
    q[:, 1:].max(axis=2, out=going[:, :-1])
    going[:, -1] = end_values
    dynamics = model.dynamics._replace(cell=of_goals(model.dynamics.cell, goals))
    return q_values(
        dynamics, model.worker_pay[goals], model.game.worker_discount, going, end_values
    )
