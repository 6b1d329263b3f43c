"""Where a world's states lie on a map, for naming and drawing them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hrl_games.core.arrays import Ints
from hrl_games.core.errors import InputError

Tile: TypeAlias = tuple[int, int]
"""(x, y) as in Minigrid: the column from the left and the row from the top, both from 0."""

WALL, FLOOR, TARGET, LAVA = "#", ".", "G", "L"
HEADINGS = ("east", "south", "west", "north")
STEPS = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])
"""[4, 2] The change in (x, y) of one step in each of the `HEADINGS`."""
TURNING_ACTIONS = ("left", "right", "forward")
CARRIED, HIDDEN = -1, -2
"""The x and y of an object that the agent holds, and of one that is in a box or gone."""
_FEWEST_PIXELS, _MOST_PIXELS, _IMAGE_PIXELS = 3, 32, 1024
"""The limits on a drawn tile's width, and the width that a picture should not exceed."""
_LEAST_SIDE = 3


@dataclass(frozen=True, eq=False)
class Scenes:
    """What states hold besides the agent's pose: K arrangements of O objects."""

    index: Ints
    """[S] Each state's scene."""
    objects: Ints
    """[K, O, 5] Each object's x and y, then its type, colour and state in Minigrid's encoding."""
    words: tuple[str, ...]
    """[K] Each scene in words."""


