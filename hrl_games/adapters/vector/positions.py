"""The `Position` of each of N worlds, kept between calls of compiled code."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hrl_games.compiled.jit import inlined
from hrl_games.compiled.machine import unsigned
from hrl_games.game.rules import Position

Positions: TypeAlias = NDArray[Any]
"""[N] A record for each world."""

_COUNTS = "state", "goal", "clock", "steps", "epoch_state", "epoch_goal"
_LAST_STEP = "last_state", "last_goal", "last_clock", "last_action"
_RECORD = np.dtype(
    [(name, "u4") for name in _COUNTS + _LAST_STEP]
    + [("terminated", "?"), ("last_outcome", "i8"), ("epoch_reward", "f8"), ("last_pay", "f8")],
    align=True,
)


def blank_positions(n_worlds: int) -> Positions:
    return np.zeros(n_worlds, _RECORD)


@inlined
def keep(kept: Any, position: Position) -> None:
    """Write in one world's record what play needs to go on from `position`."""
    kept["state"], kept["goal"], kept["clock"] = position.state, position.goal, position.clock
    kept["steps"], kept["terminated"] = position.steps, position.terminated
    kept["epoch_state"], kept["epoch_goal"] = position.epoch_state, position.epoch_goal
    kept["epoch_reward"] = position.epoch_reward


@inlined
def keep_last_step(kept: Any, position: Position) -> None:
    """Also keep the step that led to `position`, to settle it later or to show it."""
    kept["last_state"], kept["last_goal"], kept["last_clock"] = position.last_point
    kept["last_action"], kept["last_outcome"] = position.last_action, position.last_outcome
    kept["last_pay"] = position.last_pay


@inlined
def recall(kept: Any) -> Position:
    return Position(
        state=_whole(kept["state"]),
        goal=_whole(kept["goal"]),
        clock=_whole(kept["clock"]),
        steps=_whole(kept["steps"]),
        terminated=bool(kept["terminated"]),
        epoch_state=_whole(kept["epoch_state"]),
        epoch_goal=_whole(kept["epoch_goal"]),
        epoch_reward=float(kept["epoch_reward"]),
        last_point=(
            _whole(kept["last_state"]),
            _whole(kept["last_goal"]),
            _whole(kept["last_clock"]),
        ),
        last_action=_whole(kept["last_action"]),
        last_outcome=_whole(kept["last_outcome"]),
        last_reward=0.0,
        last_manager_pay=0.0,
        last_pay=float(kept["last_pay"]),
    )


@inlined
def _whole(field: Any) -> int:
    return unsigned(int(field))
