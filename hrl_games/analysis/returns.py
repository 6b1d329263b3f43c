"""Exact expected undiscounted returns over an episode of limited length."""

import numpy as np

from hrl_games.analysis.engine.model import (
    Model,
    dynamics_of,
    flat_problem,
    mean_reward,
    require_world,
)
from hrl_games.analysis.engine.sweeps import Dynamics
from hrl_games.core.arrays import Floats, whole_number
from hrl_games.core.jit import kernel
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
        values = flat_problem(dynamics, reward, 1.0, steps).heads(values)[0]
        left -= steps
    return float(world.start @ values)


def policy_return(model: Model, manager: Floats, worker: Floats, max_steps: int) -> float:
    """`greedy_return` for the policies `manager` [G, S] and `worker` [G, T, A, S]."""
    left, period = whole_number("max_steps", max_steps, 1), model.game.period
    chunk = period * max(1, _CALL_SIZE // (period * len(manager) * len(model.dynamics.target)))
    spread, total = model.start.copy(), 0.0
    while left and spread.any():
        steps = min(left, chunk)
        total += _play(model.dynamics, model.world_reward[0, 0], manager, worker, steps, spread)
        left -= steps
    return total


@kernel
def _play(
    dynamics: Dynamics, reward: Floats, manager: Floats, worker: Floats, steps: int, spread: Floats
) -> float:
    """Move `spread` [S], the distribution at an epoch's start, on by `steps`; sum the rewards."""
    offsets, target, weight = dynamics
    n_goals, period, n_actions, n_states = worker.shape
    # Two layers take turns. Each lists the (goal, state) cells that it holds, as most are empty.
    mass = np.zeros((2, n_goals * n_states))
    held = np.empty((2, n_goals * n_states), np.int64)
    total, count = 0.0, 0
    for step in range(steps):
        clock, here, there, found = step % period, step & 1, 1 - (step & 1), 0
        if clock == 0:
            count = 0
            for state in range(n_states):
                if spread[state] > 0:
                    for goal in range(n_goals):
                        if manager[goal, state] > 0:
                            held[here, count] = goal * n_states + state
                            mass[here, held[here, count]] = spread[state] * manager[goal, state]
                            count += 1
                    spread[state] = 0.0
        for place in range(count):
            cell = held[here, place]
            goal = cell // n_states
            state = cell - goal * n_states
            amount, mass[here, cell] = mass[here, cell], 0.0
            for action in range(n_actions):
                share = amount * worker[goal, clock, action, state]
                if share == 0:
                    continue
                total += share * reward[action, state]
                row = action * n_states + state
                for outcome in range(offsets[row], offsets[row + 1]):
                    flow, cell = share * weight[outcome], goal * n_states + target[outcome]
                    if clock == period - 1:
                        spread[target[outcome]] += flow
                    elif flow > 0:
                        if mass[there, cell] == 0:
                            held[there, found] = cell
                            found += 1
                        mass[there, cell] += flow
        count = found
    return total
