"""Ready-made games: the paper's Four Rooms, and flat Q-learning as a game."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from hrl_games.core.arrays import Floats, Ints
from hrl_games.game.game import FeudalGame
from hrl_games.game.goal_sets import named_goals
from hrl_games.game.goals import GoalRule, goal_rule
from hrl_games.worlds.layout import Tile
from hrl_games.worlds.world import World

FIRST_ROOM_CORNERS: tuple[Tile, ...] = ((1, 1), (8, 1), (1, 8), (8, 8))


def four_rooms(
    *,
    layout_seed: int = 1,
    start: Tile | None = (4, 4),
    heading: str = "east",
    green: Tile = (8, 8),
    first_room: bool = False,
    goals: Iterable[Any] | str = FIRST_ROOM_CORNERS,
    rule: str = "enter",
    world_weight: float = 0.0,
    period: int = 5,
    manager_discount: float = 0.95,
    worker_discount: float = 0.8,
) -> FeudalGame:
    """The default game. The paper gives none of these settings, so they are this library's.

    `goals` lists tiles or sets of states, or is a word such as "all" or "doorways". `rule` is
    "enter", "on", "distance" or "toward". The first five arguments are those of `four_rooms_world`.
    """
    from hrl_games.worlds.four_rooms import four_rooms_world

    world = four_rooms_world(
        layout_seed=layout_seed, start=start, heading=heading, green=green, first_room=first_room
    )
    if isinstance(goals, str):
        goals = named_goals(world, goals)
    return FeudalGame(
        world,
        goal_rule(rule, goals, world_weight),
        period=period,
        manager_discount=manager_discount,
        worker_discount=worker_discount,
    )


def flat_game(world: World, discount: float = 0.95) -> FeudalGame:
    """The game in which the worker is a flat agent: one goal, period 1, the world's own reward.

    A Q-learner in the worker's seat is then Watkins' Q-learning.
    """
    rule = _NoGoal([range(world.n_states)], world_weight=1.0)
    return FeudalGame(world, rule, period=1, manager_discount=discount, worker_discount=discount)


class _NoGoal(GoalRule):
    def pay(self, world: World, goal: Ints) -> Floats:
        return np.zeros(world.n_outcomes)
