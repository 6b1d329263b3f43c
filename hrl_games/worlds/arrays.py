"""Worlds from dense or SciPy sparse arrays. A sparse array is never made dense."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hrl_games.core.arrays import Floats, Ints, distributions, float_array, require_shape
from hrl_games.core.errors import InputError
from hrl_games.worlds.world import World, indices


def array_world(
    transitions: Any,
    rewards: Any,
    start: ArrayLike,
    terminated: Any = None,
    action_names: Sequence[str] | None = None,
) -> World:
    """See `World.from_arrays`."""
    start = distributions("start", start)
    require_shape("start", start.shape, (start.size,), "[S]")
    n_states = len(start)
    if _is_sparse(transitions):
        matrix = _stacked("transitions", transitions, n_states).tocoo()
        n_actions = matrix.shape[0] // n_states
        row, next_state, probability = matrix.row.astype(np.int64), matrix.col, matrix.data
    else:
        table = _dense_transitions(transitions, n_states)
        n_actions, table = table.shape[1], table.reshape(-1, n_states)
        row, next_state = np.nonzero(table)
        probability = table[row, next_state]

    shape = (n_states, n_actions, n_states)
    dense_ends = terminated is not None and not _is_sparse(terminated)
    if dense_ends and (ends := float_array("terminated", terminated)).ndim == 1:
        require_shape("terminated", ends.shape, (n_states,), "[S]")
        # Nothing follows an ending, so its rows are often left empty.
        empty = np.bincount(row[probability != 0], minlength=n_states * n_actions) == 0
        loops = np.flatnonzero(empty & np.repeat(indices("terminated", ends, 2) > 0, n_actions))
        row, next_state = np.append(row, loops), np.append(next_state, loops // n_actions)
        probability, terminated = np.append(probability, np.ones(len(loops))), ends[None, None]
    state, action = np.divmod(row, n_actions)
    if terminated is None:
        terminated = np.zeros(len(row), bool)
    else:
        terminated = _by_outcome("terminated", terminated, shape, state, action, next_state)
    return World(
        state=state,
        action=action,
        probability=probability,
        next_state=next_state,
        reward=_by_outcome("rewards", rewards, shape, state, action, next_state),
        terminated=terminated,
        start=start,
        n_actions=n_actions,
        action_names=action_names,
    )


def _is_sparse(values: Any) -> bool:
    first = values[0] if isinstance(values, list | tuple) and values else values
    return hasattr(first, "tocoo")  # spares dense input the import of SciPy


def _dense_transitions(transitions: ArrayLike, n_states: int) -> Floats:
    table = float_array("transitions", transitions)
    n_actions = max(table.size // n_states**2, 1)
    axes = f"[S, A, S], with the S = {n_states} states of start,"
    require_shape("transitions", table.shape, (n_states, n_actions, n_states), axes)
    return table


def _stacked(name: str, values: Any, n_states: int) -> Any:
    """[S * A, S] A new CSR matrix with no repeated entry, from any of the sparse forms."""
    from scipy import sparse

    if isinstance(values, list | tuple):
        for action, part in enumerate(values):
            require_shape(f"{name}[{action}]", np.shape(part), (n_states, n_states), "[S, S]")
        values = sparse.hstack([sparse.coo_array(part) for part in values])
    else:
        n_actions = max(int(np.prod(values.shape, dtype=float)) // n_states**2, 1)
        if values.ndim == 3:
            require_shape(name, values.shape, (n_states, n_actions, n_states), "[S, A, S]")
        else:
            require_shape(name, values.shape, (n_states * n_actions, n_states), "[S * A, S]")
    entries = sparse.coo_array(values).reshape((-1, n_states))
    return sparse.csr_array((float_array(name, entries.data), entries.coords), entries.shape)


def _by_outcome(
    name: str, values: Any, shape: tuple[int, int, int], state: Ints, action: Ints, next_state: Ints
) -> Floats:
    """[N] Each outcome's entry in an [S, A] or [S, A, S] array, whose axes of size 1 repeat."""
    n_states, n_actions, _ = shape
    if _is_sparse(values):
        if getattr(values, "shape", None) == shape[:2]:
            return float_array(name, values.tocsr()[state, action]).ravel()
        stacked = (n_states * n_actions, n_states)
        if getattr(values, "ndim", None) == 2:
            require_shape(name, values.shape, stacked, f"[S, A] = {shape[:2]} or [S * A, S]")
        matrix = _stacked(name, values, n_states)
        require_shape(name, matrix.shape, stacked, "[S * A, S]")
        return float_array(name, matrix[state * n_actions + action, next_state])
    table = float_array(name, values)
    fits = all(size in (1, full) for size, full in zip(table.shape, shape, strict=False))
    if table.ndim not in (2, 3) or not fits:
        hint = f". Write {name}[:, None] for the state left, or {name}[None, None] for the next"
        raise InputError(
            f"{name} has shape {table.shape}; expected [S, A] = {shape[:2]} or [S, A, S] = {shape}"
            + hint * (table.shape == (n_states,))
        )
    return np.broadcast_to(np.atleast_3d(table), shape)[state, action, next_state]
