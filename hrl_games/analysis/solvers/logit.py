"""The equations of a logit equilibrium, where both players choose by a softmax of their Q-values.

The unknowns are a point `(manager's values [L], worker's values [L], temperature)`, with values
taken in the L states that are reachable at an epoch's start. A pass backwards over the clock gives
both policies and new values; an equilibrium is a point where the values do not change.
At temperature 0 it meets Definition 1.
"""

from typing import NamedTuple

import numpy as np

from hrl_games.analysis.values.epoch import CALL_WORK
from hrl_games.analysis.values.play import Play
from hrl_games.analysis.values.sweeps import Dynamics
from hrl_games.compiled.jit import kernel
from hrl_games.compiled.machine import power
from hrl_games.core.arrays import Bools, Floats, Ints

_NEGLIGIBLE = 1e-14


class Softmax(NamedTuple):
    """A smooth maximum over the last axis but one, and its derivative in the temperature."""

    policy: Floats
    value: Floats
    warming: Floats
    advantage: Floats

    @classmethod
    def of(cls, q: Floats, log_prior: Floats, temperature: float) -> "Softmax":
        tilted = q + temperature * log_prior
        top = tilted.max(axis=-2, keepdims=True)
        weights = np.exp(np.maximum((tilted - top) / temperature, -100))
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
        game, self.live = model.game, np.flatnonzero(model.live)
        offsets, target, weight, _ = model.dynamics
        self.n_states = n_states = game.n_states
        arrays = weight, target.astype(np.int32), offsets.astype(np.int32)
        self.moves = csr_array(arrays, (len(offsets) - 1, n_states), copy=True)
        self.moves.sum_duplicates()
        self.dense: Floats | None = None
        """[A, S, S] The transitions, if they are so full that matrix products are quicker."""
        if n_states >= 50 and 8 * self.moves.nnz > game.n_actions * n_states**2:
            self.dense = self.moves.toarray().reshape(-1, n_states, n_states)
        self.manager_reward, self.worker_reward = (
            _unit(reward, model.reachable) for reward in (model.world_reward, model.pay)
        )
        with np.errstate(divide="ignore"):  # a choice with no weight is never made
            self.manager_prior, self.worker_prior = np.log(prior.manager), np.log(prior.worker)
        per_step = self.moves.nnz // (1 if self.dense is None else 16) + 2 * len(offsets)
        self._work = 5 * game.period * (game.n_goals * per_step + CALL_WORK)

    def evaluate(self, point: Floats) -> "Evaluation":
        self.model.meter.work += self._work
        return Evaluation(self, point)

    def expect(self, values: Floats) -> Floats:
        """[G, A, S] The mean of `values` [G, S] at the next state."""
        if self.dense is not None:
            return (self.dense @ values.T).transpose(2, 0, 1)
        return np.asarray(self.moves @ values.T).T.reshape(len(values), -1, self.n_states)


