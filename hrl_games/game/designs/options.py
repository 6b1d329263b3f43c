"""Options: the ways out of the present region, the target if it is there, and objects to lift.

A way out is numbered by its slot, such as "leave to the east", so few goals serve a large world.
"""

from collections.abc import Callable

import numpy as np

from hrl_games.core.arrays import Ints
from hrl_games.game.designs.regions import NO_SIDE, regions_of
from hrl_games.game.designs.tasks import Design, as_design, pickups, plan_task, sources
from hrl_games.game.goal_sets import best_outcomes
from hrl_games.game.goals import GoalRule
from hrl_games.worlds.layout import HEADINGS
from hrl_games.worlds.world import World


def options_design(world: World, rule: GoalRule, require_room: Callable[[int], None]) -> Design:
    """Options that pay by `rule`. `require_room` hears their number before they are planned."""
    regions = regions_of(world)
    here, there = regions.of[sources(world)], regions.of[world.next_state]
    crosses = (here != there) & ~world.terminated
    crossings = np.column_stack([here, regions.side, there])[crosses]
    ways, way = np.unique(np.vstack([crossings, regions.borders]), axis=0, return_inverse=True)
    slots = _slots(ways)
    slot = np.full(world.n_outcomes, -1)
    slot[crosses] = slots[way.ravel()[: len(crossings)]]

    goals = [("reach the target", best_outcomes(world)), *pickups(world)]
    used = np.unique(slots).tolist()
    require_room(len(goals) + len(used))
    goals += [(_name(each, world), slot == each) for each in used]
    tasks = [plan_task(world, rule, regions.of, arrives) for _, arrives in goals]
    return as_design([name for name, _ in goals], tasks)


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
