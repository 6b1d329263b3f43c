"""A world as a graph: which states play can reach, and in how few steps."""

from functools import reduce
from typing import Any

import numpy as np

from hrl_games.core.arrays import Bools, Floats, Ints
from hrl_games.worlds.world import World

_MOST_SWEEPS, _MOST_WORK = 5000, 2 * 10**9


def live_states(world: World) -> Bools:
    """[S] The states in which the agent can come to act."""
    return np.isfinite(steps_from(world, np.flatnonzero(world.start)))


def live_outcomes(world: World) -> Bools:
    """[N] The outcomes that can happen in play."""
    return live_states(world)[world.row // world.n_actions]


def visited_states(world: World) -> Bools:
    """[S] The live states, and those in which an episode can end."""
    visited = live_states(world)
    visited[world.next_state[visited[world.row // world.n_actions]]] = True
    return visited


def steps_from(world: World, states: Ints) -> Floats:
    """[S] The fewest steps from any of `states` that leave the episode running, or infinity."""
    return _search(moves(world, ~world.terminated), states)


def steps_to(world: World, states: Ints) -> Floats:
    """[S] The fewest steps to any of `states`, or infinity. Only the last may end the episode."""
    usable = ~world.terminated | np.isin(world.next_state, states, kind="table")
    return _search(moves(world, usable).T, states)


def steps_lost(world: World, states: Ints, discount: float) -> Floats:
    """[S, A] How many steps later than the best action each one arrives in `states`, or infinity.

    Where chance plays a part, a way whose mean of `discount ** steps` is `discount ** n` counts as
    n steps. Where no action leads there, none loses anything.
    """
    from scipy.sparse import csr_array

    fewest, arrives = steps_to(world, states), np.isin(world.next_state, states, kind="table")
    onward = np.where(world.terminated & ~arrives, np.inf, fewest[world.next_state])
    least = np.minimum.reduceat(onward, world.offsets[: -1 : world.n_actions])
    # Each state's mean is held as a share of its luckiest way's, so that far ones do not vanish.
    detour = onward - np.where(np.isinf(least), 0, least)[world.row // world.n_actions]
    weights = csr_array(
        (world.probability * discount**detour, world.next_state, world.offsets),
        (world.n_states * world.n_actions, world.n_states),
    )
    shares = np.ones(world.n_states)
    for _ in range(min(_MOST_SWEEPS, 1 + _MOST_WORK // world.n_outcomes)):
        by_action = (weights @ shares).reshape(world.n_states, world.n_actions)
        best = reduce(np.maximum, by_action.T)
        shares, before = np.where(fewest == 0, 1, best), shares
        if (before - shares <= 1e-11 * shares).all():
            break
    ratio = np.divide(by_action, best[:, None], np.ones_like(by_action), where=best[:, None] > 0)
    with np.errstate(divide="ignore"):
        return np.asarray(np.round(np.log(ratio) / np.log(discount), 5))  # so that ties are exact


def moves(world: World, usable: Bools) -> Any:
    """[S, S] A sparse matrix with an entry for each of the `usable` [N] outcomes."""
    from scipy.sparse import csr_array

    edges = np.stack([world.row[usable] // world.n_actions, world.next_state[usable]])
    shape = (world.n_states, world.n_states)
    return csr_array((np.ones(edges.shape[1]), tuple(edges.astype(np.int32))), shape)


def _search(graph: Any, states: Ints) -> Floats:
    from scipy.sparse.csgraph import dijkstra

    return np.asarray(dijkstra(graph, indices=states, unweighted=True, min_only=True))
