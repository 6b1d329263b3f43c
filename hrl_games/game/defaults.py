"""A game for any world."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from hrl_games.core.errors import InputError
from hrl_games.game.game import FeudalGame
from hrl_games.game.goals import goal_rule
from hrl_games.worlds.graph import visited_states
from hrl_games.worlds.world import World


def default_game(
    world: World,
    *,
    goals: Iterable[Any] | str | None = None,
    rule: str | None = None,
    world_weight: float | None = None,
    period: int | None = None,
    manager_discount: float | None = None,
    worker_discount: float | None = None,
) -> FeudalGame:
    """A game on `world`. What is left as `None` is chosen to suit the world's structure."""
    if not isinstance(world, World):
        raise InputError(f"world must be a World, got {type(world).__name__}")
    if goals is None or isinstance(goals, str):
        states = np.flatnonzero(visited_states(world))
        goals = world.layout.tiles_of(states) if world.layout else states.tolist()
    return FeudalGame(
        world,
        goal_rule(rule or "enter", goals, 1.0 if world_weight is None else world_weight),
        period=5 if period is None else period,
        manager_discount=0.95 if manager_discount is None else manager_discount,
        worker_discount=0.8 if worker_discount is None else worker_discount,
    )
