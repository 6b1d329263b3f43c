"""Climb the manager's value over mixtures, against a worker whose reply is softened.

The exact reply jumps as the mixture changes. A softmax of the worker's Q-values does not, so the
manager's value has a gradient that includes the worker's change of mind. The temperature falls as
the climb goes on. The result is only a guess, until it meets the exact reply.

The gradient needs four fixed points: each player's values, the manager's visits, and what the
worker's values are worth to the manager. Each step starts from the last one's, and sweeps a little.
"""

import numpy as np
from scipy.sparse import csc_array

from hrl_games.analysis.checks.commitments.reply import Reply
from hrl_games.analysis.values.epoch import CALL_WORK
from hrl_games.analysis.values.model import Model
from hrl_games.core.arrays import Bools, Floats
from hrl_games.game.backup import q_values

SWEEPS = 2
_FIRST_SWEEPS = 6
_COOLING = 0.02
"""The last temperature, as a share of the first."""
_FIRST_STEP, _LAST_STEP = 0.3, 0.01
_MOMENTUM, _MEMORY = 0.5, 0.9


def step_work(model: Model, copies: int) -> int:
    """The work of one step of a climb in that many `copies` of the game."""
    game = model.game
    entries = game.n_goals * game.period * game.n_actions * game.n_states
    sweep = copies * (2 * model.sweep_size + 12 * entries) + 3 * game.period * CALL_WORK
    return SWEEPS * sweep + 2 * CALL_WORK


def climb(play: "SoftPlay", manager: Floats, heat: Floats, steps: int) -> Floats:
    """[G, S] Where projected gradient ascent leads from `manager`, cooling from `heat` [S]."""
    allowed = play.model.allowed
    direction, variance = np.zeros(manager.shape), np.zeros(manager.shape[1])
    for _ in range(_FIRST_SWEEPS):
        play.gradient(manager, heat)
    lengths, coolings = np.geomspace([_FIRST_STEP, 1], [_LAST_STEP, _COOLING], steps).T
    for step, (length, cooling) in enumerate(zip(lengths, coolings, strict=True), 1):
        for _ in range(SWEEPS):
            gradient = play.gradient(manager, cooling * heat)
        # Each state moves at its own pace, as one that is seldom visited may steer the worker.
        gradient = (gradient - (manager * gradient).sum(axis=0)) * allowed
        useful = np.where(manager > 0, gradient, np.maximum(gradient, 0))
        variance += (1 - _MEMORY) * ((useful**2).sum(axis=0) - variance)
        direction += (1 - _MOMENTUM) * (gradient - direction)
        pace = np.sqrt(variance / (1 - _MEMORY**step)) + 1e-9 * np.abs(direction).max(axis=0)
        manager = _nearest_policy(manager + length * direction / (pace + 1e-100), allowed)
    return manager


class SoftPlay:
    """The game in `model`, from `origins` [S]. It has `copies` of the game that `near` is in."""

    def __init__(self, model: Model, origins: Floats, near: Reply) -> None:
        self.model, self.origins = model, origins
        copies = len(origins) // len(near.values)
        # Only the gradient's direction counts, and its square must stay within the range of floats.
        unit = np.abs(model.manager_pay).max() or 1.0
        self._manager_pay = model.manager_pay / unit
        self._manager_values = np.repeat(near.values, copies) / unit
        self._worker_values = np.repeat(near.worker_values, copies)
        self._visits, self._worth = origins, np.zeros(len(origins))
        self._arrivals = _arrivals(model)

    def gradient(self, manager: Floats, heat: Floats) -> Floats:
        """[G, S] The gradient at `manager` [G, S], after one more sweep each way."""
        game = self.model.game
        own = np.tile(self._manager_values, (game.n_goals, 1))
        workers = np.tile(self._worker_values, (game.n_goals, 1))
        replies = []
        for clock in reversed(range(game.period)):
            pay = self.model.worker_pay[:, min(clock, self.model.worker_pay.shape[1] - 1), None]
            q = self._back(pay, game.worker_discount, workers, self._worker_values)
            top = q.max(axis=1)
            policy = np.exp(np.maximum(q - top[:, None], -50 * heat) / heat)
            total = policy.sum(axis=1)
            policy /= total[:, None]
            workers = top + heat * np.log(total)
            q = self._back(self._manager_pay, game.manager_discount, own, self._manager_values)
            own = (policy * q).sum(axis=1)
            # What a rise in each of the worker's Q-values earns the manager, for each visit.
            replies.append((policy, policy * (q - own[:, None]) / heat))
        self._manager_values = (manager * own).sum(axis=0)
        self._worker_values = (manager * workers).sum(axis=0)

        visits, worth = self._visits * manager, self._worth * manager
        self._visits, self._worth = self.origins.copy(), np.zeros(len(self.origins))
        for policy, pull in reversed(replies):
            flow = worth[:, None] * policy + visits[:, None] * pull
            worth = self._forward(game.worker_discount * flow, self._worth)
            visits = self._forward(game.manager_discount * visits[:, None] * policy, self._visits)
        self._visits += visits.sum(axis=0)
        self._worth += worth.sum(axis=0)
        return np.asarray(self._visits * own + self._worth * workers)

    def _back(self, pay: Floats, discount: float, going: Floats, ended: Floats) -> Floats:
        """[G, A, S] The Q-values one step before `going` [G, S], or `ended` [S]."""
        pay = np.ascontiguousarray(pay)
        return q_values(self.model.dynamics, pay, discount, going[:, None], ended)[:, 0]

    def _forward(self, flow: Floats, ended: Floats) -> Floats:
        """[G, S] Where `flow` [G, A, S] is after one step. What ends early is added to `ended`."""
        arrived = (self._arrivals @ flow.ravel()).reshape(len(flow) + 1, -1)
        ended += arrived[-1]
        return np.asarray(arrived[:-1])


def _arrivals(model: Model) -> csc_array:
    """[(G + 1) * S, G * A * S] The chance of each next goal and state, with an ended epoch last."""
    dynamics, (n_goals, n_states) = model.dynamics, model.allowed.shape
    goal, block = np.arange(n_goals)[:, None], dynamics.cell // n_states
    onward = np.where(block == dynamics.group, n_goals, goal - goal % dynamics.group + block)
    starts = np.append(0, dynamics.offsets[1:] + goal * len(dynamics.target))
    entries = np.tile(dynamics.weight, n_goals), (onward * n_states + dynamics.target).ravel()
    return csc_array((*entries, starts), shape=((n_goals + 1) * n_states, len(starts) - 1))


def _nearest_policy(point: Floats, allowed: Bools) -> Floats:
    """[G, S] The projection of `point` on the probabilities of the `allowed` goals."""
    point = np.where(allowed, point, -np.inf)
    sums = np.sort(point, axis=0)[::-1].cumsum(axis=0)
    level = ((sums - 1) / np.arange(1, len(point) + 1)[:, None]).max(axis=0)
    policy = np.maximum(point - level, 0)
    return np.asarray(policy / policy.sum(axis=0))
