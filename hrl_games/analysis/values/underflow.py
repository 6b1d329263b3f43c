"""Tell a value that is truly 0 from one that is too small for a float."""

import numpy as np

from hrl_games.analysis.values.epoch import BestOf, one_hot
from hrl_games.analysis.values.precision import TINY
from hrl_games.analysis.values.problem import Problem
from hrl_games.analysis.values.scouting import Arrivals, link
from hrl_games.compiled.jit import kernel
from hrl_games.core.arrays import Bools, Floats
from hrl_games.game.backup import Dynamics, goal_row, going_cells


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
    goals = problem.given & (points[:, 0] < TINY) if problem.picks_goals else problem.given
    if problem.picks_actions:
        actions = (entries < TINY) & (problem.candidates if problem.candidates.size else True)
    else:
        played = problem.worker.size > 0
        actions = (problem.worker if played else one_hot(problem.choice, entries.shape[2])) > 0

    # The graph's nodes are the states and then the points. Only those of size 0 need edges.
    paid = (points > 0) | (actions & (entries > 0)).any(axis=2)
    leads = np.concatenate([states > 0, paid.ravel()])
    goals, actions = goals & (states == 0), actions & ~paid[:, :, None]
    dynamics = problem.dynamics
    n_edges = np.count_nonzero(goals) + actions.sum(axis=(0, 1)).ravel() @ np.diff(dynamics.offsets)
    edges = Arrivals(np.full(len(leads), -1), *np.empty((2, n_edges), np.int64))
    _link(dynamics, problem.horizon.looks_ahead, goals, actions, edges)
    _mark_backwards(edges, leads)
    from_states, from_points = leads[: states.size], leads[states.size :].reshape(points.shape)
    return from_states & (states < TINY), from_points & (points < TINY)


@kernel
def _link(
    dynamics: Dynamics, looks_ahead: bool, goals: Bools, actions: Bools, edges: Arrivals
) -> None:
    """List the `edges` between nodes that `goals` [G, S] and `actions` [G, T, A, S] open."""
    n_goals, period, n_actions, n_states = actions.shape
    count = 0
    for goal in range(n_goals):
        cells, leader = dynamics.cell[goal_row(dynamics, goal)], goal - goal % dynamics.group
        for state in range(n_states):
            if goals[goal, state]:
                count = link(edges, count, state, (goal * period + 1) * n_states + state)
        for clock in range(period):
            going = going_cells(dynamics, n_states, clock, period)
            for state, action in np.ndindex(n_states, n_actions):
                if not actions[goal, clock, action, state]:
                    continue
                origin = (goal * period + clock + 1) * n_states + state
                row = action * n_states + state
                for outcome in range(dynamics.offsets[row], dynamics.offsets[row + 1]):
                    goes_on, end = cells[outcome] < going, np.int64(dynamics.target[outcome])
                    if goes_on:
                        onward = leader + cells[outcome] // n_states
                        end += (onward * period + clock + 2) * n_states
                    if dynamics.weight[outcome] > 0 and (goes_on or looks_ahead):
                        count = link(edges, count, origin, int(end))


@kernel
def _mark_backwards(edges: Arrivals, marked: Bools) -> None:
    """Mark every node from which `edges` lead to one that is `marked`."""
    stack, count = np.empty(len(marked), np.int64), 0
    for node in np.flatnonzero(marked):
        stack[count], count = node, count + 1
    while count:
        edge, count = edges.latest[stack[count - 1]], count - 1
        while edge >= 0:
            node, edge = edges.origin[edge], edges.earlier[edge]
            if not marked[node]:
                marked[node], stack[count], count = True, node, count + 1


@kernel
def _smallest(array: Floats) -> float:
    least = 1.0
    for value in array:
        if 0 < abs(value) < least:
            least = abs(value)
    return least
