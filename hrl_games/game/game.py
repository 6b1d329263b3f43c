"""The game: a world, the worker's reward, the period and two discounts.

Shapes use S states, G goals, T clocks and A actions.
"""

from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from hrl_games.core.arrays import (
    Floats,
    Ints,
    discount_factor,
    finite_array,
    instance,
    require_finite,
    require_shape,
    whole_number,
)
from hrl_games.core.errors import InputError
from hrl_games.core.limits import require_memory
from hrl_games.game.goals import GoalRule
from hrl_games.worlds.world import World

Player: TypeAlias = Literal["manager", "worker"]
PLAYERS: tuple[Player, Player] = ("manager", "worker")

WORKER_TABLES = 15
"""How many arrays the size of the worker's table training and a check may hold at once."""


class FeudalGame:
    """A manager picks a goal every `period` steps, and a worker acts at every step.

    `worker_reward` is an [S, G, A] or [S, G, T, A] array, or a goal rule. Treat the attributes as
    read-only.
    """

    def __init__(
        self,
        world: World,
        worker_reward: ArrayLike | GoalRule,
        *,
        period: int = 5,
        manager_discount: float = 0.95,
        worker_discount: float = 0.8,
    ) -> None:
        instance("world", world, World)
        self.world = world
        self.n_states, self.n_actions = world.n_states, world.n_actions
        self.period = whole_number("period", period, 1)
        self.manager_discount = discount_factor("manager_discount", manager_discount)
        self.worker_discount = discount_factor("worker_discount", worker_discount)
        self.goals: tuple[Ints, ...] | None = None
        """Each goal's states, if the reward came from a goal rule."""
        self.pay: Floats
        """[G, 1 or T, N or S * A] The worker's reward, by outcome or by state and action."""

        if isinstance(worker_reward, GoalRule):
            self.n_goals = len(worker_reward.goals)
            require_room(world, self.n_goals, self.period)
            self.goals = worker_reward.resolve(world)
            self.pay = worker_reward.table(world, self.goals)[:, None, :]
            require_finite("the goal rule's reward", self.pay[:, 0])
        elif isinstance(worker_reward, str | type):
            raise InputError(
                "worker_reward must be an array, or a rule with its goals such as "
                f"OnGoal([0, 1]); got {worker_reward!r}"
            )
        else:
            table = self._reward_array(worker_reward)
            self.n_goals = table.shape[1]
            require_room(world, self.n_goals, self.period, by_outcome=False)
            self.pay = np.ascontiguousarray(table.transpose(1, 2, 0, 3))
            self.pay = self.pay.reshape(*self.pay.shape[:2], -1)

    @property
    def epoch_discount(self) -> float:
        """`manager_discount ** period`, with which the manager bootstraps (Eq. 8a)."""
        return self.manager_discount**self.period

    @cached_property
    def expected_pay(self) -> Floats:
        """[G, 1 or T, S, A] The worker's mean reward, C-ordered."""
        if self.goals is not None:
            return self.world.expectation(self.pay)
        return self.pay.reshape(self.n_goals, -1, self.n_states, self.n_actions)

    @property
    def worker_reward(self) -> Floats:
        """[S, G, T, A] The worker's mean reward, as a read-only view."""
        return np.broadcast_to(self.expected_pay.transpose(2, 0, 1, 3), self.shape("worker"))

    def shape(self, player: Player) -> tuple[int, ...]:
        """The shape of a player's table or policy: [S, G] or [S, G, T, A]."""
        if check_player(player) == "manager":
            return self.n_states, self.n_goals
        return self.n_states, self.n_goals, self.period, self.n_actions

    def discount(self, player: Player) -> float:
        """The discount between two of a player's turns."""
        return self.epoch_discount if check_player(player) == "manager" else self.worker_discount

    def describe_goal(self, goal: int) -> str:
        """A goal in words, such as "goal 3 at tile (8, 8)"."""
        if self.goals is not None and self.world.layout is not None:
            tiles = self.world.layout.tiles_of(self.goals[goal])
            if len(tiles) == 1:
                return f"goal {goal} at tile {tiles[0]}"
        return f"goal {goal}"

    def __repr__(self) -> str:
        return (
            f"<FeudalGame: {self.n_states:,} states, {self.n_goals:,} goals, period {self.period}, "
            f"{self.n_actions} actions, discounts {self.manager_discount} and "
            f"{self.worker_discount}>"
        )

    def _reward_array(self, worker_reward: ArrayLike) -> Floats:
        table = finite_array("worker_reward", worker_reward)
        n_goals = max(table.shape[1], 1) if table.ndim > 1 else 1
        if table.ndim == 4:
            expected = (self.n_states, n_goals, self.period, self.n_actions)
            require_shape("worker_reward", table.shape, expected, "[S, G, T, A]")
            return table
        shape = (self.n_states, n_goals, self.n_actions)
        require_shape("worker_reward", table.shape, shape, "[S, G, T, A] or [S, G, A]")
        return table[:, :, None, :]


def require_room(world: World, n_goals: int, period: int, by_outcome: bool = True) -> None:
    """Refuse a game whose tables would not fit in memory."""
    entries = world.n_states * n_goals * period * world.n_actions
    pay = 2 * n_goals * world.n_outcomes * by_outcome
    require_memory(
        8 * (WORKER_TABLES * entries + pay),
        f"A game of {world.n_states:,} states x {n_goals:,} goals x period {period:,} x "
        f"{world.n_actions} actions ({entries:,} entries a table)",
        "Use fewer goals, a shorter period or a smaller world.",
    )


def check_player(player: str) -> Player:
    if player not in PLAYERS:
        raise InputError(f"the player must be 'manager' or 'worker', got {player!r}")
    return "manager" if player == "manager" else "worker"
