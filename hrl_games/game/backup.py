"""The Bellman backup: a reward, plus the discounted mean of the values that follow.

Every exact value, bound and designed reward in the package is built from `back_up`. Arrays have the
state last, as in [A, S], so that inner loops run along contiguous memory.

A step leads to a *cell*: a state, with the goal that is then in force or with the epoch ended.
Goals that a step can turn into each other form a *group*, which is either one goal or all. The
values that follow a step are one block of S cells for each goal of the group, then one block for
an ended epoch.
"""

from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from hrl_games.compiled.jit import inlined, kernel
from hrl_games.compiled.machine import unsigned
from hrl_games.core.arrays import Floats, Ints
from hrl_games.game.terms import ENDS
from hrl_games.worlds.world import World

Indices = NDArray[np.uint32]
"""Unsigned, which spares Numba a test for negative indices at each use."""

Entry = TypeVar("Entry", bound=np.generic)


class Dynamics(NamedTuple):
    """A world's outcomes, in rows numbered `action * S + state`."""

    offsets: Indices
    """[A * S + 1] Where each row's outcomes begin."""
    target: Indices
    """[N] The next state."""
    weight: Floats
    """[N] The outcome's probability, or 0 if it terminates."""
    cell: Indices
    """[1 or G, N] The next cell, under each goal. At the last clock the epoch ends in any case."""
    group: int = 1
    """The number of goals in a group."""
    copies: int = 1
    """The number of separate copies of a world. State `s` of copy `c` is `s * copies + c`."""
    matrix: Floats = np.empty((0, 0, 0))
    """[A, S, S] The weights by action, next state and state, if `with_matrix` has added them."""


def world_dynamics(world: World, weight: Floats | None = None) -> Dynamics:
    """The dynamics with no goals. `weight` [N] replaces the chances of going on."""
    order = _by_action(world)
    counts = np.diff(world.offsets).reshape(world.n_states, world.n_actions).T
    target = world.next_state[order].astype(np.uint32)
    weight = np.where(world.terminated, 0.0, world.probability) if weight is None else weight
    offsets = np.concatenate([[0], np.cumsum(counts)]).astype(np.uint32)
    return Dynamics(offsets, target, weight[order], target[None])


def goal_dynamics(world: World, onward: NDArray[np.int32] | None, group: int) -> Dynamics:
    """The dynamics under the goals of a game with this `FeudalGame.onward`."""
    dynamics = world_dynamics(world)
    if onward is None:
        return dynamics
    onward = onward.take(_by_action(world), axis=1)
    block = np.where(onward == ENDS, group, onward % group).astype(np.uint32)
    return dynamics._replace(cell=block * np.uint32(world.n_states) + dynamics.target, group=group)


