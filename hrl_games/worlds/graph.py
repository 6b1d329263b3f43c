"""A world as a graph: which states play can reach, and in how few steps."""

from typing import Any

import numpy as np

from hrl_games.core.arrays import Bools, Floats, Ints
from hrl_games.worlds.mdp import MDP


def live_states(world: MDP) -> Bools:
    """[S] The states in which the agent can come to act."""
    return np.isfinite(steps_from(world, np.flatnonzero(world.start)))


def live_outcomes(world: MDP) -> Bools:
    """[N] The outcomes that can happen in play."""
    return live_states(world)[world.state]


def visited_states(world: MDP) -> Bools:
    """[S] The live states, and those in which an episode can end."""
    visited = live_states(world)
    visited[world.next_state[visited[world.state]]] = True
    return visited


def steps_from(world: MDP, states: Ints) -> Floats:
    """[S] The fewest steps from any of `states` that leave the episode running, or infinity."""
    return fewest_steps(moves(world, ~world.terminated), states)


def steps_to(world: MDP, states: Ints) -> Floats:
    """[S] The fewest steps to any of `states`, or infinity. Only the last may end the episode."""
    usable = ~world.terminated | np.isin(world.next_state, states, kind="table")
    return fewest_steps(moves(world, usable).T, states)


def moves(world: MDP, usable: Bools) -> Any:
    """[S, S] A sparse matrix with an entry for each of the `usable` [N] outcomes."""
    return graph_of(world.n_states, world.state[usable], world.next_state[usable])


def graph_of(size: int, origins: Ints, destinations: Ints) -> Any:
    """[size, size] A sparse matrix with an entry for each edge, as `scipy.sparse.csgraph` takes."""
    from scipy.sparse import csr_array

    edges = origins.astype(np.int32), destinations.astype(np.int32)
    return csr_array((np.ones(len(origins)), edges), (size, size))


def fewest_steps(graph: Any, states: Ints) -> Floats:
    """[size] The fewest edges of `graph` from any of `states`, or infinity."""
    from scipy.sparse.csgraph import dijkstra

    return np.asarray(dijkstra(graph, indices=states, unweighted=True, min_only=True))
