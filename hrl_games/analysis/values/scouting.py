"""A guess at the values of states to which the news of a far reward has not come yet."""

import numpy as np

from hrl_games.analysis.values.precision import TINY
from hrl_games.compiled.jit import kernel
from hrl_games.core.arrays import Floats, Ints
from hrl_games.game.backup import Dynamics


def scouted(dynamics: Dynamics, discount: float, values: Floats) -> Floats:
    """[S] `values`, raised to the most that the shortest way to a positive one would give.

    Negative values stay as they are.
    """
    sources = np.argsort(-values, kind="stable")[: np.count_nonzero(values > 0)]
    raised = values.copy()
    _spread(dynamics, discount, sources, raised)
    return raised


@kernel
def _spread(dynamics: Dynamics, discount: float, sources: Ints, values: Floats) -> None:
    """Dijkstra's method backwards from the sorted `sources`. Equal steps need only a queue."""
    offsets, target, weight = dynamics.offsets, dynamics.target, dynamics.weight
    n_states = len(values)
    # The outcomes that lead to a state form a linked list, which starts at `latest`.
    latest, earlier = np.full(n_states, -1), np.empty(len(target), np.int64)
    origin = np.empty(len(target), np.int64)
    for row in range(len(offsets) - 1):
        for outcome in range(offsets[row], offsets[row + 1]):
            if weight[outcome] > 0:
                origin[outcome], earlier[outcome] = row % n_states, latest[target[outcome]]
                latest[target[outcome]] = outcome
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
