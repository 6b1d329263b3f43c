"""The compiled passes that carry probability forwards. See `game.backup` for cells and groups."""

import numpy as np

from hrl_games.analysis.values.fetching import BATCH, CACHED_STATES, fetch_epochs
from hrl_games.compiled.jit import inlined, kernel
from hrl_games.compiled.machine import unsigned
from hrl_games.core.arrays import Bools, Floats, Ints
from hrl_games.game.backup import Dynamics, Indices, goal_row, going_cells

Index = int | np.uint32


@kernel
def epoch_matrix(
    dynamics: Dynamics,
    manager: Floats,
    policy: Floats,
    choice: Indices,
    factors: Floats,
    shifts: Ints,
    live: Bools,
    limit: int,
    starts: Indices,
    columns: Indices,
    entries: Floats,
) -> int:
    """Write the `live` states' rows of the epoch's S x S transition matrix (Eq. 2), as CSR.

    `manager` is [G, S]; the worker follows `policy`, or `choice` if that is `NO_TABLE`. An epoch
    that ends at a clock counts for that clock's entry in `factors` [T], and its column moves by
    that in the rising `shifts` [T]. Returns the outcomes visited, negated if they are on course
    to pass `limit` or the arrays fill up.
    """
    offsets, target, weight = dynamics.offsets, dynamics.target, dynamics.weight
    n_goals, period, n_states = choice.shape
    n_actions, n_cells = (len(offsets) - 1) // n_states, dynamics.group * n_states
    # With many goals, a block of origins goes through one goal's table while it is in the cache.
    width = n_states + shifts[-1]
    block = max(1, min(2**16 // width, n_goals // 4))
    # Two layers of cells take turns inside the epoch. Each origin gathers its ends in a layer.
    mass, held = np.zeros((2, n_cells)), np.empty((2, n_cells), np.uint32)
    ended, ends = np.zeros((block, width)), np.empty((block, width), np.uint32)
    n_ends = np.zeros(block, np.int64)
    work, filled, queue = 1, 0, np.empty((4, 16 * BATCH), np.int64)
    one_path = policy.size == 0 and len(target) == len(offsets) - 1
    for first in range(0, n_states, block):
        origins = range(first, min(first + block, n_states))
        if n_states > CACHED_STATES and first % BATCH < block:
            fetch_epochs(dynamics, manager, policy, choice, first, mass, ended[0], queue)
        for given in range(n_goals):
            leader = given - given % dynamics.group
            for origin in origins:
                if not live[origin] or manager[given, origin] == 0:
                    continue
                layer, amount = origin - first, manager[given, origin]
                cell = np.uint32((given - leader) * n_states + origin)
                if one_path:
                    for clock in range(period):
                        goal, state = goal_and_state(dynamics, leader, cell, n_states)
                        move = np.uint32(choice[goal, clock, state] * n_states + state)
                        amount, cell = (
                            amount * weight[move],
                            dynamics.cell[goal_row(dynamics, goal), move],
                        )
                        work += 1
                        if cell >= going_cells(dynamics, n_states, clock, period):
                            flow, end = (
                                amount * factors[clock],
                                target[move] + np.uint32(shifts[clock]),
                            )
                            n_ends[layer] = _add(ended, ends, layer, n_ends[layer], end, flow)
                            break
                    continue
                mass[0, cell], held[0, 0], count, n_ended = amount, cell, 1, n_ends[layer]
                for clock in range(period):
                    here, found, shift = clock & 1, 0, np.uint32(shifts[clock])
                    going = going_cells(dynamics, n_states, clock, period)
                    for place in range(count):
                        cell = held[here, place]
                        amount, mass[here, cell] = mass[here, cell], 0.0
                        goal, state = goal_and_state(dynamics, leader, cell, n_states)
                        under = goal_row(dynamics, goal)
                        lowest = 0 if policy.size else np.int64(choice[goal, clock, state])
                        for action in range(lowest, n_actions if policy.size else lowest + 1):
                            share = policy[goal, clock, action, state] if policy.size else 1.0
                            if share == 0:
                                continue
                            row = action * n_states + state
                            for outcome in range(offsets[row], offsets[row + 1]):
                                work += 1
                                flow = amount * share * weight[outcome]
                                onward = dynamics.cell[under, outcome]
                                if onward < going:
                                    found = _add(mass, held, 1 - here, found, onward, flow)
                                else:
                                    flow, end = flow * factors[clock], target[outcome] + shift
                                    n_ended = _add(ended, ends, layer, n_ended, end, flow)
                    count = found
                n_ends[layer] = n_ended
            if work > limit * (0.03 + (first + block * (given + 1) / n_goals) / n_states):
                return -work
        for origin in origins:
            layer, starts[origin] = origin - first, filled
            if filled + n_ends[layer] > len(columns):
                return -work
            for place in range(n_ends[layer]):
                end = ends[layer, place]
                columns[filled], entries[filled], ended[layer, end] = end, ended[layer, end], 0
                filled += 1
            n_ends[layer] = 0
    starts[n_states] = filled
    return work


@kernel
def mark_reached(
    dynamics: Dynamics, start: Floats, manager: Floats, policy: Floats, reached: Bools
) -> None:
    """Mark in `reached` [G, T, S] the decision points that have positive probability.

    `manager` is [G, S]. The worker follows `policy`, or tries every action if that is `NO_TABLE`.
    """
    offsets, target, weight = dynamics.offsets, dynamics.target, dynamics.weight
    n_goals, period, n_states = reached.shape
    group, n_actions = dynamics.group, (len(offsets) - 1) // n_states
    begun = np.zeros(n_states, np.bool_)
    origins = np.empty(n_states, np.int64)
    held = np.empty((2, group * n_states), np.uint32)  # two clocks take turns
    n_origins = done = 0
    for state in range(n_states):
        if start[state] > 0:
            begun[state], origins[n_origins] = True, state
            n_origins += 1
    while done < n_origins:
        # All the new origins go through one group's table while it is in the cache.
        batch, done = origins[done:n_origins], n_origins
        for leader in range(0, n_goals, group):
            count = 0
            for block in range(group):
                for origin in batch:
                    if manager[leader + block, origin] != 0:
                        reached[leader + block, 0, origin] = True
                        held[0, count] = block * n_states + origin
                        count += 1
            for clock in range(period if count else 0):
                going, found = going_cells(dynamics, n_states, clock, period), 0
                for place in range(count):
                    goal, state = goal_and_state(dynamics, leader, held[clock & 1, place], n_states)
                    cells = dynamics.cell[goal_row(dynamics, goal)]
                    for action in range(n_actions):
                        if policy.size and policy[goal, clock, action, state] == 0:
                            continue
                        row = action * n_states + state
                        for outcome in range(offsets[row], offsets[row + 1]):
                            cell, arrival = cells[outcome], target[outcome]
                            if weight[outcome] == 0:
                                continue
                            if cell < going:
                                onward = goal_and_state(dynamics, leader, cell, n_states)[0]
                                if not reached[onward, clock + 1, arrival]:
                                    reached[onward, clock + 1, arrival] = True
                                    held[1 - (clock & 1), found] = cell
                                    found += 1
                            elif not begun[arrival]:
                                begun[arrival], origins[n_origins] = True, arrival
                                n_origins += 1
                count = found


@inlined
def goal_and_state(dynamics: Dynamics, leader: int, cell: Index, n_states: int) -> tuple[int, int]:
    """Of a `cell` in the group whose first goal is `leader`."""
    index = unsigned(int(cell))
    block = unsigned(index // n_states) if dynamics.group > 1 else 0
    return unsigned(leader + block), unsigned(index - block * n_states)


@inlined
def _add(mass: Floats, held: Indices, layer: int, count: int, cell: Index, flow: float) -> int:
    """Add `flow` to a `cell` of a `layer`, which lists `count` cells. Returns the new count."""
    if flow > 0 and mass[layer, cell] == 0:
        held[layer, unsigned(count)] = cell
        count += 1
    mass[layer, cell] += flow
    return count
