"""Mazes of square rooms, of any size."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from hrl_games.core.arrays import whole_number
from hrl_games.core.errors import InputError
from hrl_games.core.limits import require_memory
from hrl_games.worlds.layout import FLOOR, WALL, Tile
from hrl_games.worlds.world import World

_BYTES_A_TILE = 800


def rooms_world(
    rooms: int = 4,
    *,
    size: int = 8,
    seed: int = 0,
    task: int = 0,
    start: Sequence[int] | None = None,
    target: Sequence[int] | None = None,
    slip: float = 0.0,
) -> World:
    """`rooms` x `rooms` rooms of `size` x `size` tiles, with one door in each wall between two.

    `seed` places the doors, the start in the top-left room and the target in the bottom-right one.
    Each `task` from 1 on moves the target to a tile of any room but the first. `start` and `target`
    name tiles instead. None of these three changes the walls or the numbers of the states.

    Moves are by compass, and reaching the target pays 1 and ends the episode. With probability
    `slip` another move happens.
    """
    rooms, size = whole_number("rooms", rooms, 2), whole_number("size", size, 2)
    seed, task = whole_number("seed", seed, 0), whole_number("task", task, 0)
    if task and target is not None:
        raise InputError("give task or target, not both: a task places the target")
    pitch = size + 1
    width = rooms * pitch + 1
    require_memory(
        _BYTES_A_TILE * width**2, f"A maze of {width:,} x {width:,} tiles", "Use fewer rooms."
    )
    cells = np.full((width, width), FLOOR)
    cells[::pitch] = cells[:, ::pitch] = WALL

    rng = np.random.default_rng([seed, 0])
    walls = pitch * np.arange(1, rooms)[:, None]
    for grid in (cells, cells.T):
        doors = pitch * np.arange(rooms) + 1 + rng.integers(size, size=(rooms - 1, rooms))
        grid[walls, doors] = FLOOR

    def tile_in(room: int, rng: Generator) -> Tile:
        y, x = (pitch * np.array(divmod(room, rooms)) + 1 + rng.integers(size, size=2)).tolist()
        return x, y

    first, last = tile_in(0, rng), tile_in(rooms**2 - 1, rng)
    if task:
        rng = np.random.default_rng([seed, task])
        last = tile_in(int(rng.integers(1, rooms**2)), rng)
    return World.from_map(
        "\n".join(map("".join, cells.tolist())),
        start=first if start is None else start,
        target=last if target is None else target,
        slip=slip,
    )
