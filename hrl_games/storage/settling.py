"""The part of a checkpoint that holds two players while they settle."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from hrl_games.storage.arrays import Arrays
from hrl_games.training.settling.turns import Turns


def settling_arrays(turns: Turns) -> dict[str, Any]:
    return {key: getattr(owner, name) for key, owner, name in _fields(turns)}


def restore_settling(turns: Turns, arrays: Arrays) -> None:
    """Put new `turns` in the state of `settling_arrays`. Raises `ValueError` if they do not fit."""
    for key, owner, name in _fields(turns):
        fresh, saved = getattr(owner, name), arrays[key]
        if (saved.shape, saved.dtype) != (np.shape(fresh), np.asarray(fresh).dtype):
            raise ValueError(f"{key} is {saved.dtype} {saved.shape}")
        setattr(owner, name, np.ascontiguousarray(saved) if saved.ndim else saved.item())
    # Compiled code uses these as indices, with no bounds check.
    game, ambition = turns.game, turns.ambition
    goals = turns.settlers["manager"].choices, ambition.best_goals, ambition.habits
    limits = [(turns.settlers["worker"].choices, game.n_actions)]
    for choices, limit in limits + [(each, game.n_goals) for each in goals]:
        if choices.min() < 0 or choices.max() >= limit:
            raise ValueError("a choice of a settling player is out of range")


def _fields(turns: Turns) -> Iterator[tuple[str, object, str]]:
    """Each thing that changes: its key, and the object and attribute that hold it."""
    for name in ("turn", "steps", "content"):
        yield f"settling.{name}", turns, name
    for part, owner in (*turns.settlers.items(), ("ambition", turns.ambition)):
        for name in vars(owner):
            yield f"settling.{part}.{name}", owner, name
