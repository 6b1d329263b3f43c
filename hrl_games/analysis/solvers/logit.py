"""The equations of a logit equilibrium, where both players choose by a softmax of their Q-values.

The unknowns are a point `(manager's values [L], worker's values [L], temperature)`, with values
taken in the L states that are reachable at an epoch's start. A pass backwards over the clock gives
both policies and new values; an equilibrium is a point where the values do not change.
At temperature 0 it meets Definition 1.
"""

from typing import NamedTuple

import numpy as np

from hrl_games.analysis.values.epoch import CALL_WORK
from hrl_games.analysis.values.flows import goal_and_state
from hrl_games.analysis.values.play import Play
from hrl_games.compiled.jit import kernel
from hrl_games.compiled.machine import power
from hrl_games.core.arrays import Bools, Floats, Ints
from hrl_games.game.backup import Dynamics, goal_row, going_cells, q_values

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
        dynamics, n_states = model.dynamics, game.n_states
        arrays = (
            dynamics.weight,
            dynamics.target.astype(np.int32),
            dynamics.offsets.astype(np.int32),
        )
        moves = csr_array(arrays, (len(dynamics.offsets) - 1, n_states), copy=True)
        moves.sum_duplicates()
        self.looks_ahead = model.horizon("worker").looks_ahead
        self.dense: Floats | None = None
        """[A, S, S] The transitions, if they are so full that matrix products are quicker."""
        full = n_states >= 50 and 8 * moves.nnz > game.n_actions * n_states**2
        if full and game.onward is None:
            self.dense = moves.toarray().reshape(-1, n_states, n_states)
        self._unpaid = np.zeros((1, 1, game.n_actions, n_states))
        self.manager_reward, self.worker_reward = (
            _unit(reward, model.reachable) for reward in (model.manager_pay, model.worker_pay)
        )
        with np.errstate(divide="ignore"):  # a choice with no weight is never made
            self.manager_prior, self.worker_prior = np.log(prior.manager), np.log(prior.worker)
        per_step = moves.nnz // (1 if self.dense is None else 16) + 2 * len(dynamics.offsets)
        self._work = 5 * game.period * (game.n_goals * per_step + CALL_WORK)

    def evaluate(self, point: Floats) -> "Evaluation":
        self.model.meter.work += self._work
        return Evaluation(self, point)

    def expect(self, going: Floats, ended: Floats) -> Floats:
        """[G, A, S] The mean of `going` [G, S], or of `ended` [S] if the epoch ends early."""
        if self.dense is not None:
            return (self.dense @ going.T).transpose(2, 0, 1)
        going = np.ascontiguousarray(going[:, None])
        return q_values(self.model.dynamics, self._unpaid, 1.0, going, ended)[:, 0]


