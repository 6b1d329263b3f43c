"""How far one of the worker's values can lead another, under any commitment.

The values themselves range widely, but they move together. Two steps that may end in the same place
differ only by the rest of their probability, so a bound on the difference between every two places
gives a bound one step earlier. Sweeps over the clock narrow them all, and each sweep is valid.

The *places* that a step leads to are the S * G points of the next clock, the S states at an epoch's
end, and termination, which is worth 0.
"""

import numpy as np

from hrl_games.analysis.checks.commitments.dense import DenseMoves
from hrl_games.analysis.checks.commitments.intervals import Intervals
from hrl_games.analysis.checks.tolerance import round_off
from hrl_games.analysis.values.epoch import CALL_WORK
from hrl_games.analysis.values.model import Model
from hrl_games.analysis.values.precision import TINY
from hrl_games.core.arrays import Bools, Floats

_SWEEPS = 12


def n_places(model: Model) -> int:
    return model.game.n_states * (model.game.n_goals + 1) + 1


class Leads:
    """The bounds at the points that are `met` from `origins` [S]. Each may be short by `noise`."""

    def __init__(self, model: Model, origins: Floats) -> None:
        self.model, self.origins, game = model, origins, model.game
        intervals = Intervals(model, model.allowed)
        self.actions = intervals.actions.transpose(1, 3, 0, 2).copy()
        """[T, S, G, A] The actions that may be a best response."""
        self.met = self._reached()
        """[G, T, S] The points that such actions lead to. No other point's rewards add noise."""
        sizes = model.worker_pay if model.worker_magnitude is None else model.worker_magnitude
        paid = sizes * (intervals.actions & self.met[:, :, None])
        largest = np.abs(paid).max() / (1 - game.worker_discount)
        self.noise = float(4 * round_off(model, "worker") * largest + 4 * TINY)
        """Covers the width of any tie, and the round-off of sums of the worker's values."""
        self.low, self.high = intervals.values * self.met[:, 0].any(axis=0)
        """[S] Bounds on the worker's values at an epoch's start."""
        self.states = self.high[:, None] - self.low
        """[S, S] The most by which one of those can exceed another."""
        self.by_action = np.zeros((*self.actions.shape, game.n_actions))
        """[T, S, G, A, A] The same for two actions' Q-values."""
        self.by_goal = np.zeros((game.n_states, game.n_goals, game.n_goals))
        """[S, G, G] The same for two goals' values."""
        steps = [_Coupling(model, last=True), _Coupling(model, last=False)]
        for _ in range(_SWEEPS):
            self._sweep(steps)
        size = game.n_actions**2 * n_places(model) ** 3 * (1 + n_places(model) // 32)
        model.meter.work += _SWEEPS * game.period * (size + 3 * CALL_WORK)
        self.met = self._reached()
        self.actions &= self.met.transpose(1, 2, 0)[..., None]

    def _reached(self) -> Bools:
        possible = np.ascontiguousarray(self.actions.transpose(2, 0, 3, 1), np.float64)
        return self.model.reached(self.model.allowed.astype(np.float64), possible, self.origins)

    def _sweep(self, steps: list["_Coupling"]) -> None:
        model, (period, n_states, n_goals, n_actions) = self.model, self.actions.shape
        points, places = n_states * n_goals, n_places(model)
        ahead = np.zeros((places, places))
        ends = ahead[points:, points:]
        ends[:-1, :-1], ends[:-1, -1], ends[-1, :-1] = self.states, self.high, -self.low
        # An ended epoch stays where it is, and is paid what keeps its value the same.
        kept = (1 - model.game.worker_discount) * np.array([[*self.low, 0], [*self.high, 0]])
        pay, possible = np.empty((2, places, n_actions)), np.ones((places, n_actions), bool)
        pay[:, points:] = kept[..., None]
        rewards = np.broadcast_to(model.worker_pay.transpose(1, 3, 0, 2), self.actions.shape)
        for clock in reversed(range(period)):
            np.fill_diagonal(ahead, 0)
            pay[:, :points] = rewards[clock].reshape(points, -1)
            leads = pay[1, :, :, None, None] - pay[0] + steps[clock < period - 1].lead(ahead)
            own = np.einsum("papb->pab", leads)[:points]
            self.by_action[clock] = own.reshape(self.by_action.shape[1:])
            actions = self.actions[clock]
            behind = (self.by_action[clock] < -self.noise) & actions[:, :, None]
            actions &= ~(behind.any(axis=-1) & self.met[:, clock].T[..., None])
            possible[:points] = (actions | ~self.met[:, clock].T[..., None]).reshape(points, -1)
            leads = leads.min(axis=3, where=possible, initial=np.inf)
            ahead = leads.max(axis=1, where=possible[..., None], initial=-np.inf)
            ahead[points:, points:] = ends
        goals = ahead[:points, :points].reshape(n_states, n_goals, n_states, n_goals)
        self.by_goal = np.einsum("sgsh->sgh", goals)
        given = model.allowed.T[:, :, None, None] & model.allowed.T
        self.states = np.minimum(self.states, goals.max((1, 3), where=given, initial=-np.inf))


class _Coupling:
    """For every two steps, the probability that one has in each place and the other has not."""

    def __init__(self, model: Model, last: bool) -> None:
        game, places = model.game, np.eye(n_places(model))
        self._discount, points = game.worker_discount, game.n_states * game.n_goals
        going, ended = places[:points].reshape(game.n_states, game.n_goals, -1), places[points:-1]
        after = np.broadcast_to(ended[:, None], going.shape) if last else going
        moves = DenseMoves(model, discount=1.0).expect(after, ended[:, None])
        chances = np.repeat(places[:, None], game.n_actions, axis=1)
        chances[:points] = moves.reshape(game.n_actions, points, -1).swapaxes(0, 1)
        chances[:points, :, -1] = np.maximum(1 - chances[:points].sum(axis=-1), 0)
        self._own = np.maximum(chances[:, :, None, None] - chances, 0)
        other = self._own.transpose(2, 3, 0, 1, 4)
        self._other = other / np.maximum(other.sum(axis=-1, keepdims=True), TINY)

    def lead(self, ahead: Floats) -> Floats:
        """[P, A, P, A] What follows one step less what follows another, given `ahead` [P, P]."""
        moved = (self._own.reshape(-1, len(ahead)) @ ahead).reshape(self._own.shape)
        return np.asarray(self._discount * np.einsum("paqbk,paqbk->paqb", moved, self._other))
