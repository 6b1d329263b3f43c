"""The compiled passes over one epoch: values backwards, and probabilities forwards."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hrl_games.core.arrays import Bools, Floats, Ints
from hrl_games.core.jit import inlined, kernel

Indices = NDArray[np.uint32]
"""Unsigned, which spares Numba a test for negative indices at each use."""

NO_TABLE: Floats = np.empty((0, 0, 0, 0))
"""Stands for an absent [G, T, A, S] argument, so that one compiled version serves every call."""


class Dynamics(NamedTuple):
    """A world's outcomes, in rows numbered `action * S + state`."""

    offsets: Indices
    """[A * S + 1] Where each row's outcomes begin."""
    target: Indices
    """[N] The next state."""
    weight: Floats
    """[N] The outcome's probability, or 0 if it terminates."""


@inlined
def back_up(
    dynamics: Dynamics, action: int, reward: Floats, discount: float, after: Floats, out: Floats
) -> None:
    """Set `out` [S] to an action's `reward` [S] plus the discounted mean of `after` [S]."""
    n_states = len(out)
    offsets, target, weight = dynamics
    first = action * n_states
    if len(target) == len(offsets) - 1:
        target, weight = target[first:], weight[first:]
        for state in range(n_states):
            out[state] = reward[state] + discount * (weight[state] * after[target[state]])
    else:
        offsets = offsets[first:]
        for state in range(n_states):
            total = 0.0
            for outcome in range(offsets[state], offsets[state + 1]):
                total += weight[outcome] * after[target[outcome]]
            out[state] = reward[state] + discount * total


@kernel
def sweep(
    dynamics: Dynamics,
    reward: Floats,
    discount: float,
    policy: Floats,
    goals: Ints,
    tail: Floats,
    heads: Floats,
    choice: Indices,
    q: Floats,
) -> None:
    """Carry `tail` [S], the values after an epoch, back to `heads` [G, S], for each of `goals`.

    `reward` is [1 or G, 1 or T, A, S]. The worker follows `policy` [G, T, A, S]; with `NO_TABLE`
    it maximises, and `choice` [G, T, S] receives its actions. Unless `q` is `NO_TABLE`, it
    receives the Q-values [len(goals), T, A, S].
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
            for state in range(n_states):
                now[state] = 0.0 if policy.size else -np.inf
            for action in range(n_actions):
                row = q[place, clock, action] if q.size else scratch
                back_up(dynamics, action, rewards[action], discount, after, row)
                if policy.size:
                    share = policy[goal, clock, action]
                    for state in range(n_states):
                        now[state] += share[state] * row[state]
                else:
                    for state in range(n_states):
                        value, best, kept = row[state], now[state], chosen[state]
                        chosen[state] = np.uint32(action) if value > best else kept
                        now[state] = value if value > best else best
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


@kernel
def epoch_matrix(
    dynamics: Dynamics,
    manager: Floats,
    policy: Floats,
    choice: Indices,
    live: Bools,
    limit: int,
    starts: Indices,
    columns: Indices,
    entries: Floats,
) -> int:
    """Write the `live` states' rows of the epoch's S x S transition matrix (Eq. 2), as CSR.

    `manager` is [G, S]; the worker follows `policy`, or `choice` if that is `NO_TABLE`. Returns
    the outcomes visited, negated if they are on course to pass `limit` or the arrays fill up.
    """
    offsets, target, weight = dynamics
    n_goals, period, n_states = choice.shape
    n_actions = (len(offsets) - 1) // n_states
    # Layers 0 and 1 take turns inside the epoch; layer 2 gathers its end over all goals.
    mass = np.zeros((3, n_states))
    held = np.empty((3, n_states), np.uint32)
    work, filled = 1, 0
    for origin in range(n_states):
        starts[origin] = filled
        if not live[origin]:
            continue
        n_ends = 0
        for goal in range(n_goals):
            if manager[goal, origin] == 0:
                continue
            mass[0, origin], held[0, 0], count = manager[goal, origin], origin, 1
            for clock in range(period):
                here = clock & 1
                there, found = (2, n_ends) if clock == period - 1 else (1 - here, 0)
                for place in range(count):
                    state = held[here, place]
                    amount, mass[here, state] = mass[here, state], 0.0
                    first = 0 if policy.size else np.int64(choice[goal, clock, state])
                    for action in range(first, n_actions if policy.size else first + 1):
                        share = (
                            amount * policy[goal, clock, action, state] if policy.size else amount
                        )
                        if share == 0:
                            continue
                        row = action * n_states + state
                        for outcome in range(offsets[row], offsets[row + 1]):
                            work += 1
                            flow, successor = share * weight[outcome], target[outcome]
                            if flow > 0 and mass[there, successor] == 0:
                                held[there, found] = successor
                                found += 1
                            mass[there, successor] += flow
                count = found
            n_ends = count
        if filled + n_ends > len(columns) or work > limit * (0.1 + origin / n_states):
            return -work
        for place in range(n_ends):
            state = held[2, place]
            columns[filled], entries[filled], mass[2, state] = state, mass[2, state], 0.0
            filled += 1
    starts[n_states] = filled
    return work


@kernel
def mark_reached(
    dynamics: Dynamics, start: Floats, manager: Floats, policy: Floats, reached: Bools
) -> None:
    """Mark in `reached` [G, T, S] the decision points that have positive probability.

    `manager` is [G, S]. The worker follows `policy`, or tries every action if that is `NO_TABLE`.
    """
    offsets, target, weight = dynamics
    n_goals, period, n_states = reached.shape
    begun = np.zeros(n_states, np.bool_)
    origins = np.empty(n_states, np.int64)
    pending = np.empty(period * n_states, np.int64)
    n_origins = 0
    for state in range(n_states):
        if start[state] > 0:
            begun[state], origins[n_origins] = True, state
            n_origins += 1
    while n_origins:
        n_origins -= 1
        origin = origins[n_origins]
        for goal in range(n_goals):
            if manager[goal, origin] == 0:
                continue
            reached[goal, 0, origin], pending[0], n_pending = True, origin, 1
            while n_pending:
                n_pending -= 1
                clock = pending[n_pending] // n_states
                state = pending[n_pending] - clock * n_states
                for action in range((len(offsets) - 1) // n_states):
                    if policy.size and policy[goal, clock, action, state] == 0:
                        continue
                    row = action * n_states + state
                    for outcome in range(offsets[row], offsets[row + 1]):
                        successor = target[outcome]
                        if weight[outcome] == 0:
                            continue
                        if clock == period - 1:
                            if not begun[successor]:
                                begun[successor], origins[n_origins] = True, successor
                                n_origins += 1
                        elif not reached[goal, clock + 1, successor]:
                            reached[goal, clock + 1, successor] = True
                            pending[n_pending] = (clock + 1) * n_states + successor
                            n_pending += 1