def with_matrix(dynamics: Dynamics, n_states: int) -> Dynamics:
    """`dynamics` with a `matrix`, if most states can follow each and no goal changes the cells.

    A backup is then several times as quick. The values that follow must be finite.
    """
    n_rows = len(dynamics.offsets) - 1
    if 4 * len(dynamics.target) < n_rows * n_states or (dynamics.cell != dynamics.target).any():
        return dynamics
    action, state = np.divmod(np.repeat(np.arange(n_rows), np.diff(dynamics.offsets)), n_states)
    matrix = np.zeros((n_rows // n_states, n_states, n_states))
    np.add.at(matrix, (action, dynamics.target, state), dynamics.weight)
    return dynamics._replace(matrix=matrix)


def repeated(dynamics: Dynamics, copies: int) -> Dynamics:
    """Separate `copies` of `dynamics`."""
    rows = np.arange(len(dynamics.offsets) - 1)
    source, counts = outcomes_of(dynamics, np.repeat(rows, copies))
    lane = np.repeat(np.tile(np.arange(copies), len(rows)), counts)
    return Dynamics(
        np.concatenate([[0], np.cumsum(counts)]).astype(np.uint32),
        (dynamics.target[source] * copies + lane).astype(np.uint32),
        dynamics.weight[source],
        (dynamics.cell.take(source, axis=1) * copies + lane).astype(np.uint32),
        dynamics.group,
        copies,
    )


def outcomes_of(dynamics: Dynamics, rows: Ints) -> tuple[Ints, Ints]:
    """The outcomes of each of `rows` in turn, and how many each row has."""
    offsets = dynamics.offsets.astype(np.int64)
    counts = np.diff(offsets)[rows]
    firsts = np.repeat(offsets[rows + 1] - np.cumsum(counts), counts)
    return firsts + np.arange(counts.sum()), counts


def of_goals(array: NDArray[Entry], goals: slice) -> NDArray[Entry]:
    """The part of `array` [1 or G, ...] that belongs to `goals`."""
    return array if len(array) == 1 else array[goals]


@inlined
def goal_row(dynamics: Dynamics, goal: int) -> int:
    """The row of `dynamics.cell` that holds under `goal`."""
    return unsigned(min(goal, len(dynamics.cell) - 1))


@inlined
def going_cells(dynamics: Dynamics, n_states: int, clock: int, period: int) -> int:
    """A step at `clock` leaves the epoch running if its next cell is below this number."""
    return dynamics.group * n_states if clock + 1 < period else 0


@inlined
def back_up(
    dynamics: Dynamics,
    goal: int,
    action: int,
    reward: Floats,
    discount: float,
    after: Floats,
    out: Floats,
) -> None:
    """Set `out` [S] to an action's `reward` [S] plus the discounted mean of `after`, by cell."""
    offsets, weight, cell = (
        dynamics.offsets,
        dynamics.weight,
        dynamics.cell[goal_row(dynamics, goal)],
    )
    n_states, copies = len(out), dynamics.copies
    first = action * n_states
    if copies >= 8:  # the copies of an outcome are contiguous, which suits vector instructions
        for state in range(0, n_states, copies):
            lanes, paid = out[state : state + copies], reward[state : state + copies]
            for lane in range(copies):
                lanes[lane] = paid[lane]
            for outcome in range(offsets[first + state], offsets[first + state + 1]):
                factor, values = discount * weight[outcome], after[cell[outcome] :]
                for lane in range(copies):
                    lanes[lane] += factor * values[lane]
    elif dynamics.matrix.size:
        for state in range(n_states):
            out[state] = 0.0
        for arrival in range(n_states):
            chances, value = dynamics.matrix[action, arrival], after[arrival]
            for state in range(n_states if value else 0):
                out[state] += chances[state] * value
        for state in range(n_states):
            out[state] = reward[state] + discount * out[state]
    elif len(cell) == len(offsets) - 1:
        cell, weight = cell[first:], weight[first:]
        for state in range(n_states):  # apart, so that the arithmetic can use vector instructions
            out[state] = after[cell[state]]
        for state in range(n_states):
            out[state] = reward[state] + discount * (weight[state] * out[state])
    else:
        offsets = offsets[first:]
        for state in range(n_states):
            out[state] = reward[state] + discount * row_mean(offsets, weight, cell, after, state)


@inlined
def row_mean(offsets: Indices, weight: Floats, cell: Indices, after: Floats, row: int) -> float:
    """The mean of `after`, by cell, over the outcomes of one `row`."""
    total = 0.0
    for outcome in range(offsets[row], offsets[row + 1]):
        total += weight[outcome] * after[cell[outcome]]
    return total


def q_values(
    dynamics: Dynamics, reward: Floats, discount: float, going: Floats, ended: Floats
) -> Floats:
    """[G, T, A, S] One backup of `reward` [1 or G, 1 or T, A, S].

    It is followed by `going` [G, T, S], or by `ended` [S] after a step that ends the epoch early.
    """
    q = np.empty((*going.shape[:2], *reward.shape[2:]))
    _back_up_all(dynamics, reward, discount, going, ended, q)
    return q


@kernel
def _back_up_all(
    dynamics: Dynamics, reward: Floats, discount: float, going: Floats, ended: Floats, q: Floats
) -> None:
    n_goals, period, n_actions, n_states = q.shape
    group = dynamics.group
    after = np.empty((group + 1) * n_states)
    for state in range(n_states):
        after[group * n_states + state] = ended[state]
    for first in range(0, n_goals, group):
        for clock in range(period):
            for block in range(group):
                values, cells = going[first + block, clock], after[block * n_states :]
                for state in range(n_states):
                    cells[state] = values[state]
            for goal in range(first, first + group):
                rewards = reward[min(goal, reward.shape[0] - 1), min(clock, reward.shape[1] - 1)]
                for action in range(n_actions):
                    row = q[goal, clock, action]
                    back_up(dynamics, goal, action, rewards[action], discount, after, row)


def _by_action(world: World) -> Ints:
    return np.argsort(world.action, kind="stable")
