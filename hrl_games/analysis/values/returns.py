"""Exact expected undiscounted returns over an episode of limited length."""

import numpy as np

from hrl_games.analysis.values.flows import play_forward
from hrl_games.analysis.values.model import (
    Model,
    dynamics_of,
    flat_problem,
    mean_reward,
    require_world,
)
from hrl_games.core.arrays import Floats, whole_number
from hrl_games.game.game import FeudalGame
from hrl_games.game.pair import Pair
from hrl_games.worlds.world import World

_CALL_SIZE = 2**24
"""The most work in one call of a kernel, since Ctrl-C waits for it."""


def greedy_return(game: FeudalGame, pair: Pair, max_steps: int) -> float:
    """The world's expected total reward in `max_steps` steps, with no exploration."""
    model = Model(game)
    return policy_return(
        model, model.policy(pair, "manager"), model.policy(pair, "worker"), max_steps
    )


def optimal_return(world: World, max_steps: int) -> float:
    """The most that any way of acting can expect to collect in `max_steps` steps."""
    left = whole_number("max_steps", max_steps, 1)
    dynamics = dynamics_of(require_world(world))
    reward = mean_reward(world, world.reward[None, None])
    values = np.zeros(world.n_states)
    while left:
        steps = min(left, max(1, _CALL_SIZE // (16 * world.n_outcomes)))
        values = flat_problem(dynamics, reward, None, 1.0, steps).heads(values)[0]
        left -= steps
    return float(world.start @ values)


def policy_return(model: Model, manager: Floats, worker: Floats, max_steps: int) -> float:
    """`greedy_return` for the policies `manager` [G, S] and `worker` [G, T, A, S]."""
    left, period = whole_number("max_steps", max_steps, 1), model.game.period
    chunk = period * max(1, _CALL_SIZE // (period * len(manager) * len(model.dynamics.target)))
    spread, total = model.start.copy(), 0.0
    while left and spread.any():
        steps = min(left, chunk)
        total += play_forward(
            model.dynamics, model.world_reward[0, 0], manager, worker, steps, spread
        )
        left -= steps
    return total
