"""How large a player's values can get: the scale of optimistic initial values."""

import math

import numpy as np

from hrl_games.compiled.jit import kernel
from hrl_games.compiled.machine import power
from hrl_games.core.arrays import Floats
from hrl_games.game.backup import Dynamics, back_up, world_dynamics
from hrl_games.game.game import FeudalGame, Player

_GOALS_TRIED = 16
_WORK = 10**8
"""The most outcomes to back up, over all sweeps and goals."""
_HORIZONS = 4
"""The most sweeps, in multiples of 1 / (1 - discount)."""
_FIRST_REVIEW, _WORTHWHILE = 256, 0.99
"""From this sweep on, each doubling of the sweeps must shrink the bound by this factor."""


def value_ceiling(game: FeudalGame, player: Player) -> float:
    """About the most that `player` could earn from any state if it ran the world alone, or 0.

    For the worker that is with one goal held up to its horizon, among the 16 that pay most for a
    step. It is a scale for learning, and no verdict rests on it.
    """
    world = game.world
    if player == "manager":
        discount = game.manager_discount
        pay, goals = world.expectation(game.under_goals_in_force(game.manager_pay))[None], [0]
    else:
        discount, pay = game.worker_discount, game.expected_pay
        goals = np.flatnonzero(game.in_force).tolist()
    most = pay.max(axis=(1, 2, 3))
    richest = sorted(goals, key=lambda goal: -most[goal])[:_GOALS_TRIED]
    rewards = np.ascontiguousarray(pay[richest].max(axis=1).swapaxes(1, 2))
    sweeps = min(
        math.ceil(_HORIZONS / (1 - discount)), 1 + _WORK // (len(rewards) * world.n_outcomes)
    )
    if player == "manager" or game.worker_horizon == "game":
        dynamics = world_dynamics(world)
        return max(_bound(dynamics, reward, discount, sweeps, 0) for reward in rewards)
    going = np.where(world.terminated, 0.0, world.probability)
    ends = np.zeros((1, 1), bool) if game.terms.ends is None else game.terms.ends
    each = (world_dynamics(world, going * ~ends[min(goal, len(ends) - 1)]) for goal in richest)
    return max(
        _bound(dynamics, reward, discount, sweeps, game.period)
        for dynamics, reward in zip(each, rewards, strict=True)
    )


@kernel
def _bound(dynamics: Dynamics, reward: Floats, discount: float, sweeps: int, horizon: int) -> float:
    """If k steps earn at most v from any state, all time earns at most v / (1 - discount**k).

    `reward` is [A, S]. A `horizon` other than 0 is the number of steps that count.
    """
    n_actions, n_states = reward.shape
    values, updated, q = np.zeros(n_states), np.zeros(n_states), np.empty(n_states)
    bound = earlier = np.inf
    for sweep in range(1, sweeps + 1):
        for action in range(n_actions):
            back_up(dynamics, 0, action, reward[action], discount, values, q)
            for state in range(n_states):
                updated[state] = max(updated[state], q[state]) if action else q[state]
        most, settled = 0.0, True
        for state in range(n_states):
            most = max(most, updated[state])
            settled &= updated[state] == values[state]
        if settled or most == 0 or sweep == horizon:
            return most
        bound = min(bound, most / (1 - power(discount, sweep)))
        if sweep >= _FIRST_REVIEW and sweep & (sweep - 1) == 0:  # a power of 2
            if bound > _WORTHWHILE * earlier:
                break
            earlier = bound
        values, updated = updated, values
    return bound