class Evaluation:
    """The equations at one `point`: their `residual` [2L], the policies, and the derivatives."""

    def __init__(self, logit: Logit, point: Floats) -> None:
        self.logit, game, live = logit, logit.model.game, logit.live
        self.temperature = temperature = float(point[-1])
        values = np.zeros((2, game.n_goals, game.n_states))
        values[..., live] = point[:-1].reshape(2, 1, -1)
        earned, worth = values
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
        new = np.concatenate([manager.value[live], _mean(manager.policy, worth)[live]])
        self.residual = new - point[:-1]

    def derivatives(self, out: Floats) -> None:
        """Set `out` [2L, 2L + 1] to the residual's derivatives in the point."""
        logit, model, game = self.logit, self.logit.model, self.logit.model.game
        earned, worth = np.zeros((2, game.n_goals, game.n_states))
        for worker, shift in self._clocks:
            later = game.worker_discount * logit.expect(worth)
            earned = game.manager_discount * _mean(worker.policy, logit.expect(earned))
            earned += _mean(shift, later - worker.advantage)
            worth = _mean(worker.policy, later) + worker.warming
        manager = self._manager
        managers = _mean(manager.policy, earned) + manager.warming
        workers = _mean(manager.policy, worth) + _mean(self._shift, earned - manager.advantage)
        out[:, -1] = np.concatenate([managers[logit.live], workers[logit.live]])

        if logit.dense is not None:
            self._by_products(logit.dense, out[:, :-1])
            return
        shifts = np.stack([shift for _, shift in self._clocks[::-1]], axis=1)
        model.meter.work += 2 * _value_derivatives(
            model.dynamics,
            np.ascontiguousarray([manager.policy, self._shift]),
            np.ascontiguousarray([self.worker, shifts]),
            game.manager_discount,
            game.worker_discount,
            logit.live,
            out,
        )

    def _by_products(self, moves: Floats, out: Floats) -> None:
        """What `_value_derivatives` gives, for dense `moves` [A, S, S]."""
        live, model, game = self.logit.live, self.logit.model, self.logit.model.game
        size = len(live)
        out[:] = -np.eye(2 * size)
        for goal in range(game.n_goals):
            chosen, swayed = self.manager[goal, live], self._shift[goal, live]
            rows = np.flatnonzero(chosen + np.abs(swayed) >= _NEGLIGIBLE)
            chance = np.eye(game.n_states)[live[rows]]
            pull = np.zeros_like(chance)
            for clock, (worker, shift) in enumerate(self._clocks[::-1]):
                step = np.einsum("as,asz->sz", worker.policy[goal], moves)
                sway = np.einsum("as,asz->sz", game.manager_discount**clock * shift[goal], moves)
                chance, pull = chance @ step, game.worker_discount * (pull @ step + chance @ sway)
            model.meter.work += game.period * (moves.size + chance.size * game.n_states // 8)
            chance, pull = chance[:, live], pull[:, live]
            for first, weight in ((0, chosen[rows, None]), (size, swayed[rows, None])):
                out[first + rows, :size] += game.epoch_discount * weight * chance
                out[first + rows, size:] += weight * pull
            own = game.worker_discount**game.period
            out[size + rows, size:] += own * chosen[rows, None] * chance


@kernel
def _value_derivatives(
    dynamics: Dynamics,
    manager: Floats,
    worker: Floats,
    manager_discount: float,
    worker_discount: float,
    live: Ints,
    out: Floats,
) -> int:
    """Set all but the last column of `out`, by the chain rule from each state. Returns the work.

    `manager` [2, G, S] and `worker` [2, G, T, A, S] each stack a policy and its `Softmax.shift`.
    """
    offsets, target, weight, _ = dynamics
    _, n_goals, period, n_actions, n_states = worker.shape
    size, work = len(live), 0
    # For each state: its chance, and the weight that the worker's value there has in the manager's.
    now, later = np.zeros((n_states, 2)), np.zeros((n_states, 2))
    for row in range(size):
        for column in range(2 * size):
            out[row, column] = -1.0 if column == row else 0.0
            out[size + row, column] = -1.0 if column == size + row else 0.0
        for goal in range(n_goals):
            chosen, swayed = manager[0, goal, live[row]], manager[1, goal, live[row]]
            if chosen + abs(swayed) < _NEGLIGIBLE:
                continue
            now[live[row], 0] = 1.0
            for clock in range(period):
                work += n_states
                for state in range(n_states):
                    chance, pull = now[state, 0], now[state, 1]
                    if chance == 0:
                        continue
                    now[state, 0] = now[state, 1] = 0.0
                    for action in range(n_actions):
                        share = worker[0, goal, clock, action, state]
                        shift = worker[1, goal, clock, action, state]
                        if share + abs(shift) < _NEGLIGIBLE:
                            continue
                        flow = chance * share
                        sway = worker_discount * (
                            pull * share + chance * shift * power(manager_discount, clock)
                        )
                        first = action * n_states + state
                        for outcome in range(offsets[first], offsets[first + 1]):
                            later[target[outcome], 0] += flow * weight[outcome]
                            later[target[outcome], 1] += sway * weight[outcome]
                            work += 1
                now, later = later, now
            far, own = power(manager_discount, period), power(worker_discount, period)
            for column in range(size):
                chance, pull = now[live[column], 0], now[live[column], 1]
                if chance != 0:
                    out[row, column] += chosen * far * chance
                    out[row, size + column] += chosen * pull
                    out[size + row, column] += swayed * far * chance
                    out[size + row, size + column] += chosen * own * chance + swayed * pull
            for state in range(n_states):
                now[state, 0] = now[state, 1] = 0.0
    return work + 2 * size * size


def _mean(weights: Floats, values: Floats) -> Floats:
    return np.asarray((weights * values).sum(axis=-2))


def _unit(reward: Floats, reachable: Bools) -> Floats:
    """[1 or G, T, A, S] `reward` at reachable points, scaled so that its typical size is 1."""
    reward = reward * reachable[:, None]
    sizes = np.abs(reward[reward != 0])
    return reward / np.median(sizes) if sizes.size else reward
