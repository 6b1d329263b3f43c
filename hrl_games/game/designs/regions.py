"""Split a world's states into regions, and find which regions border on each other.

Neither depends on the start or on the target, so options keep their numbers when those move.
"""

from typing import Any, NamedTuple

import numpy as np

from hrl_games.core.arrays import Bools, Ints
from hrl_games.game.goal_sets import crossed_sideways
from hrl_games.worlds.graph import graph_of, moves
from hrl_games.worlds.layout import HEADINGS, LAVA, STEPS, WALL, Layout, letters
from hrl_games.worlds.world import World

NO_SIDE = len(HEADINGS)

WIDEST = 10
"""The most tiles across a region of a map."""
RADIUS = 5
"""Without a map: the most steps from a state to its cluster's centre, at the first try."""
MOST_NEIGHBOURS = 12
"""The radius doubles until no cluster borders on more, since each neighbour takes a goal."""
FEWEST_REGIONS = 4
"""A world with no map is cut into at least so many, if it has the states."""
_GOLDEN = 2654435761
"""The factor of Knuth's multiplicative hash, which shuffles the states in a fixed way."""


class Regions(NamedTuple):
    of: Ints
    """[S] Each state's region."""
    side: Ints
    """[N] The heading in which an outcome moves to the next tile, or `NO_SIDE`."""
    borders: Ints
    """[B, 3] A region, a side, and the region that lies there. Rows may repeat."""


def regions_of(world: World) -> Regions:
    """The rooms of a map, or else clusters of nearby states."""
    return _clusters(world) if world.layout is None else _rooms(world, world.layout)


def _rooms(world: World, layout: Layout) -> Regions:
    """Rooms are parted at doorways. A wide one is cut into blocks, and a lone one into four."""
    cells = letters(layout.rows)
    width, place = cells.shape[1], layout.tiles @ (1, cells.shape[1])
    shift = layout.tiles[world.next_state] - layout.tiles[world.state]
    side = np.full(world.n_outcomes, NO_SIDE)
    for number, step in enumerate(STEPS):
        side[(shift == step).all(axis=1)] = number

    floor = (cells != WALL) & (cells != LAVA)
    near, heading = _links(world, floor, place, side)
    far = near + np.where(heading, width, 1)
    area = _components(cells.size, near, far)
    inhabited = np.isin(area[near], area[place])
    near, far, heading = near[inhabited], far[inhabited], heading[inhabited]

    doorway = np.array([crossed_sideways(floor).ravel(), crossed_sideways(floor.T).T.ravel()])
    inside = ~doorway[heading, near] | doorway[heading, far]
    room = _components(cells.size, near[inside], far[inside])
    fewest_parts = 1 if (room[near] != room[far]).any() else 2
    for coordinate in np.divmod(np.arange(cells.size), width):
        block = _blocks(room, coordinate, fewest_parts)
        inside &= block[near] == block[far]
    region = _components(cells.size, near[inside], far[inside])

    here, there = region[near], region[far]
    borders = np.hstack([[here, heading, there], [there, heading + 2, here]]).T
    return Regions(region[place], side, borders[borders[:, 0] != borders[:, 2]])


def _links(world: World, floor: Bools, place: Ints, side: Ints) -> tuple[Ints, Ints]:
    """The links between floor tiles, each as a tile's place and a heading: 0 east, or 1 south.

    A thin wall, as in Taxi, is not on the map. It shows as a link that no move crosses, and that
    link is left out.
    """
    from_place, width = place[world.state], floor.shape[1]
    acts = np.bincount(from_place[~world.terminated], minlength=floor.size) > 0
    crossed = np.zeros((NO_SIDE + 1, floor.size), bool)
    crossed[side, from_place] = True
    padded = np.pad(floor, (0, 1))
    heading, near = np.nonzero(
        [(floor & padded[:-1, 1:]).ravel(), (floor & padded[1:, :-1]).ravel()]
    )
    far = near + np.where(heading, width, 1)
    joined = crossed[heading, near] | crossed[heading + 2, far] | ~(acts[near] & acts[far])
    return near[joined], heading[joined]


def _blocks(room: Ints, coordinate: Ints, fewest_parts: int) -> Ints:
    """Which of its room's equal parts each tile lies in, along one `coordinate`."""
    low, high = np.full(len(room), coordinate.max()), np.zeros(len(room), np.int64)
    np.minimum.at(low, room, coordinate)
    np.maximum.at(high, room, coordinate)
    extent = (high - low + 1)[room]
    parts = np.maximum(-(-extent // WIDEST), fewest_parts)
    return np.asarray((coordinate - low[room]) * parts // extent)


def _components(size: int, near: Ints, far: Ints) -> Ints:
    from scipy.sparse.csgraph import connected_components

    graph = graph_of(size, near, far)
    return np.asarray(connected_components(graph, directed=False)[1], np.int64)


def _clusters(world: World) -> Regions:
    """The states around centres that lie far apart: farther, if a cluster has many neighbours."""
    graph = moves(world, np.ones(world.n_outcomes, bool))
    graph = (graph + graph.T).tocsr()
    near, far = graph.nonzero()
    radius = RADIUS
    while True:
        region = _nearest_centres(graph, radius)
        pairs = np.unique(
            (region[near] * world.n_states + region[far])[region[near] != region[far]]
        )
        here, there = np.divmod(pairs, world.n_states)
        if np.bincount(here, minlength=1).max() <= MOST_NEIGHBOURS:
            borders = np.column_stack([here, np.full(len(here), NO_SIDE), there])
            return Regions(region, np.full(world.n_outcomes, NO_SIDE), borders)
        radius *= 2


def _nearest_centres(graph: Any, radius: int) -> Ints:
    """[S] Each state's nearest centre. None is farther than `radius`."""
    from scipy.sparse.csgraph import dijkstra

    n_states = graph.shape[0]
    rank = np.arange(1, n_states + 1) * _GOLDEN % 2**32
    centres, steps = np.zeros(n_states, bool), np.full(n_states, np.inf)
    while steps.max() > radius or (steps.any() and centres.sum() < FEWEST_REGIONS):
        if (remote := steps > radius).any():
            # A remote state becomes a centre if it outranks all remote ones within the radius.
            highest = rank * remote
            for _ in range(radius):
                around = np.maximum.reduceat(highest[graph.indices], graph.indptr[:-1])
                highest = np.maximum(highest, around)
            centres |= remote & (highest == rank)
        else:
            centres[steps.argmax()] = True
        indices = np.flatnonzero(centres)
        steps, _, nearest = dijkstra(
            graph, indices=indices, unweighted=True, min_only=True, return_predecessors=True
        )
    return np.asarray(nearest, np.int64)
