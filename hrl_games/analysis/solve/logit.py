"""The equations of a logit equilibrium, in which both players choose by a softmax of their Q-values.

The unknowns are a point `(manager's values [S], worker's values [S], temperature)`, with values
taken at an epoch's start. A pass backwards over the clock gives both policies and new values; an
equilibrium is a point where the values do not change. At temperature 0 it meets Definition 1.
"""

from typing import Any, NamedTuple

import numpy as np

from hrl_games.analysis.engine.problem import CALL_WORK
from hrl_games.analysis.seats import Play
from hrl_games.core.arrays import Bools, Floats


class Softmax(NamedTuple):
    """A smooth maximum over the last axis but one, and its derivative in the temperature."""

    policy: Floats
    value: Floats
    warming: Floats
    advantage: Floats

    @classmethod
    def of(cls, q: Floats, log_prior: Floats, temperature: float) -> "Softmax":
        top = q.max(axis=-2, keepdims=True)
        weights = np.exp(np.maximum((q - top) / temperature + log_prior, -100))
        total = weights.sum(axis=-2, keepdims=True)
        policy, value = weights / total, top + temperature * np.log(total)
        advantage = np.maximum((q - value) / temperature, -200)
        return cls(policy, value[..., 0, :], -_mean(policy, advantage), advantage)

    def shift(self, other: Floats, temperature: float) -> Floats:
        """The derivative of the policy's mean of `other` in each Q-value."""
        return self.policy * (other - _mean(self.policy, other)[..., None, :]) / temperature


class Logit:
    """The equations for one game, with `prior` as the policies at infinite temperature."""

    def __init__(self, prior: Play) -> None:
        from scipy.sparse import csr_array

        self.model = model = prior.model
        game = model.game
        offsets, target, weight, _ = model.dynamics
        self.n_states = n_states = game.n_states
        arrays = weight, target.astype(np.int32), offsets.astype(np.int32)
        self.moves = csr_array(arrays, (len(offsets) - 1, n_states), copy=True)
        self.moves.sum_duplicates()
        self.manager_reward, self.worker_reward = (
            _unit(reward, model.reachable) for reward in (model.world_reward, model.pay)
        )
        self.manager_prior, self.worker_prior = np.log(prior.manager), np.log(prior.worker)
        self._table_work = 20 * game.n_goals * game.period * (self.moves.nnz + 2 * len(offsets))

    def evaluate(self, point: Floats) -> "Evaluation":
        self.model.meter.work += self._table_work // 4 + 5 * self.model.game.period * CALL_WORK
        return Evaluation(self, point)

    def expect(self, values: Floats) -> Floats:
        """[G, A, S] The mean of `values` [G, S] at the next state."""
        return np.asarray(self.moves @ values.T).T.reshape(len(values), -1, self.n_states)