class Evaluation:
    """The equations at one `point`: their `residual` [2L], the policies, and the derivatives."""

    def __init__(self, logit: Logit, point: Floats) -> None:
        self.logit, game, live = logit, logit.model.game, logit.live
        self.temperature = temperature = float(point[-1])
        values = np.zeros((2, game.n_goals, game.n_states))
        values[..., live] = point[:-1].reshape(2, 1, -1)
        values[1] *= logit.looks_ahead
        (earned, worth), (end_earned, end_worth) = values, values[:, 0]
        self._clocks = []
        for clock in reversed(range(game.period)):
            q = logit.worker_reward[:, clock] + game.worker_discount * logit.expect(
                worth, end_worth
            )
            worker = Softmax.of(q, logit.worker_prior[:, clock], temperature)
            q = logit.manager_reward[:, clock] + game.manager_discount * logit.expect(
                earned, end_earned
            )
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
        fixed = np.zeros(game.n_states)
        for worker, shift in self._clocks:
            q = game.worker_discount * logit.expect(worth, fixed)
            earned = game.manager_discount * _mean(worker.policy, logit.expect(earned, fixed))
            earned += _mean(shift, q - worker.advantage)
            worth = _mean(worker.policy, q) + worker.warming
        manager = self._manager
        managers = _mean(manager.policy, earned) + manager.warming
        workers = _mean(manager.policy, worth) + _mean(self._shift, earned - manager.advantage)
        out[:, -1] = np.concatenate([managers[logit.live], workers[logit.live]])

        if logit.dense is not None:
            self._by_products(logit.dense, out[:, :-1])
        else:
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
        if not logit.looks_ahead:  # nothing depends on the worker's values, but their own residual
            size = len(logit.live)
            out[:, size:-1] = -np.eye(2 * size, size, -size)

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
    offsets, target, weight = dynamics.offsets, dynamics.target, dynamics.weight
    _, n_goals, period, n_actions, n_states = worker.shape
    size, n_cells, work = len(live), dynamics.group * n_states, 0
    # For each cell: its chance, and the weight that the worker's value there has in the manager's.
    now, after = np.zeros((n_cells, 2)), np.zeros((n_cells, 2))
    # For each state at the epoch's end: its chance by each player's discount, and that weight.
    ended = np.zeros((n_states, 3))
    for row in range(size):
        for column in range(2 * size):
            out[row, column] = -1.0 if column == row else 0.0
            out[size + row, column] = -1.0 if column == size + row else 0.0
        for given in range(n_goals):
            chosen, swayed = manager[0, given, live[row]], manager[1, given, live[row]]
            if chosen + abs(swayed) < _NEGLIGIBLE:
                continue
            leader = given - given % dynamics.group
            now[(given - leader) * n_states + live[row], 0] = 1.0
            for clock in range(period):
                work += n_cells
                going = going_cells(dynamics, n_states, clock, period)
                patience, own = power(manager_discount, clock), power(worker_discount, clock + 1)
                for cell in range(n_cells):
                    chance, pull = now[cell, 0], now[cell, 1]
                    if chance == 0:
                        continue
                    now[cell, 0] = now[cell, 1] = 0.0
                    goal, state = goal_and_state(dynamics, leader, cell, n_states)
                    cells = dynamics.cell[goal_row(dynamics, goal)]
                    for action in range(n_actions):
                        share = worker[0, goal, clock, action, state]
                        shift = worker[1, goal, clock, action, state]
                        if share + abs(shift) < _NEGLIGIBLE:
                            continue
                        flow = chance * share
                        sway = worker_discount * (pull * share + chance * shift * patience)
                        first = action * n_states + state
                        for outcome in range(offsets[first], offsets[first + 1]):
                            work += 1
                            if cells[outcome] < going:
                                after[cells[outcome], 0] += flow * weight[outcome]
                                after[cells[outcome], 1] += sway * weight[outcome]
                            else:
                                end, arriving = target[outcome], flow * weight[outcome]
                                ended[end, 0] += manager_discount * patience * arriving
                                ended[end, 1] += own * arriving
                                ended[end, 2] += sway * weight[outcome]
                now, after = after, now
            for column in range(size):
                end = live[column]
                managers, workers, pull = ended[end, 0], ended[end, 1], ended[end, 2]
                out[row, column] += chosen * managers
                out[row, size + column] += chosen * pull
                out[size + row, column] += swayed * managers
                out[size + row, size + column] += chosen * workers + swayed * pull
                ended[end, 0] = ended[end, 1] = ended[end, 2] = 0.0
    return work + 2 * size * size


def _mean(weights: Floats, values: Floats) -> Floats:
    return np.asarray((weights * values).sum(axis=-2))


def _unit(reward: Floats, reachable: Bools) -> Floats:
    """[1 or G, T, A, S] `reward` at reachable points, scaled so that its typical size is 1."""
    reward = reward * reachable[:, :, None]
    sizes = np.abs(reward[reward != 0])
    return reward / np.median(sizes) if sizes.size else reward
