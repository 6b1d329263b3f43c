"""Tell a value that is truly 0 from one that is too small for a float."""

import numpy as np

from hrl_games.analysis.values.epoch import BestOf, one_hot
from hrl_games.analysis.values.precision import TINY
from hrl_games.analysis.values.problem import Problem
from hrl_games.compiled.jit import kernel
from hrl_games.core.arrays import Bools, Floats, Ints
from hrl_games.game.backup import going_cells, outcomes_of


def smallest(array: Floats) -> float:
    """The least magnitude in `array` that is not 0, or 1 if that is less."""
    return _smallest(np.require(array, np.float64, ["C", "W"]).ravel())


def possible(problem: Problem, values: Floats, asked: Floats) -> bool:
    """A quick test of whether any of `asked` might be `lost`, given the solved `values` [S]."""
    if not ((asked < TINY) & (asked > -TINY)).any():
        return False
    step = problem.horizon.discount * smallest(problem.dynamics.weight) * smallest(problem.worker)
    goal = 1.0 if isinstance(problem.manager, BestOf) else smallest(problem.manager)
    epoch = step**problem.horizon.period * goal
    return min(smallest(values), smallest(problem.reward)) * epoch < TINY


def lost(problem: Problem, states: Floats, points: Floats, entries: Floats) -> tuple[Bools, Bools]:
    """The states [S] and the worker's decision points [G, T, S] whose values underflow.

    The arguments are sizes: of the values in `states` and at `points`, and of the Q-values in
    `entries` [G, T, A, S]. A value is lost if its size is tiny although a way leads from it to a
    reward, through choices that are played or that, being tiny too, might be the best.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    goals = problem.given & (points[:, 0] < TINY) if problem.picks_goals else problem.given
    if problem.picks_actions:
        actions = (entries < TINY) & (problem.candidates if problem.candidates.size else True)
    else:
        played = problem.worker.size > 0
        actions = (problem.worker if played else one_hot(problem.choice, entries.shape[2])) > 0

    # The graph's nodes are the states and then the points. Only those of size 0 need edges.
    paid = (points > 0) | (actions & (entries > 0)).any(axis=2)
    seeds = np.flatnonzero(np.concatenate([states > 0, paid.ravel()]))
    origins, ends = _edges(problem, goals & (states == 0), actions & ~paid[:, :, None])
    size = states.size + points.size
    backwards = csr_array((np.ones(len(ends)), (ends, origins)), (size, size))
    leads = np.isfinite(dijkstra(backwards, indices=seeds, unweighted=True, min_only=True))
    from_states, from_points = leads[: states.size], leads[states.size :].reshape(points.shape)
    return from_states & (states < TINY), from_points & (points < TINY)


def _edges(problem: Problem, goals: Bools, actions: Bools) -> tuple[Ints, Ints]:
    """The nodes that `goals` [G, S] and `actions` [G, T, A, S] lead from, and lead to."""
    dynamics, group = problem.dynamics, problem.dynamics.group
    _, period, n_actions, n_states = actions.shape
    given, origin = np.nonzero(goals)
    layer, row = np.nonzero(actions.reshape(-1, n_actions * n_states))  # layer = goal * T + clock
    outcome, counts = outcomes_of(dynamics, row)
    layer, row = np.repeat([layer, row], counts, axis=1)
    goal, clock = np.divmod(layer, period)
    cell = dynamics.cell[np.minimum(goal, len(dynamics.cell) - 1), outcome]
    going = np.array([going_cells(dynamics, n_states, each, period) for each in range(period)])
    ends = cell >= going[clock]
    onward = np.where(ends, 0, (goal - goal % group + cell // n_states) * period + clock + 2)
    counted = (dynamics.weight[outcome] > 0) & (problem.horizon.looks_ahead | ~ends)
    sources = (layer + 1) * n_states + row % n_states
    targets = onward * n_states + dynamics.target[outcome]
    return (
        np.concatenate([origin, sources[counted]]),
        np.concatenate([(given * period + 1) * n_states + origin, targets[counted]]),
    )


@kernel
def _smallest(array: Floats) -> float:
    least = 1.0
    for value in array:
        if 0 < abs(value) < least:
            least = abs(value)
    return least
