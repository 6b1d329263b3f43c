"""The mean fields of Feudal Q-learning under Boltzmann policies.

As in the paper, x is the worker's table [S, G, T, A], which moves fast, and y is the manager's
table [S, G], which moves slowly. Its entries for goals that are not allowed are ignored, and never
move.
"""

import numpy as np
from numpy.typing import ArrayLike

from hrl_games.analysis.values.best_response import best_response
from hrl_games.analysis.values.model import require_pair
from hrl_games.analysis.values.operators import BellmanOperators
from hrl_games.core.arrays import Floats, finite_array, float_array, real_number, require_shape
from hrl_games.core.errors import InputError
from hrl_games.game.game import PLAYERS, FeudalGame, Player, check_player
from hrl_games.game.pair import Pair, greedy_policy
from hrl_games.learners.protocol import Seat


class MeanField:
    """The expected updates of both tables when each player acts on its own by a softmax.

    `temperature` is one number, or the manager's and the worker's. As for `Boltzmann`, its unit is
    the player's largest reward for one step. At 0 a player is greedy, uniformly over exact ties.
    """

    def __init__(self, game: FeudalGame, temperature: float | tuple[float, float] = 0.1) -> None:
        self.game = game
        self._operators = BellmanOperators(game)
        both = temperature if isinstance(temperature, tuple | list) else (temperature,) * 2
        if len(both) != 2:
            raise InputError(f"temperature must be one number or two, got {temperature!r}")
        self.temperatures = {
            player: real_number("temperature", value, 0) * Seat(game, player).reward_scale
            for player, value in zip(PLAYERS, both, strict=True)
        }
        """Each player's temperature, in reward units."""

    def policy(self, player: Player, q: ArrayLike) -> Floats:
        """The probabilities with which `player` acts on its table `q` (Assumption 3)."""
        table = _table(self.game, player, f"the {player}'s table", q)
        if player == "manager" and self.game.terms.allowed is not None:
            table = np.where(self.game.allowed, table, -np.inf)
        if (temperature := self.temperatures[player]) == 0:
            return greedy_policy(table)
        with np.errstate(over="ignore"):  # a gap of minus infinity rightly gets no weight
            weights = np.exp((table - table.max(axis=-1, keepdims=True)) / temperature)
        return np.asarray(weights / weights.sum(axis=-1, keepdims=True))

    def h(self, x: ArrayLike, y: ArrayLike) -> Floats:
        """[S, G, T, A] The worker's Bellman error (Eq. 12)."""
        return self._operators.worker(x, self.policy("manager", y)) - np.asarray(x, np.float64)

    def g(self, x: ArrayLike, y: ArrayLike) -> Floats:
        """[S, G] The manager's Bellman error (Eq. 13)."""
        y = _table(self.game, "manager", "the manager's table", y)
        return self._operators.manager(y, self.policy("worker", x)) - y

    def fast_equilibrium(self, y: ArrayLike) -> Floats:
        """[S, G, T, A] lambda(y), the one x at which h(x, y) is 0 (Lemma 1)."""
        return best_response(self.game, Pair(manager_policy=self.policy("manager", y)), "worker")

    def initial_tables(self, initial: Pair | None) -> tuple[Floats, Floats]:
        """Copies of x and y from `initial`, with zeros for a table that it lacks."""
        if initial is not None and require_pair(initial).manager_q is initial.worker_q is None:
            raise InputError("initial holds no Q-table; give manager_q, worker_q or both")

        def table(player: Player) -> Floats:
            q = None if initial is None else initial.q(self.game, player)
            return np.zeros(self.game.shape(player)) if q is None else q.copy()

        return table("worker"), table("manager")


def table_bound(game: FeudalGame, player: Player, initial: ArrayLike = 0.0) -> float:
    """What no entry's size can exceed under Eq. 8 with step sizes up to 1 (Theorem 1b).

    With B at least `max|r| / (1 - gamma)`, a target made from values within B is within B, and an
    update is a weighted mean of an entry and its target. For the manager, gamma is the discount of
    one step: an epoch of k steps pays at most `max|r| * (1 - gamma**k) / (1 - gamma)`.
    """
    if check_player(player) == "manager":
        rewards, discount = game.manager_pay, game.manager_discount
    else:
        rewards, discount = game.pay, game.worker_discount
    size = np.abs(_table(game, player, "initial", initial)).max()
    return float(max(size, np.abs(rewards).max() / (1 - discount)))


def _table(game: FeudalGame, player: Player, name: str, values: ArrayLike) -> Floats:
    """A finite copy of `values`. A manager's table gets 0 for each goal that is not allowed."""
    table = float_array(name, values)
    if check_player(player) == "manager" and game.terms.allowed is not None and table.ndim:
        require_shape(name, table.shape, game.allowed.shape, "[S, G]")
        table = np.where(game.allowed, table, 0.0)
    return finite_array(name, table)
