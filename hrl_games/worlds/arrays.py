"""Worlds from dense or SciPy sparse arrays. A sparse array is never made dense."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hrl_games.core.arrays import Floats, Ints, distributions, float_array, indices, require_shape
from hrl_games.core.errors import InputError
from hrl_games.core.options import one_of
from hrl_games.worlds.array_order import (
    ORDERS,
    hint,
    is_list_of,
    is_sparse,
    require_one_reading,
    stacked,
    state_first,
)
from hrl_games.worlds.mdp import Made


def array_world(
    make: type[Made],
    transitions: Any,
    rewards: Any,
    start: ArrayLike,
    terminated: Any = None,
    action_names: Sequence[str] | None = None,
    order: str | None = None,
) -> Made:
    """See `World.from_arrays`."""
    start = distributions("start", start)
    require_shape("start", start.shape, (start.size,), "[S]")
    n_states = len(start)
    if order is not None:
        one_of("order", order, ORDERS)
    if is_sparse(transitions):
        matrix = stacked("transitions", transitions, n_states, order).tocoo()
        n_actions = matrix.shape[0] // n_states
        row, next_state, probability = matrix.row.astype(np.int64), matrix.col, matrix.data
    else:
        table = _dense_transitions(transitions, n_states, order)
        n_actions, table = table.shape[1], table.reshape(-1, n_states)
        row, next_state = np.nonzero(table)
        probability = table[row, next_state]

    shape = (n_states, n_actions, n_states)
    given = {"transitions": transitions, "rewards": rewards, "terminated": terminated}
    # Beside a matrix for each action, a list of vectors may well hold a vector for each action.
    by_action = order == "action" or (
        order is None and is_list_of(transitions, 2) and len(transitions) == n_actions
    )
    dense_ends = terminated is not None and not is_sparse(terminated)
    if dense_ends and (ends := _dense("terminated", terminated)).ndim == 1:
        require_shape("terminated", ends.shape, (n_states,), "[S]")
        # Nothing follows an ending, so its rows are often left empty.
        empty = np.bincount(row[probability != 0], minlength=n_states * n_actions) == 0
        loops = np.flatnonzero(empty & np.repeat(indices("terminated", ends, 2) > 0, n_actions))
        row, next_state = np.append(row, loops), np.append(next_state, loops // n_actions)
        probability, terminated = np.append(probability, np.ones(len(loops))), ends[None, None]
    state, action = np.divmod(row, n_actions)

    def by_outcome(name: str, values: Any) -> Floats:
        if is_sparse(values):
            return _sparse_entries(name, values, shape, order, (state, action, next_state))
        table = _dense_table(name, values, shape, order, by_action)
        return np.asarray(table[state, action, next_state])

    ended = np.zeros(len(row), bool) if terminated is None else by_outcome("terminated", terminated)
    reward = by_outcome("rewards", rewards)
    if n_states == n_actions:
        require_one_reading(given, order)
    return make(
        state=state,
        action=action,
        probability=probability,
        next_state=next_state,
        reward=reward,
        terminated=ended,
        start=start,
        n_actions=n_actions,
        action_names=action_names,
    )


def _dense(name: str, values: Any) -> Floats:
    return float_array(name, list(values) if is_list_of(values, 1, 2) else values)


def _dense_transitions(transitions: Any, n_states: int, order: str | None) -> Floats:
    """[S, A, S]"""
    table = _dense("transitions", transitions)
    shape = (n_states, max(table.size // n_states**2, 1), n_states)
    orders = [order] if order else ORDERS if is_list_of(transitions, 2) else ["state"]
    if (found := state_first("transitions", table, shape, orders, repeat=False)) is None:
        axes, expected = _axes(shape, order)
        raise InputError(
            f"transitions has shape {table.shape}; expected {axes}, with the S = {n_states} states "
            f"of start, = {expected}{hint(table.shape, shape, order)}"
        )
    return found


def _dense_table(
    name: str, values: Any, shape: tuple[int, int, int], order: str | None, by_action: bool
) -> Floats:
    """[S, A, S] A view of `values`, which is [S, A] or has three axes. Axes of size 1 repeat."""
    table = _dense(name, values)
    orders: Sequence[str]
    if table.ndim == 3:
        orders = [order] if order else ORDERS if is_list_of(values, 2) else ["state"]
    else:  # if S = A, `require_one_reading` sees to the doubt
        orders = (
            ORDERS if is_list_of(values, 1) and by_action and shape[0] != shape[1] else ["state"]
        )
    if table.ndim in (2, 3):
        found = state_first(name, np.atleast_3d(table), shape, orders, repeat=True)
        if found is not None:
            return found
    axes, expected = _axes(shape, order)
    vector = f". Write {name}[:, None] for the state left, or {name}[None, None] for the next"
    raise InputError(
        f"{name} has shape {table.shape}; expected [S, A] = {shape[:2]} or {axes} = {expected}"
        + (vector if table.shape == shape[:1] else hint(table.shape, shape, order))
    )


def _axes(shape: tuple[int, int, int], order: str | None) -> tuple[str, tuple[int, ...]]:
    return ("[A, S, S]", (shape[1], *shape[::2])) if order == "action" else ("[S, A, S]", shape)


def _sparse_entries(
    name: str,
    values: Any,
    shape: tuple[int, int, int],
    order: str | None,
    outcomes: tuple[Ints, Ints, Ints],
) -> Floats:
    """[N] The entry of each outcome, given as its state, action and next state."""
    (n_states, n_actions, _), (state, action, next_state) = shape, outcomes
    if getattr(values, "shape", None) == shape[:2]:
        return float_array(name, values.tocsr()[state, action]).ravel()
    rows = (n_states * n_actions, n_states)
    if getattr(values, "ndim", None) == 2:
        require_shape(name, values.shape, rows, f"[S, A] = {shape[:2]} or [S * A, S]")
    matrix = stacked(name, values, n_states, order)
    require_shape(name, matrix.shape, rows, "[S * A, S]")
    return float_array(name, matrix[state * n_actions + action, next_state])
