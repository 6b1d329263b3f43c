"""A guess at the values of states to which the news of a far reward has not come yet."""

from typing import NamedTuple

import numpy as np

from hrl_games.analysis.values.precision import TINY
from hrl_games.compiled.jit import inlined, kernel
from hrl_games.core.arrays import Bools, Floats, Ints
from hrl_games.game.backup import Dynamics

_FLAT = 1e-3
"""Values within this share of a level are on it."""


class Arrivals(NamedTuple):
    """The ways into each state, or other node of a graph, as linked lists that end with -1."""

    latest: Ints
    """[S] The first way in each list."""
    earlier: Ints
    """[N] The next in the same list."""
    origin: Ints
    """[N] Where a way comes from."""


def plateau(values: Floats) -> float:
    """The level that a quarter or more of `values` share, or else 0.

    Where every step costs the same, that is the value of the states that know of no reward.
    """
    level = float(np.median(values))
    return level if 4 * np.count_nonzero(_is_at(values, level)) >= len(values) else 0.0


def scouted(dynamics: Dynamics, discount: float, values: Floats, level: float) -> Floats:
    """[S] `values`, raised to the most that the shortest way to one above `level` would give.

    Values below `level` stay as they are.
    """
    excess = np.where(_is_at(values, level), 0.0, values - level)
    sources = np.argsort(-excess, kind="stable")[: np.count_nonzero(excess > 0)]
    _spread(arrivals(dynamics, len(values)), discount, sources, excess)
    return level + excess


def _is_at(values: Floats, level: float) -> Bools:
    return np.abs(values - level) <= _FLAT * abs(level)


def arrivals(dynamics: Dynamics, n_states: int) -> Arrivals:
    """The states from which a step leads to each state."""
    ways = Arrivals(np.full(n_states, -1), *np.empty((2, len(dynamics.target)), np.int64))
    _link_outcomes(dynamics, ways)
    return ways


@inlined
def link(ways: Arrivals, count: int, origin: int, end: int) -> int:
    """Add a way from `origin` to `end` to the `count` that there are. Returns the new count.

    A way that repeats the latest one to `end` is left out, so list each origin's ways together.
    """
    if ways.latest[end] >= 0 and ways.origin[ways.latest[end]] == origin:
        return count
    ways.origin[count], ways.earlier[count] = origin, ways.latest[end]
    ways.latest[end] = count
    return count + 1


@kernel
def _link_outcomes(dynamics: Dynamics, ways: Arrivals) -> None:
    offsets, n_states, count = dynamics.offsets, len(ways.latest), 0
    for state in range(n_states):
        for row in range(state, len(offsets) - 1, n_states):
            for outcome in range(offsets[row], offsets[row + 1]):
                if dynamics.weight[outcome] > 0:
                    count = link(ways, count, state, dynamics.target[outcome])


@kernel
def _spread(ways: Arrivals, discount: float, sources: Ints, values: Floats) -> None:
    """Dijkstra's method backwards from the sorted `sources`. Equal steps need only a queue."""
    (latest, earlier, origin), n_states = ways, len(values)
    queue, queued = np.empty(n_states, np.int64), np.zeros(n_states, np.bool_)
    taken = done = found = 0
    while taken < len(sources) or done < found:
        if done == found or (taken < len(sources) and values[sources[taken]] > values[queue[done]]):
            state, taken = sources[taken], taken + 1
        else:
            state, done = queue[done], done + 1
        offer, outcome = discount * values[state], latest[state]
        while outcome >= 0 and offer > TINY:
            before = origin[outcome]
            if 0 <= values[before] < offer and not queued[before]:
                values[before], queue[found], queued[before] = offer, before, True
                found += 1
            outcome = earlier[outcome]
