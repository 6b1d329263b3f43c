"""The ways to write a goal.

A goal is a set of states. Write it as one state (`7`), as states (`{3, 7}`, a range, an array or a
Boolean mask), as a tile (`(8, 1)`), as tiles (`[(8, 1), (8, 2)]`), or as a predicate on a `State`
(`lambda state: state.holds("key")`). A dict of goals gives each a name.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from hrl_games.core.arrays import Ints
from hrl_games.core.errors import InputError
from hrl_games.game.states import states_where
from hrl_games.worlds.world import World


@dataclass(frozen=True, eq=False)
class Named:
    """A goal with its name, in a list of goals."""

    name: str
    goal: Any


def listed_goals(goals: Iterable[Any]) -> list[Any]:
    """`goals` as a list, in which those of a dict keep their names."""
    if not isinstance(goals, Mapping):
        return list(goals)
    for name in goals:
        if not isinstance(name, str):
            raise InputError(f"a dict of goals has their names as its keys, got the key {name!r}")
    return [Named(name, goal) for name, goal in goals.items()]


def states_of(world: World, goal: Any) -> Ints:
    """The sorted states of one `goal`, in any of its forms."""
    if callable(goal):
        return states_where(world, goal)
    if isinstance(goal, tuple) and not (goal and isinstance(goal[0], tuple)):
        if world.layout is None:
            raise InputError(
                f"goal {goal} is a tile, but this world has no map; write states as a set or a list"
            )
        return world.layout.states_at(goal, "goal")
    if isinstance(goal, set | frozenset | list | tuple):
        if goal and all(isinstance(part, tuple) for part in goal):
            return np.unique(np.concatenate([states_of(world, tile) for tile in goal]))
        if world.layout and isinstance(goal, list) and len(goal) == 2:
            raise InputError(
                f"goal {goal} could be a tile or two states; write a tile as a tuple (x, y), "
                "and states as a set"
            )
        goal = list(goal)
    states = np.asarray(goal, dtype=None if _flat(goal) else object)
    if states.dtype == bool and states.shape == (world.n_states,):
        states = np.flatnonzero(states)
    if not states.size:
        return np.empty(0, np.int64)
    if states.dtype.kind not in "iu" or states.ndim > 1:
        raise InputError(
            f"goal {goal!r} is not a state, a set of states, a tile (x, y) or a predicate"
        )
    if (outside := states[(states < 0) | (states >= world.n_states)]).size:
        raise InputError(f"goal state {outside[0]} is not from 0 to {world.n_states - 1}")
    return np.unique(states).astype(np.int64)


def _flat(goal: Any) -> bool:
    return not isinstance(goal, list) or all(np.isscalar(part) for part in goal)
