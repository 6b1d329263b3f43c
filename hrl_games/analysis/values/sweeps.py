"""The compiled passes that carry values backwards over the clock."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hrl_games.compiled.jit import inlined, kernel
from hrl_games.core.arrays import Bools, Floats, Ints

Indices = NDArray[np.uint32]
"""Unsigned, which spares Numba a test for negative indices at each use."""

NO_TABLE: Floats = np.empty((0, 0, 0, 0))
"""Stands for an absent [G, T, A, S] argument, so that one compiled version serves every call."""

NO_POINTS: Floats = np.empty((0, 0, 0))
"""The same for a [G, T, S] argument."""

NO_MASK: Bools = np.empty((0, 0, 0, 0), bool)
"""The same for a mask of actions."""


class Dynamics(NamedTuple):
    """A world's outcomes, in rows numbered `action * S + state`."""

    offsets: Indices
    """[A * S + 1] Where each row's outcomes begin."""
    target: Indices
    """[N] The next state."""
    weight: Floats
    """[N] The outcome's probability, or 0 if it terminates."""
    copies: int = 1
    """The number of separate copies of a world. State `s` of copy `c` is `s * copies + c`."""


def outcomes_of(dynamics: Dynamics, rows: Ints) -> tuple[Ints, Ints]:
    """The outcomes of each of `rows` in turn, and how many each row has."""
    offsets = dynamics.offsets.astype(np.int64)
    counts = np.diff(offsets)[rows]
    return np.repeat(offsets[rows + 1] - np.cumsum(counts), counts) + np.arange(
        counts.sum()
    ), counts


@inlined
def back_up(
    dynamics: Dynamics, action: int, reward: Floats, discount: float, after: Floats, out: Floats
) -> None:
    """Set `out` [S] to an action's `reward` [S] plus the discounted mean of `after` [S]."""
    n_states = len(out)
    offsets, target, weight, copies = dynamics
    first = action * n_states
    if copies >= 8:  # the copies of an outcome are contiguous, which suits vector instructions
        for state in range(0, n_states, copies):
            lanes, paid = out[state : state + copies], reward[state : state + copies]
            for lane in range(copies):
                lanes[lane] = paid[lane]
            for outcome in range(offsets[first + state], offsets[first + state + 1]):
                factor, later = discount * weight[outcome], after[target[outcome] :]
                for lane in range(copies):
                    lanes[lane] += factor * later[lane]
    elif len(target) == len(offsets) - 1:
        target, weight = target[first:], weight[first:]
        for state in range(n_states):  # apart, so that the arithmetic can use vector instructions
            out[state] = after[target[state]]
        for state in range(n_states):
            out[state] = reward[state] + discount * (weight[state] * out[state])
    else:
        offsets = offsets[first:]
        for state in range(n_states):
            total = 0.0
            for outcome in range(offsets[state], offsets[state + 1]):
                total += weight[outcome] * after[target[outcome]]
            out[state] = reward[state] + discount * total


@inlined
def back_up_chosen(
    dynamics: Dynamics, chosen: Indices, reward: Floats, discount: float, after: Floats, out: Floats
) -> None:
    """`back_up` for the action `chosen` [S] in each state, given `reward` [A, S]."""
    offsets, target, weight, _ = dynamics
    for state in range(len(out)):
        row, total = np.uint32(chosen[state] * len(out) + state), 0.0
        for outcome in range(offsets[row], offsets[row + 1]):
            total += weight[outcome] * after[target[outcome]]
        out[state] = reward[chosen[state], state] + discount * total


@kernel
def sweep(
    dynamics: Dynamics,
    reward: Floats,
    discount: float,
    policy: Floats,
    choice: Indices,
    follows: bool,
    allowed: Bools,
    goals: Ints,
    tail: Floats,
    heads: Floats,
    points: Floats,
    q: Floats,
) -> None:
    """Carry `tail` [S], the values after an epoch, back to `heads` [G, S], for each of `goals`.

    `reward` is [1 or G, 1 or T, A, S]. The worker plays `policy` [G, T, A, S]. With `NO_TABLE` it
    `follows` the actions in `choice` [G, T, S], or else it maximises over the `allowed`
    [G, T, A, S] and writes them there. Unless they are empty, `points` [len(goals), T, S] receives
    the values, and `q` [len(goals), T, A, S] the Q-values, with -inf for what is not allowed.
    """
    n_actions, n_states = reward.shape[2:]
    after, now, scratch = np.empty(n_states), np.empty(n_states), np.empty(n_states)
    for place in range(len(goals)):
        goal = goals[place]
        for state in range(n_states):
            after[state] = tail[state]
        for clock in range(choice.shape[1] - 1, -1, -1):
            rewards = reward[min(goal, reward.shape[0] - 1), min(clock, reward.shape[1] - 1)]
            chosen = choice[goal, clock]
            if follows:
                back_up_chosen(dynamics, chosen, rewards, discount, after, now)
            else:
                for state in range(n_states):
                    now[state] = 0.0 if policy.size else -np.inf
            for action in range(n_actions if q.size or not follows else 0):
                row = q[place, clock, action] if q.size else scratch
                back_up(dynamics, action, rewards[action], discount, after, row)
                if policy.size:
                    share = policy[goal, clock, action]
                    for state in range(n_states):
                        now[state] += share[state] * row[state]
                elif not follows:
                    if allowed.size:
                        may = allowed[goal, clock, action]
                        for state in range(n_states):
                            row[state] = row[state] if may[state] else -np.inf
                    for state in range(n_states):
                        value, best, kept = row[state], now[state], chosen[state]
                        chosen[state] = np.uint32(action) if value > best else kept
                        now[state] = value if value > best else best
            if points.size:
                kept_values = points[place, clock]
                for state in range(n_states):
                    kept_values[state] = now[state]
            after, now = now, after
        for state in range(n_states):
            heads[goal, state] = after[state]


@kernel
def step_back(
    dynamics: Dynamics, reward: Floats, discount: float, after: Floats, q: Floats
) -> None:
    """Set `q` [G, T, A, S] one step back from `after` [G, T, S], the values that follow it."""
    for goal in range(q.shape[0]):
        for clock in range(q.shape[1]):
            rewards = reward[min(goal, reward.shape[0] - 1), min(clock, reward.shape[1] - 1)]
            for action in range(q.shape[2]):
                row = q[goal, clock, action]
                back_up(dynamics, action, rewards[action], discount, after[goal, clock], row)