@dataclass(frozen=True, eq=False)
class Layout:
    """A map, and the tile and heading of each state."""

    rows: tuple[str, ...]
    """The map from the top down, in the characters `WALL`, `FLOOR`, `TARGET` and `LAVA`."""
    tiles: Ints
    """[S, 2] Each state's (x, y)."""
    headings: Ints | None = None
    """[S] Each state's index into `HEADINGS`, in a world that has them."""
    scenes: Scenes | None = None
    """Keys, doors or a passenger, in a world that has them."""
    marks: tuple[Tile, ...] = ()
    """The tiles that the map marks as goals for the worker."""

    @classmethod
    def square(cls, n_states: int) -> Layout:
        """One tile a state, in reading order: a way to draw a world that has no map."""
        width = math.isqrt(n_states - 1) + 1
        y, x = np.divmod(np.arange(n_states), width)
        rows = [(FLOOR * count).ljust(width, WALL) for count in np.bincount(y).tolist()]
        return cls(tuple(rows), np.column_stack([x, y]))

    def tile(self, state: int) -> Tile:
        x, y = self.tiles[state].tolist()
        return x, y

    def tiles_of(self, states: Ints | slice = slice(None)) -> list[Tile]:
        """The distinct tiles of `states`, or of all states, in reading order."""
        return [(x, y) for y, x in np.unique(self.tiles[states, ::-1], axis=0).tolist()]

    def states_at(self, tile: Tile, name: str = "tile") -> Ints:
        """The states on `tile`. An error, which calls the tile `name`, if there are none."""
        x, y = check_tile(self.rows, tile, name)
        states = np.flatnonzero((self.tiles[:, 0] == x) & (self.tiles[:, 1] == y))
        if not states.size:
            raise InputError(f"{name} {(x, y)} is a tile where the agent never stands")
        return states

    def describe(self, state: int) -> str:
        heading = "" if self.headings is None else f" facing {HEADINGS[self.headings[state]]}"
        scene = "" if self.scenes is None else f", {self.scenes.words[self.scenes.index[state]]}"
        return f"tile {self.tile(state)}{heading}{scene}"

    def objects(self, state: int) -> Ints:
        """[O, 5] The objects in `state`, as in `Scenes.objects`."""
        if self.scenes is None:
            return np.empty((0, 5), np.int64)
        objects: Ints = self.scenes.objects[self.scenes.index[state]]
        return objects

    def text(self, state: int, marked: Iterable[Tile] = ()) -> str:
        """The map as text, with the agent as an arrow or `@` and the `marked` tiles as `*`.

        An object shows as the first letter of its type.
        """
        cells = [list(row) for row in self.rows]
        for x, y, thing in self._things(state):
            cells[y][x] = thing.type[0]
        for x, y in marked:
            cells[y][x] = "*"
        x, y = self.tile(state)
        cells[y][x] = "@" if self.headings is None else ">v<^"[self.headings[state]]
        return "\n".join(map("".join, cells))

    def image(self, state: int, marked: Iterable[Tile] = ()) -> NDArray[np.uint8]:
        """[height, width, 3] Minigrid's picture of `state`, with the `marked` tiles in blue."""
        from minigrid.core.grid import Grid
        from minigrid.core.world_object import Ball, Floor

        ground, agent, lit = _ground(), self.tile(state), {(x, y) for x, y in marked}
        shown = {(x, y): ground.get(self.rows[y][x]) for x, y in (agent, *lit)}
        shown |= {(x, y): thing for x, y, thing in self._things(state)}
        shown |= {tile: Floor("blue") for tile in lit if shown[tile] is None}
        heading = None if self.headings is None else int(self.headings[state])
        if heading is None:
            shown[agent] = Ball("red")

        # `Grid.render` gives the same pixels, but visits every tile in Python.
        cells = self._cells()
        pixels = max(_FEWEST_PIXELS, min(_MOST_PIXELS, _IMAGE_PIXELS // max(cells.shape)))
        draw = partial(Grid.render_tile, tile_size=pixels)
        kinds, kind_of = np.unique(cells, return_inverse=True)
        plain = np.array([draw(ground.get(kind)) for kind in kinds], np.uint8)
        tiles = plain[kind_of.reshape(cells.shape)]
        for (x, y), thing in shown.items():
            tiles[y, x] = draw(thing, heading if (x, y) == agent else None, (x, y) in lit)
        return tiles.swapaxes(1, 2).reshape(len(cells) * pixels, -1, 3)

    def grid(self, state: int) -> Any:
        """A new Minigrid `Grid` that shows the map as it is in `state`."""
        from minigrid.core.grid import Grid

        ground, cells = _ground(), self._cells()
        grid = Grid(*cells.shape[::-1])
        for (y, x), cell in np.ndenumerate(cells):
            grid.set(x, y, ground.get(cell))
        for x, y, thing in self._things(state):
            grid.set(x, y, thing)
        return grid

    def _cells(self) -> NDArray[np.str_]:
        """[height, width] The map, filled out with floor to the least size that Minigrid takes."""
        cells = np.array(self.rows)[:, None].view("U1")
        lacking = [(0, max(0, _LEAST_SIDE - side)) for side in cells.shape]
        return np.pad(cells, lacking, constant_values=FLOOR)

    def _things(self, state: int) -> Iterator[tuple[int, int, Any]]:
        """The Minigrid objects that lie on the map in `state`, with their tiles."""
        for x, y, *code in self.objects(state).tolist():
            from minigrid.core.world_object import WorldObj

            if x >= 0 and (thing := WorldObj.decode(*code)):
                yield x, y, thing


def _ground() -> dict[str, Any]:
    """Minigrid's object for each character of a map, but the floor."""
    from minigrid.core.world_object import Goal, Lava, Wall

    return {WALL: Wall(), TARGET: Goal(), LAVA: Lava()}


def check_tile(rows: tuple[str, ...], tile: Any, name: str) -> Tile:
    """`tile` as two ints, if it lies on the map and is not a wall."""
    whole = isinstance(tile, tuple | list | np.ndarray) and len(tile) == 2
    if not (whole and all(isinstance(number, int | np.integer) for number in tile)):
        raise InputError(f"{name} must be a tile (x, y) of two whole numbers, got {tile!r}")
    x, y = map(int, tile)
    if not (0 <= y < len(rows) and 0 <= x < len(rows[y])):
        raise InputError(f"{name} {(x, y)} is outside the {len(rows[0])} x {len(rows)} map")
    if rows[y][x] == WALL:
        raise InputError(f"{name} {(x, y)} is on a wall")
    return x, y


def letters(rows: Sequence[str]) -> NDArray[np.str_]:
    """[height, width] A map's characters."""
    return np.array(rows).view("U1").reshape(len(rows), -1)
