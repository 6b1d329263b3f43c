"""Exact expected undiscounted returns over an episode of limited length."""

import numpy as np

from hrl_games.analysis.values.model import (
    Model,
    flat_problem,
    mean_reward,
    require_world,
)
from hrl_games.analysis.values.spread import Spread
from hrl_games.core.arrays import Floats, whole_number
from hrl_games.game.backup import world_dynamics
from hrl_games.game.game import FeudalGame
from hrl_games.game.pair import Pair
from hrl_games.worlds.world import World

_CALL_SIZE = 2**24
"""The most work in one call of a kernel, since Ctrl-C waits for it."""
_FOR_EVER = 2**62


def greedy_return(game: FeudalGame, pair: Pair, max_steps: int) -> float:
    """The world's expected total reward in `max_steps` steps, with no exploration."""
    model = Model(game)
    return policy_return(
        model, model.policy(pair, "manager"), model.policy(pair, "worker"), max_steps
    )


def optimal_return(world: World, max_steps: int) -> float:
    """The most that any way of acting can expect to collect in `max_steps` steps."""
    left = whole_number("max_steps", max_steps, 1)
    dynamics = world_dynamics(require_world(world))
    reward = mean_reward(world, world.reward[None, None])
    values = np.zeros(world.n_states)
    while left:
        steps = min(left, max(1, _CALL_SIZE // (16 * world.n_outcomes)))
        values = flat_problem(dynamics, reward, None, 1.0, steps).goal_values(values)[0]
        left -= steps
    return float(world.start @ values)


def policy_return(model: Model, manager: Floats, worker: Floats, max_steps: int) -> float:
    """`greedy_return` for the policies `manager` [G, S] and `worker` [G, T, A, S]."""
    steps, world = whole_number("max_steps", max_steps, 1), model.game.world
    spread = Spread(model.dynamics, manager, worker, model.start)
    return spread.play(min(steps, _FOR_EVER), mean_reward(world, world.reward))
