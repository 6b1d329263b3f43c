"""Tell [S, A, S] from [A, S, S], and put the state first.

An order names the first axis. Unless the user states it, one array is by state, a list with sparse
matrices is by action, and a list of dense ones is whichever its shape allows. If S equals A, shapes
cannot tell. An array beside a list by action may then be meant either way, so it is refused.
"""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from hrl_games.core.arrays import Floats, float_array, require_shape
from hrl_games.core.errors import InputError

ORDERS = ("state", "action")


def is_list_of(values: Any, *ndims: int) -> bool:
    """Whether `values` lists array objects with one of `ndims` axes, and is no plain literal."""
    if isinstance(values, np.ndarray) and values.dtype == object and values.ndim == 1:
        return any(np.ndim(part) in ndims for part in values)
    listed = isinstance(values, list | tuple)
    return listed and any(getattr(part, "ndim", None) in ndims for part in values)


def is_sparse(values: Any) -> bool:
    parts = values if is_list_of(values, 1, 2) else [values]
    return any(hasattr(part, "tocoo") for part in parts)  # spares dense input the import of SciPy


def state_first(
    name: str, table: Floats, shape: tuple[int, int, int], orders: Iterable[str], *, repeat: bool
) -> Floats | None:
    """`table` as `shape`, [S, A, S], or `None` if none of `orders` fits.

    With `repeat`, axes of size 1 fit. Two orders that fit must agree.
    """
    if table.ndim != 3:
        return None
    views = [table if order == "state" else table.swapaxes(0, 1) for order in orders]
    readings = [
        view
        for view in views
        if all(n == full or (repeat and n == 1) for n, full in zip(view.shape, shape, strict=True))
    ]
    if len(readings) == 2 and not _same(*readings):
        raise InputError(
            f"{name} is a list of {len(table)} arrays, and there are as many states as "
            'actions. Pass order="action" if it has one array for each action, or '
            'order="state" if one for each state'
        )
    return np.broadcast_to(readings[0], shape) if readings else None


def require_one_reading(arguments: Mapping[str, Any], order: str | None) -> None:
    """With as many states as actions, refuse an argument that a list by action puts in doubt."""
    listed = [name for name, values in arguments.items() if is_list_of(values, 2)]
    by_action = order == "action" or (order is None and bool(listed))
    for name, values in arguments.items():
        if not by_action or values is None or name in listed:
            continue
        if is_list_of(values, 1) and np.ndim(values[0]) == 1 and _changes_if_swapped(list(values)):
            raise InputError(
                f"{name} is a list of vectors, and there are as many states as actions. Give one "
                f"[S, A] array: numpy.array({name}) if it has a vector for each state, or "
                f"numpy.column_stack({name}) if one for each action"
            )
        if order is None and np.ndim(values) == 3 and _changes_if_swapped(values):
            raise InputError(
                f"{name} may be [S, A, S] or, like the list {listed[0]}, [A, S, S], since there "
                'are as many states as actions. Pass order="action", and if it is [S, A, S], give '
                f"it as numpy.transpose({name}, (1, 0, 2))"
            )


def _changes_if_swapped(values: Any) -> bool:
    """Whether swapping the first two axes of `values` changes it. Axes of size 1 repeat."""
    if is_sparse(values):
        entries = values.tocoo().astype(float)
        return bool((entries - entries.transpose((1, 0, 2))).count_nonzero())
    table = np.asarray(values, float)
    return not _same(table, table.swapaxes(0, 1))


def _same(first: Floats, second: Floats) -> bool:
    first, second = np.broadcast_arrays(first, second)
    return np.array_equal(first, second, equal_nan=True)


def hint(found: tuple[int, ...], shape: tuple[int, int, int], order: str | None) -> str:
    """A sentence that names the other order, if that is the one which `found` has."""
    n_states, n_actions, _ = shape
    if order != "action" and len(found) == 3 and found[:2] == (n_actions, n_states):
        return '. For [A, S, S], pass order="action"'
    if order == "action" and len(found) == 3 and found[:2] == (n_states, n_actions):
        return '. With order="action", every array with three axes has the action first'
    return ""


def stacked(name: str, values: Any, n_states: int, order: str | None) -> Any:
    """[S * A, S] A new CSR matrix with no repeated entry, from any of the sparse forms."""
    from scipy import sparse

    if is_list_of(values, 1, 2):
        by_action = order != "state"
        height = n_states if by_action else max((*np.shape(values[0]), 1)[0], 1)
        axes = "[S, S]" if by_action else 'with order="state", [A, S]'
        for number, part in enumerate(values):
            require_shape(f"{name}[{number}]", np.shape(part), (height, n_states), axes)
        if not by_action and len(values) != n_states:
            raise InputError(
                f'{name} has {len(values)} matrices; order="state" needs one for each of the '
                f"{n_states} states"
            )
        values = sparse.vstack([sparse.coo_array(part) for part in values])
    else:
        by_action = order == "action"
        n_actions = max(math.prod(values.shape) // n_states**2, 1)
        shape = (n_states, n_actions, n_states)
        expected: tuple[int, ...]
        if values.ndim != 3:
            axes, expected = "[S * A, S]", (n_states * n_actions, n_states)
        elif by_action:
            axes, expected = "[A, S, S]", (n_actions, n_states, n_states)
        else:
            axes, expected = "[S, A, S]", shape
        if values.shape != expected:
            raise InputError(
                f"{name} has shape {values.shape}; expected {axes} = {expected}"
                + hint(values.shape, shape, order)
            )
    entries = sparse.coo_array(values).reshape((-1, n_states))
    row, next_state = entries.coords
    if by_action:
        row = row % n_states * (entries.shape[0] // n_states) + row // n_states
    return sparse.csr_array((float_array(name, entries.data), (row, next_state)), entries.shape)