class Evaluation:
    """The equations at one `point`: their `residual` [2S], the policies, and the derivatives."""

    def __init__(self, logit: Logit, point: Floats) -> None:
        self.logit, game, live = logit, logit.model.game, logit.model.live
        self.temperature = temperature = float(point[-1])
        earned, worth = point[:-1].reshape(2, 1, -1).repeat(game.n_goals, axis=1)
        self._clocks = []
        for clock in reversed(range(game.period)):
            q = logit.worker_reward[:, clock] + game.worker_discount * logit.expect(worth)
            worker = Softmax.of(q, logit.worker_prior[:, clock], temperature)
            q = logit.manager_reward[:, clock] + game.manager_discount * logit.expect(earned)
            earned, worth = _mean(worker.policy, q), worker.value
            self._clocks.append((worker, worker.shift(q, temperature)))
        self._manager = manager = Softmax.of(earned, logit.manager_prior, temperature)
        self._shift = manager.shift(worth, temperature)
        self.manager = manager.policy
        self.worker = np.stack([worker.policy for worker, _ in self._clocks[::-1]], axis=1)
        new = np.concatenate([manager.value * live, _mean(manager.policy, worth) * live])
        self.residual = new - point[:-1]

    def derivatives(self) -> tuple[Any, Floats]:
        """The residual's derivative in the values [2S, 2S], as a sparse array, and in the
        temperature [2S]."""
        from scipy import sparse

        logit, model, game = self.logit, self.logit.model, self.logit.model.game
        # For each goal, stacked: `flow` is the chance of each state at the epoch's end, and
        # `pull` is the derivative of the manager's value in the worker's values there.
        flow = pull = None
        earned, worth = np.zeros((2, game.n_goals, game.n_states))
        for done, (worker, shift) in enumerate(self._clocks):
            step, sway = (_weighted(logit.moves, w, done > 0) for w in (worker.policy, shift))
            sway *= game.worker_discount ** (done + 1)
            if flow is None:
                flow, pull = step, sway
            else:
                flow, pull = _dense_if_full(flow), _dense_if_full(pull)
                model.meter.work += (
                    8 * step.nnz * flow.size // flow.shape[0] // (1 if sparse.issparse(flow) else 8)
                )
                flow, pull = step @ flow, sway @ flow + game.manager_discount * (step @ pull)
            later = game.worker_discount * logit.expect(worth)
            earned = game.manager_discount * _mean(worker.policy, logit.expect(earned))
            earned += _mean(shift, later - worker.advantage)
            worth = _mean(worker.policy, later) + worker.warming

        manager, shift = self.manager * model.live, self._shift * model.live
        chosen, swayed = _over_goals(manager), _over_goals(shift)
        ends, own = chosen @ flow, game.worker_discount**game.period
        blocks = [
            [game.epoch_discount * ends, chosen @ pull],
            [game.epoch_discount * (swayed @ flow), own * ends + swayed @ pull],
        ]
        in_temperature = np.concatenate(
            [
                _mean(manager, earned) + self._manager.warming * model.live,
                _mean(manager, worth) + _mean(shift, earned - self._manager.advantage),
            ]
        )
        model.meter.work += 30 * game.period * CALL_WORK + 10 * flow.size
        if sparse.issparse(flow) and sparse.issparse(pull):
            return sparse.block_array(blocks) - sparse.eye_array(
                len(in_temperature)
            ), in_temperature
        dense = [[b.toarray() if sparse.issparse(b) else b for b in row] for row in blocks]
        return np.block(dense) - np.eye(len(in_temperature)), in_temperature


def _mean(weights: Floats, values: Floats) -> Floats:
    return np.asarray((weights * values).sum(axis=-2))


def _unit(reward: Floats, reachable: Bools) -> Floats:
    """[1 or G, T, A, S] `reward` at reachable points, scaled so that its typical size is 1."""
    reward = reward * reachable[:, None]
    sizes = np.abs(reward[reward != 0])
    return reward / np.median(sizes) if sizes.size else reward


def _weighted(moves: Any, weights: Floats, by_goal: bool) -> Any:
    """[G * S, S] The sum over actions of `moves` times `weights` [G, A, S].

    `by_goal` puts each goal's block on the diagonal of a [G * S, G * S] array instead. Negligible
    weights are dropped, which keeps the array sparse as the policies harden.
    """
    from scipy.sparse import csr_array

    n_goals, _, n_states = weights.shape
    goal, action, state = np.nonzero(np.abs(weights) > 1e-14)
    places = goal * n_states + state, action * n_states + state
    result = (
        csr_array((weights[goal, action, state], places), (n_goals * n_states, moves.shape[0]))
        @ moves
    )
    if not by_goal:
        return result
    first = np.repeat(np.arange(n_goals) * n_states, np.diff(result.indptr[::n_states]))
    return csr_array((result.data, result.indices + first, result.indptr), (result.shape[0],) * 2)


def _over_goals(weights: Floats) -> Any:
    """[S, G * S] The array that sums stacked goals' rows with `weights` [G, S]."""
    from scipy.sparse import csr_array

    goal, state = np.nonzero(np.abs(weights) > 1e-14)
    places = state, goal * weights.shape[1] + state
    return csr_array((weights[goal, state], places), (weights.shape[1], weights.size))


def _dense_if_full(array: Any) -> Any:
    full = not isinstance(array, np.ndarray) and 8 * array.nnz > array.shape[0] * array.shape[1]
    return array.toarray() if full else array
