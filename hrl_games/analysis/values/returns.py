"""Exact expected undiscounted returns over an episode of limited length."""

import numpy as np

from hrl_games.analysis.values.epoch import CALL_WORK
from hrl_games.analysis.values.model import (
    Model,
    flat_problem,
    mean_reward,
    require_world,
)
from hrl_games.analysis.values.renewal import epoch_lengths, epoch_starts
from hrl_games.analysis.values.spread import Spread
from hrl_games.core.arrays import Floats, whole_number
from hrl_games.game.backup import world_dynamics
from hrl_games.game.game import FeudalGame
from hrl_games.game.pair import Pair
from hrl_games.worlds.world import World

_CALL_SIZE = 2**24
"""The most work in one call of a kernel, since Ctrl-C waits for it."""
_MOST_WORK = 2**30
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
    steps, reward = min(steps, _FOR_EVER), mean_reward(world, world.reward)
    spread, total, tried = Spread(model.dynamics, manager, worker, model.start), 0.0, _CALL_SIZE
    while spread.step < steps and not spread.has_ended:
        total += spread.play(steps, reward)
        # Once play has spread widely, it may be cheaper to go from one epoch's start to the next.
        step_work = spread.n_points * world.n_outcomes // world.n_states
        left = steps - spread.step - 2 * model.game.period
        if step_work > 10 * CALL_WORK and (limit := min(left * step_work, _MOST_WORK)) > 2 * tried:
            tried, lengths = limit, epoch_lengths(model, manager, worker, limit, step_work)
            if lengths is not None:
                spread = Spread(model.dynamics, manager, worker, model.start)
                starts = epoch_starts(lengths, model.start, steps)
                return sum(spread.play_step(each, reward) for each in starts)
    return total
