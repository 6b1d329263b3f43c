"""Sets of goals that follow from a world's structure, each under a word such as "doorways"."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hrl_games.core.arrays import Bools, Floats, Ints
from hrl_games.core.errors import InputError
from hrl_games.core.options import one_of
from hrl_games.game.goal_forms import Named
from hrl_games.game.stakes import best_outcomes, failures
from hrl_games.game.states import feats
from hrl_games.worlds.graph import live_outcomes, moves, visited_states
from hrl_games.worlds.layout import WALL, Layout, letters
from hrl_games.worlds.world import World

N_REGIONS = 4
"""How many clusters of states stand in for rooms, in a world that has none."""


def goals_in_words(world: World, words: str) -> list[Ints | Named]:
    """The goals of one word in `GOAL_SETS`, or of several, as in "target+doorways"."""
    goals: dict[bytes, Ints | Named] = {}
    for word in map(str.strip, words.split("+")):
        if not (found := GOAL_SETS[one_of("goals in words", word, GOAL_SETS)](world)):
            raise InputError(f"goals={word!r} gives no goal in this world")
        goals |= {
            (each.goal if isinstance(each, Named) else each).tobytes(): each for each in found
        }
    return list(goals.values())


def target(world: World) -> list[Ints]:
    """One goal: the states to which the best outcomes lead.

    If they walk onto a tile and play goes on, every heading there counts. Otherwise a worker would
    be paid for entering the goal by turning on the spot.
    """
    best, layout = best_outcomes(world), world.layout
    states = np.unique(world.next_state[best])
    if layout is None or layout.headings is None or world.terminated[best].any():
        return [states]
    scenes = np.zeros(world.n_states, int) if layout.scenes is None else layout.scenes.index
    place = np.unique(np.column_stack([layout.tiles, scenes]), axis=0, return_inverse=True)[1]
    place = place.ravel()
    if (place[world.state[best]] == place[world.next_state[best]]).any():
        return [states]
    return [np.flatnonzero(np.isin(place, place[states]))]


def start(world: World) -> list[Ints]:
    """One goal: the states in which an episode can start."""
    return [np.flatnonzero(world.start)]


def pits(world: World) -> list[Ints]:
    """One goal: the states in which an episode ends with no gain, such as holes and lava."""
    found = np.unique(world.next_state[failures(world)])
    return [found] if found.size else []


def states(world: World) -> list[Ints]:
    """A goal for each state that play can reach."""
    return list(np.flatnonzero(visited_states(world))[:, None])


def tiles(world: World) -> list[Ints]:
    """A goal for each tile that play can reach, in reading order."""
    return _each_tile(world, _floor(_layout(world, "tiles")))


def marked(world: World) -> list[Ints]:
    """A goal for each tile that the map marks."""
    layout = _layout(world, "marked")
    return [layout.states_at(tile) for tile in layout.marks]


def doorways(world: World) -> list[Ints]:
    """A goal for each tile between two walls that opens into a room or widens at both ends."""
    return _each_tile(world, _doorways(_floor(_layout(world, "doorways"))))


def regions(world: World) -> list[Ints]:
    """A goal for each room. Without rooms, the states around each of four that lie far apart."""
    from scipy import ndimage
    from scipy.sparse.csgraph import dijkstra

    if world.layout is not None:
        floor = _floor(world.layout)
        if len(rooms := _grouped(world, ndimage.label(floor & ~_doorways(floor))[0])) > 1:
            return rooms
    graph, visited = moves(world, live_outcomes(world)), np.flatnonzero(visited_states(world))
    steps: list[Floats] = []
    remoteness = world.start[visited]
    while len(steps) < N_REGIONS and remoteness.any():
        centre = [int(visited[remoteness.argmax()])]
        steps.append(dijkstra(graph, directed=False, indices=centre, unweighted=True)[0, visited])
        remoteness = np.min(steps, axis=0)
    return [visited[np.argmin(steps, axis=0) == region] for region in range(len(steps))]


def objects(world: World, kind: str) -> list[Named]:
    """A goal for each object of a `kind`: to open it if it is a door, or else to hold it."""
    found = [feat for feat in feats(world) if feat.kind == kind]
    return [Named(feat.name, np.flatnonzero(feat.done)) for feat in found]


GOAL_SETS: dict[str, Callable[[World], list[Ints] | list[Named]]] = {
    **{each.__name__: each for each in (target, start, pits, marked, doorways, regions)},
    **{each.__name__: each for each in (tiles, states)},
    "all": lambda world: tiles(world) if world.layout else states(world),
    **{kind: partial(objects, kind=kind) for kind in ("key", "door", "ball", "box", "passenger")},
}


def _layout(world: World, word: str) -> Layout:
    if world.layout is None:
        raise InputError(f"goals={word!r} needs a map, and this world has none; try 'regions'")
    return world.layout


def _floor(layout: Layout) -> Bools:
    """[height, width] The tiles that are not walls."""
    return np.asarray(letters(layout.rows) != WALL)


def _doorways(floor: Bools) -> Bools:
    return crossed_sideways(floor) | crossed_sideways(floor.T).T


def crossed_sideways(floor: Bools) -> Bools:
    """[height, width] The doorways that lead from left to right."""
    padded, (height, width) = np.pad(floor, 2), floor.shape

    def at(x: int, y: int) -> Bools:
        return padded[2 + y : 2 + y + height, 2 + x : 2 + x + width]

    narrow = floor & at(-1, 0) & at(1, 0) & ~at(0, -1) & ~at(0, 1)
    widens = (at(-1, -1) | at(-1, 1)) & (at(1, -1) | at(1, 1))
    rooms = [at(x, y) & at(2 * x, y) & at(2 * x, 0) for x in (-1, 1) for y in (-1, 1)]
    return np.asarray(narrow & np.any([widens, *rooms], axis=0))


def _each_tile(world: World, chosen: Bools) -> list[Ints]:
    return _grouped(world, chosen * np.cumsum(chosen).reshape(chosen.shape))


def _grouped(world: World, labels: NDArray[Any]) -> list[Ints]:
    """The states under each positive label of `labels` [height, width] that play can reach."""
    assert world.layout is not None
    by_state = labels[world.layout.tiles[:, 1], world.layout.tiles[:, 0]]
    kept = np.flatnonzero((by_state > 0) & np.isin(by_state, by_state[visited_states(world)]))
    kept = kept[np.argsort(by_state[kept], kind="stable")]
    return np.split(kept, np.flatnonzero(np.diff(by_state[kept])) + 1) if kept.size else []
