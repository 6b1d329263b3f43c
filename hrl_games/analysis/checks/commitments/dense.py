"""The discounted transitions as a dense matrix, which carries many arrays at once."""

import numpy as np

from hrl_games.analysis.values.model import Model
from hrl_games.core.arrays import Floats
from hrl_games.game.game import FeudalGame


class DenseMoves:
    def __init__(self, model: Model, discount: float) -> None:
        game, dynamics = model.game, model.dynamics
        n_states, n_goals, group = game.n_states, game.n_goals, dynamics.group
        self._goals_stay = game.onward is None
        rows = np.repeat(np.arange(len(dynamics.offsets) - 1), np.diff(dynamics.offsets))
        if self._goals_stay:
            matrix = np.zeros((game.n_actions * n_states, n_states))
            np.add.at(matrix, (rows, dynamics.target), dynamics.weight)
        else:
            goal, block = np.arange(n_goals)[:, None], dynamics.cell // n_states
            onward = np.where(block == group, n_goals, goal - goal % group + block)
            matrix = np.zeros((game.n_actions * n_states, n_goals, n_states * (n_goals + 1)))
            columns = dynamics.target * (n_goals + 1) + onward
            np.add.at(matrix, (rows, goal, columns), dynamics.weight)
        self.matrix = discount * matrix.reshape(-1, n_states, *matrix.shape[1:])
        """[A, S, S]; or [A, S, G, S * (G + 1)] by next state and goal, with an ended epoch last."""

    @staticmethod
    def extra_work(game: FeudalGame) -> int:
        """What each state, goal and action costs besides, if goals end or move."""
        return 0 if game.onward is None else game.n_states * (game.n_goals + 1) // 16

    def expect(
        self, going: Floats, ended: Floats, between: tuple[int, int] | None = None
    ) -> Floats:
        """[A, S, 1 or G, ...] The mean of `going` [S, 1 or G, ...], or of `ended` [S, 1, ...].

        `between` two actions, the weights are the magnitudes of their differences, and A is gone.
        """
        matrix = self.matrix
        if between is not None:
            matrix = np.abs(matrix[between[0]] - matrix[between[1]])
        if not self._goals_stay:
            rest = np.broadcast_shapes(going.shape[2:], ended.shape[2:])
            cells = np.empty((len(going), matrix.shape[-2] + 1, *rest))
            cells[:, :-1], cells[:, -1:] = going, ended
            going = cells.reshape(-1, *rest)
        product = matrix.reshape(-1, len(going)) @ going.reshape(len(going), -1)
        return product.reshape(*matrix.shape[:-1], *going.shape[1:])
