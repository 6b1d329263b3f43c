"""The terms on which goals are given: which are allowed, and what each step does to them.

Users give what depends on the step as an array [S, G, A], or [S, G, A, S] by next state, where G
is the goal in force. A game keeps it by outcome, as [1 or G, N], which stays small in a large
world.
"""

from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hrl_games.core.arrays import (
    Bools,
    Floats,
    Ints,
    float_array,
    indices,
    require_finite,
    require_shape,
)
from hrl_games.core.errors import InputError
from hrl_games.core.limits import require_memory
from hrl_games.worlds.world import World

ENDS = -1
"""In place of the next goal, for a step that ends the epoch."""
BY_STEP = ("ends", "next_goal", "manager_reward")
_BYTES = 48
"""What the terms and a check may hold at once, for each goal and outcome."""


@dataclass(frozen=True, eq=False)
class ByOutcome:
    """Stands for an array by step. `table` [1 or G, N] has a column for each outcome."""

    table: ArrayLike


ByStep: TypeAlias = ArrayLike | ByOutcome | None


@dataclass(frozen=True, eq=False)
class Terms:
    """What a goal rule may set besides the worker's reward. `None` is as in the paper."""

    allowed: Bools | None = None
    """[S, G] The goals that the manager may give."""
    ends: Bools | None = None
    """[1 or G, N] The outcomes that end the epoch."""
    next_goal: Ints | None = None
    """[1 or G, N] The goal after each outcome, if the epoch goes on."""
    manager_reward: Floats | None = None
    """[1 or G, N] Added to the world's reward for the manager."""
    names: tuple[str, ...] | None = None
    """[G] Each goal in words."""
    aims: Ints | None = None
    """[S, G] For goals that depend on where the agent is: a state that each points to, or -1."""


def checked_terms(
    world: World,
    n_goals: int,
    ruled: Terms,
    allowed: ArrayLike | None,
    ends: ByStep,
    next_goal: ByStep,
    manager_reward: ByStep,
) -> Terms:
    """A goal rule's terms together with a user's arrays. What changes nothing becomes `None`.

    If both are given, a goal must be allowed by both, either may end an epoch, and rewards add up.
    """

    def tables(name: str, given: ByStep) -> list[NDArray[Any]]:
        own = getattr(ruled, name)
        parts = [None if own is None else ByOutcome(own), given]
        if any(part is not None for part in parts):
            require_memory(
                _BYTES * n_goals * world.n_outcomes,
                f"With {name}, a game of {n_goals:,} goals x {world.n_outcomes:,} outcomes",
                "Use fewer goals or a smaller world.",
            )
        return [_by_outcome(name, part, world, n_goals) for part in parts if part is not None]

    ending, moves = tables("ends", ends), tables("next_goal", next_goal)
    if len(moves) > 1:
        raise InputError("the goal rule already moves its goals, so next_goal cannot be given too")
    ended = np.asarray(sum(ending)) > 0
    paid = np.asarray(sum(tables("manager_reward", manager_reward)))
    moved = moves and (moves[0] != np.arange(n_goals)[:, None]).any()
    may = _allowed(world, n_goals, [ruled.allowed, allowed])
    return replace(
        _checked_labels(ruled, world, n_goals),
        allowed=None if may.all() else may,
        ends=ended if ended.any() else None,
        next_goal=moves[0] if moved else None,
        manager_reward=paid if paid.any() else None,
    )


def _allowed(world: World, n_goals: int, masks: list[ArrayLike | None]) -> Bools:
    allowed = np.ones((world.n_states, n_goals), bool)
    for mask in masks:
        if mask is not None:
            array = _entries("allowed", mask, n_goals)
            _require_fit("allowed", array.shape, [allowed.shape], "[S, G]")
            allowed &= array
    if not (some := allowed.any(axis=1)).all():
        state = int(np.argmin(some))
        raise InputError(
            f"allowed[{state}] leaves the manager no goal in {world.describe(state)}; every state "
            "needs at least one, even if play never stops there"
        )
    return allowed


def _by_outcome(name: str, given: ArrayLike | ByOutcome, world: World, n_goals: int) -> Any:
    """[1 or G, N] One of `BY_STEP`, checked."""
    if isinstance(given, ByOutcome):
        table = _entries(name, given.table, n_goals)
        _require_fit(name, table.shape, [(n_goals, world.n_outcomes)], "[G, N]")
        return np.array(np.broadcast_to(table, (len(table), world.n_outcomes)), order="C")
    array, by_action = _entries(name, given, n_goals), (world.n_states, n_goals, world.n_actions)
    shapes = [by_action, (*by_action, world.n_states)]
    _require_fit(name, array.shape, shapes, "[S, G, A] or [S, G, A, S]")
    array = array if array.ndim == 4 else array[..., None]
    array = np.broadcast_to(array, (world.n_states, array.shape[1], *shapes[1][2:]))
    return np.ascontiguousarray(array[world.state, :, world.action, world.next_state].T)


def _entries(name: str, values: ArrayLike, n_goals: int) -> NDArray[Any]:
    """`values` as flags, goals or rewards, according to `name`."""
    if isinstance(values, np.ndarray) and 0 in values.strides:  # a broadcast view stays small
        once = tuple(slice(None if stride else 1) for stride in values.strides)
        return np.broadcast_to(_entries(name, np.array(values[once]), n_goals), values.shape)
    flags = name in ("allowed", "ends")
    if flags and isinstance(values, np.ndarray) and values.dtype == bool:
        return values
    array = float_array(name, values)
    require_finite(name, array)
    if name == "manager_reward":
        return array
    limit, meaning = (2, "True or False") if flags else (n_goals, f"a goal from 0 to {n_goals - 1}")
    if (wrong := (array < 0) | (array >= limit) | (array != np.floor(array))).any():
        where = np.argwhere(wrong)[0].tolist()
        raise InputError(f"{name}{where or ''} is {array[tuple(where)]:g}; it must be {meaning}")
    return array.astype(bool if flags else np.int64)


def _require_fit(name: str, shape: tuple[int, ...], full: list[tuple[int, ...]], axes: str) -> None:
    """Axes are never added, since NumPy would add them in front and so misread an [S, G] array."""
    for sizes in full:
        if len(shape) == len(sizes) and all(n in (1, m) for n, m in zip(shape, sizes, strict=True)):
            return
    raise InputError(
        f"{name} has shape {shape}; expected {axes} = {' or '.join(map(str, full))}, "
        "in which an axis of size 1 repeats"
    )


def _checked_labels(terms: Terms, world: World, n_goals: int) -> Terms:
    if terms.names is not None:
        require_shape("the goals' names", (len(terms.names),), (n_goals,), "[G]")
    if terms.aims is None:
        return terms
    require_shape("the goals' aims", np.shape(terms.aims), (world.n_states, n_goals), "[S, G]")
    aims = indices("the goals' aims, plus 1,", np.add(terms.aims, 1), world.n_states + 1) - 1
    return replace(terms, aims=aims)
