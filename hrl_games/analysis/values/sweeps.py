"""The compiled pass that carries values backwards over the clock."""

import numpy as np

from hrl_games.compiled.jit import inlined, kernel
from hrl_games.core.arrays import Bools, Floats, Ints
from hrl_games.game.backup import Dynamics, Indices, back_up, goal_row, row_mean

NO_TABLE: Floats = np.empty((0, 0, 0, 0))
"""Stands for an absent [G, T, A, S] argument, so that one compiled version serves every call."""

NO_POINTS: Floats = np.empty((0, 0, 0))
"""The same for a [G, T, S] argument."""

NO_MASK: Bools = np.empty((0, 0, 0, 0), bool)
"""The same for a mask of actions."""


@kernel
def sweep(
    dynamics: Dynamics,
    reward: Floats,
    discount: float,
    policy: Floats,
    choice: Indices,
    follows: bool,
    candidates: Bools,
    goals: Ints,
    end_values: Floats,
    goal_values: Floats,
    points: Floats,
    q: Floats,
) -> None:
    """Carry `end_values` [S] back over an epoch to `goal_values` [G, S], for whole groups of goals.

    `reward` is [1 or G, 1 or T, A, S]. The worker plays `policy` [G, T, A, S]. With `NO_TABLE` it
    `follows` the actions in `choice` [G, T, S], or else it maximises over the `candidates`
    [G, T, A, S] and writes them there. Unless they are empty, `points` [len(goals), T, S] receives
    the values, and `q` [len(goals), T, A, S] the Q-values, with -inf for what is no candidate.
    """
    n_actions, n_states = reward.shape[2:]
    group, scratch = dynamics.group, np.empty(n_states)
    after, before = np.empty((group + 1) * n_states), np.empty((group + 1) * n_states)
    _copy(end_values, after[group * n_states :])
    _copy(end_values, before[group * n_states :])
    for first in range(0, len(goals), group):
        for block in range(group):
            _copy(end_values, after[block * n_states :])
        for clock in range(choice.shape[1] - 1, -1, -1):
            for place in range(first, first + group):
                goal, now = goals[place], before[(place - first) * n_states :][:n_states]
                rewards = reward[min(goal, reward.shape[0] - 1), min(clock, reward.shape[1] - 1)]
                chosen = choice[goal, clock]
                if follows:
                    _follow(dynamics, goal, chosen, rewards, discount, after, now)
                else:
                    for state in range(n_states):
                        now[state] = 0.0 if policy.size else -np.inf
                for action in range(n_actions if q.size or not follows else 0):
                    row = q[place, clock, action] if q.size else scratch
                    back_up(dynamics, goal, action, rewards[action], discount, after, row)
                    if policy.size:
                        share = policy[goal, clock, action]
                        for state in range(n_states):
                            now[state] += share[state] * row[state]
                    elif not follows:
                        if candidates.size:
                            may = candidates[goal, clock, action]
                            for state in range(n_states):
                                row[state] = row[state] if may[state] else -np.inf
                        for state in range(n_states):
                            value, best, kept = row[state], now[state], chosen[state]
                            chosen[state] = np.uint32(action) if value > best else kept
                            now[state] = value if value > best else best
                if points.size:
                    _copy(now, points[place, clock])
                if clock == 0:
                    _copy(now, goal_values[goal])
            after, before = before, after


@inlined
def _follow(
    dynamics: Dynamics,
    goal: int,
    chosen: Indices,
    reward: Floats,
    discount: float,
    after: Floats,
    out: Floats,
) -> None:
    """`back_up` for the action `chosen` [S] in each state, given `reward` [A, S]."""
    cell = dynamics.cell[goal_row(dynamics, goal)]
    for state in range(len(out)):
        row = np.uint32(chosen[state] * len(out) + state)
        mean = row_mean(dynamics.offsets, dynamics.weight, cell, after, row)  # type: ignore[arg-type]
        out[state] = reward[chosen[state], state] + discount * mean


@inlined
def _copy(values: Floats, out: Floats) -> None:
    """Into the start of `out`. Numba compiles this loop better than an assignment to a slice."""
    for index in range(len(values)):
        out[index] = values[index]
