"""The maps and action names of Gymnasium's toy-text grids. A tile is (column, row)."""

from typing import Any

import numpy as np
from gymnasium.envs.toy_text import CliffWalkingEnv, FrozenLakeEnv, TaxiEnv
from minigrid.core.world_object import Ball, Goal

from hrl_games.worlds.layout import CARRIED, FLOOR, LAVA, TARGET, Layout, Scenes

_STANDS = ("red", "green", "yellow", "blue")
_TAXI_SIZE, _TAXI_STATES = 5, 500


def names_and_layout(env: Any) -> tuple[tuple[str, ...] | None, Layout | None]:
    """Both are `None` for other environments, and for a subclass with other states or actions."""
    spaces: Any = env
    if isinstance(env, FrozenLakeEnv):
        names: tuple[str, ...] = ("left", "down", "right", "up")
        letters = np.asarray(env.desc)
        layout = _grid(np.where(letters == b"H", LAVA, np.where(letters == b"G", TARGET, FLOOR)))
    elif isinstance(env, CliffWalkingEnv):
        cells = np.where(env._cliff, LAVA, FLOOR)
        cells[-1, -1] = TARGET
        names, layout = ("up", "right", "down", "left"), _grid(cells)
    elif isinstance(env, TaxiEnv) and spaces.observation_space.n == _TAXI_STATES:
        names, layout = ("south", "north", "east", "west", "pickup", "dropoff"), _taxi(env)
    else:
        return None, None
    fits = (len(layout.tiles), len(names)) == (spaces.observation_space.n, spaces.action_space.n)
    return (names, layout) if fits else (None, None)


def _grid(cells: Any) -> Layout:
    y, x = np.divmod(np.arange(cells.size), cells.shape[1])
    return Layout(tuple(map("".join, cells.tolist())), np.column_stack([x, y]))


def _taxi(env: Any) -> Layout:
    """The passenger is a ball and the destination a green tile. Thin walls are left out."""
    decoded = [list(env.decode(state)) for state in range(_TAXI_STATES)]
    y, x, passenger, destination = np.array(decoded).T
    places = [*((column, row) for row, column in env.locs), (CARRIED, CARRIED)]
    objects, words = [], []
    for place, where in zip(places, [*(f"at {name}" for name in _STANDS), "aboard"], strict=True):
        for stand, name in zip(places, _STANDS, strict=False):
            objects.append([(*stand, *Goal().encode()), (*place, *Ball("purple").encode())])
            words.append(f"passenger {where}, bound for {name}")
    scenes = Scenes(passenger * len(_STANDS) + destination, np.array(objects), tuple(words))
    return Layout((FLOOR * _TAXI_SIZE,) * _TAXI_SIZE, np.column_stack([x, y]), scenes=scenes)
