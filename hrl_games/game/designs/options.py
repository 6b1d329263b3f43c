"""Options: the ways out of the present region, the target if it is there, and objects to lift.

A way out is numbered by its slot, such as "leave to the east", so few goals serve a large world.
"""

from collections.abc import Callable

import numpy as np

from hrl_games.core.arrays import Bools, Ints
from hrl_games.game.designs.regions import NO_SIDE, regions_of
from hrl_games.game.designs.tasks import (
    NOWHERE,
    Design,
    Task,
    as_design,
    object_goals,
    plan_task,
    stages,
)
from hrl_games.game.goals import GoalRule
from hrl_games.game.stakes import best_outcomes, is_risky
from hrl_games.worlds.graph import fewest_steps, graph_of
from hrl_games.worlds.layout import HEADINGS
from hrl_games.worlds.world import World


def options_design(world: World, rule: GoalRule, require_room: Callable[[int], None]) -> Design:
    """Options that pay by `rule`. Their number goes to `require_room` before any is planned."""
    regions = regions_of(world)
    here, there = regions.of[world.state], regions.of[world.next_state]
    crosses = (here != there) & ~world.terminated
    crossings = np.column_stack([here, regions.side, there])[crosses]
    ways, way = np.unique(np.vstack([crossings, regions.borders]), axis=0, return_inverse=True)
    slots = _slots(ways)
    slot = np.full(world.n_outcomes, -1)
    slot[crosses] = slots[way.ravel()[: len(crossings)]]

    best = best_outcomes(world)
    goals = [("reach the target", best), *object_goals(world)]
    used = np.unique(slots).tolist()
    require_room(len(goals) + len(used))
    goals += [(_name(each, world), slot == each) for each in used]
    # The target is offered only once its stages are done, so the manager has to call for them.
    # For that goal, each region is therefore two: before and after the stages.
    ready = np.all([feat.done for feat in stages(world)], axis=0)
    tasks = [plan_task(world, rule, 2 * regions.of + ready, best)]
    tasks += [plan_task(world, rule, regions.of, arrives) for _, arrives in goals[1:]]
    # Where a slip can be fatal, the safe way may wind in and out of regions.
    stranded = _stranded(tasks) | is_risky(world)
    if stranded[world.start > 0].any():
        direct = plan_task(world, rule, np.zeros_like(regions.of), best)
        offered = stranded | (tasks[0].aim != NOWHERE)
        if (direct.aim != NOWHERE)[stranded & (world.start > 0)].any():
            tasks[0] = direct._replace(aim=np.where(offered, direct.aim, NOWHERE))
    return as_design([name for name, _ in goals], tasks)


def _stranded(tasks: list[Task]) -> Bools:
    """[S] The states from which no chain of `tasks` leads to where the first can be done.

    With one-way moves, the nearest way into a region may be a dead end. If that strands a start,
    the target is offered in all such states, and is pursued across regions.
    """
    aims = np.array([task.aim for task in tasks])
    task, state = np.nonzero(aims != NOWHERE)
    backwards = graph_of(aims.shape[1], aims[task, state], state)
    return np.isinf(fewest_steps(backwards, state[task == 0]))


def _slots(ways: Ints) -> Ints:
    """The slot of each of the sorted `ways` [W, 3]: a region, a side and the region there.

    A side's first way has that side's slot. A region's other ways count on from `NO_SIDE`.
    """
    region, side, _ = ways.T
    repeats = (np.diff(region, prepend=-1) == 0) & (np.diff(side, prepend=-1) == 0)
    other = repeats | (side == NO_SIDE)
    slots: Ints = side.copy()
    slots[other] = NO_SIDE + np.arange(other.sum()) - np.searchsorted(region[other], region[other])
    return slots


def _name(slot: int, world: World) -> str:
    if slot < NO_SIDE:
        return f"leave to the {HEADINGS[slot]}"
    return f"leave by {'other ' if world.layout else ''}way {slot - NO_SIDE + 1}"
