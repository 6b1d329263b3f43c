"""Ready-made games: the paper's Four Rooms, and flat Q-learning as a game."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hrl_games.core.arrays import Floats, Ints
from hrl_games.game.defaults import Choices, choose_game
from hrl_games.game.game import FeudalGame
from hrl_games.game.goals import GoalRule
from hrl_games.worlds.layout import Tile
from hrl_games.worlds.world import World

FIRST_ROOM_CORNERS: tuple[Tile, ...] = ((1, 1), (8, 1), (1, 8), (8, 8))
_PAPER = Choices(
    goals=FIRST_ROOM_CORNERS, rule="enter", world_weight=0.0, period=5, worker_discount=0.8
)
_MANAGER_DISCOUNT = 0.95


def four_rooms(
    *,
    layout_seed: int = 1,
    start: Tile | None = (4, 4),
    heading: str = "east",
    green: Tile = (8, 8),
    first_room: bool = False,
    design: str = "paper",
    goals: Iterable[Any] | str | None = None,
    rule: str | None = None,
    world_weight: float | None = None,
    period: int | None = None,
    manager_discount: float | None = None,
    worker_discount: float | None = None,
    ends_on_arrival: bool | None = None,
    worker_horizon: str | None = None,
    all_allowed: bool | None = None,
    reach: int | None = None,
    goal_cost: ArrayLike | None = None,
    switch_cost: float | None = None,
) -> FeudalGame:
    """The default game. The paper gives none of these settings, so they are this library's.

    The first five arguments are those of `four_rooms_world`, and the rest those of `default_game`.
    The manager's discount is 0.95. In the design "paper", the goals are the first room's corners,
    the rule is "enter" with no weight on the world, the period is 5 and the worker's discount 0.8.
    """
    arguments = locals()
    from hrl_games.worlds.four_rooms import four_rooms_world

    world = four_rooms_world(
        layout_seed=layout_seed, start=start, heading=heading, green=green, first_room=first_room
    )
    return choose_four_rooms(world, Choices(*(arguments[name] for name in Choices._fields)))[0]


def choose_four_rooms(world: World, given: Choices) -> tuple[FeudalGame, Choices]:
    """`four_rooms` on its `world`, and all that was chosen for it."""
    given = given.filled(design="paper", manager_discount=_MANAGER_DISCOUNT)
    return choose_game(
        world, given.filled(**_PAPER._asdict()) if given.design == "paper" else given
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
