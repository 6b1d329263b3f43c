"""Relative goals: offsets from the agent, which change as it moves so that they keep their tile.

What no offset can say has a goal of its own, which is done on the spot: lifting an object, and the
world's best reward if that comes without a move.
"""

from collections.abc import Callable

import numpy as np

from hrl_games.core.errors import InputError
from hrl_games.game.designs.tasks import (
    NOWHERE,
    Design,
    Task,
    as_design,
    object_goals,
    plan_task,
)
from hrl_games.game.goals import GoalRule
from hrl_games.game.stakes import best_outcomes
from hrl_games.worlds.world import World


def relative_design(
    world: World, rule: GoalRule, require_room: Callable[[int], None], reach: int
) -> Design:
    """A goal for each offset with `|x| + |y| <= reach`, which pays by `rule`.

    An epoch ends on arrival, or when the goal's tile falls out of reach. The number of goals goes
    to `require_room` before any is planned.
    """
    if world.layout is None:
        raise InputError(
            'design="relative" needs a map, since its goals are offsets between tiles, and this '
            'world has none. The design "options" works without one'
        )
    source, best = world.state, best_outcomes(world)
    x, y = world.layout.tiles.T
    place = y * (x.max() + 1) + x
    on_the_spot = object_goals(world)
    if (paid_in_place := best & (place[source] == place[world.next_state])).any():
        on_the_spot.append(("reach the target", paid_in_place))
    n_offsets = 2 * reach * (reach + 1)
    require_room(n_offsets + len(on_the_spot))

    span = range(-reach, reach + 1)
    offsets = [(dx, dy) for dy in span for dx in span if 0 < abs(dx) + abs(dy) <= reach]
    offsets.sort(key=lambda offset: abs(offset[0]) + abs(offset[1]))
    # Tiles of one colour lie so far apart that every tile has just one of them within reach (a
    # perfect Lee code). So one plan serves them all, and `goal_for` tells which offset that is.
    n_colours, stride = n_offsets + 1, 2 * reach + 1
    shifts = np.array([*offsets, (0, 0)])
    goal_for = np.argsort(shifts @ (1, stride) % n_colours)
    survives = ~world.terminated | best | (world.reward > 0)  # a fall into a hole is no arrival

    by_outcome, by_state = (n_colours, world.n_outcomes), (n_colours, world.n_states)
    pay, ends = np.empty(by_outcome), np.empty(by_outcome, bool)
    aim, steps = np.full(by_state, NOWHERE), np.empty(by_state)
    next_goal = np.empty(by_outcome, np.int64)
    outcomes, states = np.arange(world.n_outcomes), np.arange(world.n_states)
    for colour in range(n_colours):
        goal = goal_for[(colour - x - stride * y) % n_colours]
        tile = (world.layout.tiles + shifts[goal]) @ (1, x.max() + stride)
        before, after = goal[source], goal[world.next_state]
        arrives = (after == n_offsets) & (tile[source] == tile[world.next_state]) & survives
        task = plan_task(world, rule, tile, arrives)
        pay[before, outcomes] = task.pay
        ends[before, outcomes] = over = task.ends | (after == n_offsets)
        next_goal[before, outcomes] = np.where(over, before, after)
        aim[goal, states], steps[goal, states] = task.aim, task.steps

    tasks = [Task(pay[goal], ends[goal], aim[goal], steps[goal]) for goal in range(n_offsets)]
    tasks += [plan_task(world, rule, place, arrives) for _, arrives in on_the_spot]
    staying = np.arange(n_offsets, len(tasks)).repeat(world.n_outcomes)
    next_goal = np.vstack([next_goal[:n_offsets], staying.reshape(-1, world.n_outcomes)])
    names = [f"move by ({dx}, {dy})" for dx, dy in offsets] + [name for name, _ in on_the_spot]
    return as_design(names, tasks, next_goal)
