"""How large a player's values can get: the scale of optimistic initial values."""

import math

import numpy as np

from hrl_games.compiled.jit import kernel
from hrl_games.compiled.machine import power
from hrl_games.core.arrays import Bools, Floats, Ints
from hrl_games.game.game import FeudalGame, Player

_GOALS_TRIED = 16
_WORK = 10**8


def value_ceiling(game: FeudalGame, player: Player) -> float:
    """About the most that `player` could earn from any state if it ran the world alone, or 0.

    For the worker that is with one goal held for ever, among the 16 that pay most for a step. It
    is a scale for learning, and no verdict rests on it.
    """
    world = game.world
    if player == "manager":
        discount, rewards = game.manager_discount, world.expected_reward[None]
    else:
        richest = np.argsort(-game.expected_pay.max(axis=(1, 2, 3)), kind="stable")[:_GOALS_TRIED]
        discount, rewards = game.worker_discount, game.expected_pay[richest].max(axis=1)
    sweeps = min(math.ceil(4 / (1 - discount)), 1 + _WORK // (len(rewards) * world.n_outcomes))
    outcomes = world.offsets, world.probability, world.next_state, world.terminated
    return max(_bound(np.array(reward), *outcomes, discount, sweeps) for reward in rewards)


@kernel
def _bound(
    reward: Floats,
    offsets: Ints,
    probability: Floats,
    next_state: Ints,
    terminated: Bools,
    discount: float,
    sweeps: int,
) -> float:
    """If k steps earn at most v from any state, all time earns at most v / (1 - discount**k)."""
    n_states, n_actions = reward.shape
    values, updated = np.zeros(n_states), np.zeros(n_states)
    bound = earlier = np.inf
    for sweep in range(1, sweeps + 1):
        most, settled = 0.0, True
        for state in range(n_states):
            best = -np.inf
            for action in range(n_actions):
                row, later = state * n_actions + action, 0.0
                for outcome in range(offsets[row], offsets[row + 1]):
                    if not terminated[outcome]:
                        later += probability[outcome] * values[next_state[outcome]]
                best = max(best, reward[state, action] + discount * later)
            updated[state] = best
            most = max(most, best)
            settled &= best == values[state]
        if settled or most == 0:
            return most
        bound = min(bound, most / (1 - power(discount, sweep)))
        if sweep >= 256 and sweep & (sweep - 1) == 0:  # twice the work no longer pays
            if bound > 0.99 * earlier:
                break
            earlier = bound
        values, updated = updated, values
    return bound
