"""The compiled passes that carry probability forwards."""

import numpy as np

from hrl_games.analysis.values.sweeps import Dynamics, Indices
from hrl_games.compiled.jit import kernel
from hrl_games.core.arrays import Bools, Floats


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
    offsets, target, weight, _ = dynamics
    n_goals, period, n_states = choice.shape
    n_actions = (len(offsets) - 1) // n_states
    # With many goals, a block of origins goes through one goal's table while it is in the cache.
    block = max(1, min(2**16 // n_states, n_goals // 4))
    # Layers 0 and 1 take turns inside the epoch. The others gather each origin's end.
    mass = np.zeros((2 + block, n_states))
    held = np.empty((2 + block, n_states), np.uint32)
    counts = np.zeros(2 + block, np.int64)
    work, filled = 1, 0
    one_path = policy.size == 0 and len(target) == len(offsets) - 1
    for first in range(0, n_states, block):
        origins = range(first, min(first + block, n_states))
        for goal in range(n_goals):
            for origin in origins:
                if not live[origin] or manager[goal, origin] == 0:
                    continue
                if one_path:
                    amount, end, layer = (
                        manager[goal, origin],
                        np.uint32(origin),
                        2 + origin - first,
                    )
                    for clock in range(period):
                        move = np.uint32(choice[goal, clock, end] * n_states + end)
                        amount, end = amount * weight[move], target[move]
                    if amount > 0 and mass[layer, end] == 0:
                        held[layer, counts[layer]] = end
                        counts[layer] += 1
                    mass[layer, end] += amount
                    work += period
                    continue
                mass[0, origin], held[0, 0], counts[0] = manager[goal, origin], origin, 1
                for clock in range(period):
                    here = clock & 1
                    there = 2 + origin - first if clock == period - 1 else 1 - here
                    found = counts[there]
                    for place in range(counts[here]):
                        state = held[here, place]
                        amount, mass[here, state] = mass[here, state], 0.0
                        lowest = 0 if policy.size else np.int64(choice[goal, clock, state])
                        for action in range(lowest, n_actions if policy.size else lowest + 1):
                            share = policy[goal, clock, action, state] if policy.size else 1.0
                            if share == 0:
                                continue
                            row = action * n_states + state
                            for outcome in range(offsets[row], offsets[row + 1]):
                                work += 1
                                flow, successor = amount * share * weight[outcome], target[outcome]
                                if flow > 0 and mass[there, successor] == 0:
                                    held[there, found] = successor
                                    found += 1
                                mass[there, successor] += flow
                    counts[here], counts[there] = 0, found
            if work > limit * (0.03 + (first + block * (goal + 1) / n_goals) / n_states):
                return -work
        for origin in origins:
            layer, starts[origin] = 2 + origin - first, filled
            if filled + counts[layer] > len(columns):
                return -work
            for place in range(counts[layer]):
                state = held[layer, place]
                columns[filled], entries[filled], mass[layer, state] = state, mass[layer, state], 0
                filled += 1
            counts[layer] = 0
    starts[n_states] = filled
    return work


@kernel
def mark_reached(
    dynamics: Dynamics, start: Floats, manager: Floats, policy: Floats, reached: Bools
) -> None:
    """Mark in `reached` [G, T, S] the decision points that have positive probability.

    `manager` is [G, S]. The worker follows `policy`, or tries every action if that is `NO_TABLE`.
    """
    offsets, target, weight, _ = dynamics
    n_goals, period, n_states = reached.shape
    begun = np.zeros(n_states, np.bool_)
    origins = np.empty(n_states, np.int64)
    held = np.empty((2, n_states), np.int64)  # two clocks take turns
    n_origins = done = 0
    for state in range(n_states):
        if start[state] > 0:
            begun[state], origins[n_origins] = True, state
            n_origins += 1
    while done < n_origins:
        # All the new origins go through one goal's table while it is in the cache.
        batch, done = origins[done:n_origins], n_origins
        for goal in range(n_goals):
            count = 0
            for origin in batch:
                if manager[goal, origin] != 0:
                    reached[goal, 0, origin], held[0, count] = True, origin
                    count += 1
            for clock in range(period if count else 0):
                last = clock == period - 1
                marks = begun if last else reached[goal, clock + 1]
                queue, found = (origins, n_origins) if last else (held[1 - (clock & 1)], 0)
                for state in held[clock & 1, :count]:
                    for action in range((len(offsets) - 1) // n_states):
                        if policy.size and policy[goal, clock, action, state] == 0:
                            continue
                        row = action * n_states + state
                        for outcome in range(offsets[row], offsets[row + 1]):
                            if not marks[target[outcome]] and weight[outcome] != 0:
                                marks[target[outcome]], queue[found] = True, target[outcome]
                                found += 1
                count = found
                if last:
                    n_origins = found


@kernel
def play_forward(
    dynamics: Dynamics, reward: Floats, manager: Floats, worker: Floats, steps: int, spread: Floats
) -> float:
    """Move `spread` [S], the distribution at an epoch's start, on by `steps`; sum the rewards."""
    offsets, target, weight, _ = dynamics
    n_goals, period, n_actions, n_states = worker.shape
    # Two layers take turns. Each lists the (goal, state) cells that it holds, as most are empty.
    mass = np.zeros((2, n_goals * n_states))
    held = np.empty((2, n_goals * n_states), np.int64)
    total, count = 0.0, 0
    for step in range(steps):
        clock, here, there, found = step % period, step & 1, 1 - (step & 1), 0
        if clock == 0:
            count = 0
            for state in range(n_states):
                if spread[state] > 0:
                    for goal in range(n_goals):
                        if manager[goal, state] > 0:
                            held[here, count] = goal * n_states + state
                            mass[here, held[here, count]] = spread[state] * manager[goal, state]
                            count += 1
                    spread[state] = 0.0
        for place in range(count):
            cell = held[here, place]
            goal = cell // n_states
            state = cell - goal * n_states
            amount, mass[here, cell] = mass[here, cell], 0.0
            for action in range(n_actions):
                share = amount * worker[goal, clock, action, state]
                if share == 0:
                    continue
                total += share * reward[action, state]
                row = action * n_states + state
                for outcome in range(offsets[row], offsets[row + 1]):
                    flow, cell = share * weight[outcome], goal * n_states + target[outcome]
                    if clock == period - 1:
                        spread[target[outcome]] += flow
                    elif flow > 0:
                        if mass[there, cell] == 0:
                            held[there, found] = cell
                            found += 1
                        mass[there, cell] += flow
        count = found
    return total
