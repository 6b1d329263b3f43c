"""The game: a world, the worker's reward, the terms of an epoch and two discounts.

Shapes use S states, G goals, T clocks, A actions and N outcomes.
"""

from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hrl_games.core.arrays import (
    Bools,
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
from hrl_games.core.options import one_of
from hrl_games.game.goals import GoalRule
from hrl_games.game.terms import BY_STEP, ENDS, ByStep, Terms, checked_terms
from hrl_games.worlds.world import World

Player: TypeAlias = Literal["manager", "worker"]
PLAYERS: tuple[Player, Player] = ("manager", "worker")

HORIZONS = ("game", "epoch")
NUMBERS = ("period", "manager_discount", "worker_discount")
"""The arguments of a game that are plain numbers."""

WORKER_TABLES = 15
"""How many arrays the size of the worker's table training and a check may hold at once."""
_MOST_LISTED = 12
"""How many goals an error names."""


class FeudalGame:
    """A manager picks a goal for each epoch, and a worker acts at every step.

    `worker_reward` is an [S, G, A] or [S, G, T, A] array, or a goal rule. An epoch lasts `period`
    steps, unless one `ends` it sooner. `next_goal` moves the goal within an epoch, and
    `manager_reward` is added to the world's reward for the manager. These three are by step:
    [S, G, A], or [S, G, A, S] by next state, where an axis of size 1 repeats. `allowed` [S, G] says
    which goals the manager may give. With `worker_horizon="epoch"` the worker's discount is 0 at an
    epoch's end. Treat the attributes as read-only.
    """

    def __init__(
        self,
        world: World,
        worker_reward: ArrayLike | GoalRule,
        *,
        period: int = 5,
        manager_discount: float = 0.95,
        worker_discount: float = 0.8,
        allowed: ArrayLike | None = None,
        ends: ByStep = None,
        next_goal: ByStep = None,
        manager_reward: ByStep = None,
        worker_horizon: str = "game",
    ) -> None:
        instance("world", world, World)
        self.world = world
        self.n_states, self.n_actions = world.n_states, world.n_actions
        self.period = whole_number("period", period, 1)
        self.manager_discount = discount_factor("manager_discount", manager_discount)
        self.worker_discount = discount_factor("worker_discount", worker_discount)
        self.worker_horizon = one_of("worker_horizon", worker_horizon, HORIZONS)
        self.goals: tuple[Ints, ...] | None = None
        """Each goal's states, if the reward came from a goal rule."""
        self.pay: Floats
        """[G, 1 or T, N or S * A] The worker's reward, by outcome or by state and action."""

        ruled = Terms()
        if isinstance(worker_reward, GoalRule):
            self.n_goals = len(worker_reward.goals)
            require_room(world, self.n_goals, self.period)
            self.goals = worker_reward.resolve(world)
            self.pay = worker_reward.table(world, self.goals)[:, None, :]
            require_finite("the goal rule's reward", self.pay[:, 0])
            ruled = worker_reward.terms(world, self.goals)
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
        self.terms = checked_terms(
            world, self.n_goals, ruled, allowed, ends, next_goal, manager_reward
        )
        """How the game differs from the paper's, by outcome. A part with no effect is `None`."""

    @cached_property
    def allowed(self) -> Bools:
        """[S, G] The goals that the manager may give."""
        given = self.terms.allowed
        return np.ones(self.shape("manager"), bool) if given is None else given

    @cached_property
    def onward(self) -> NDArray[np.int32] | None:
        """[G, N] The goal after each outcome before the last clock, or `ENDS`.

        It is `None` if every goal stays for the whole period.
        """
        ends, next_goal = self.terms.ends, self.terms.next_goal
        if ends is None and next_goal is None:
            return None
        onward = np.empty((self.n_goals, self.world.n_outcomes), np.int32)
        onward[:] = np.arange(self.n_goals)[:, None] if next_goal is None else next_goal
        np.copyto(onward, ENDS, where=False if ends is None else ends)
        return onward

    @cached_property
    def in_force(self) -> Bools:
        """[G] The goals that are allowed somewhere, or that a step can turn such a goal into."""
        goals = new = np.asarray(self.allowed.any(axis=0))
        while self.onward is not None and new.any() and not goals.all():
            new = np.isin(np.arange(self.n_goals), self.onward[new]) & ~goals
            goals = goals | new
        return goals

    def under_goals_in_force(self, rewards: Floats) -> Floats:
        """`rewards` [1 or G, ...] without the rows of other goals, which nobody is ever paid."""
        return rewards if len(rewards) == 1 or self.in_force.all() else rewards[self.in_force]

    @cached_property
    def manager_pay(self) -> Floats:
        """[1 or G, N] The manager's reward: the world's, plus any `manager_reward`."""
        reward, extra = self.world.reward[None], self.terms.manager_reward
        return reward if extra is None else reward + extra

    @property
    def shortest_epoch(self) -> int:
        """No epoch has fewer steps, unless the episode ends."""
        return self.period if self.terms.ends is None else 1

    @property
    def epoch_discount(self) -> float:
        """`manager_discount ** period`, with which the manager bootstraps after a whole period."""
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

    def reward_argument(self) -> Floats:
        """`worker_reward` as an argument for a new game: [S, G, A], unless the clock matters."""
        return self.worker_reward if self.pay.shape[1] > 1 else self.worker_reward[:, :, 0]

    def shape(self, player: Player) -> tuple[int, ...]:
        """The shape of a player's table or policy: [S, G] or [S, G, T, A]."""
        if check_player(player) == "manager":
            return self.n_states, self.n_goals
        return self.n_states, self.n_goals, self.period, self.n_actions

    def discount(self, player: Player) -> float:
        """The discount between two of a player's turns; where that varies, the largest."""
        if check_player(player) == "worker":
            return self.worker_discount
        return self.manager_discount**self.shortest_epoch

    def goal_states(self, goal: int, state: int) -> Ints:
        """The states to which `goal` points from `state`; none if the reward is an array."""
        if self.terms.aims is not None:
            aim = self.terms.aims[state, goal : goal + 1]
            return aim[aim >= 0]
        return np.empty(0, np.int64) if self.goals is None else self.goals[goal]

    def describe_goal(self, goal: int) -> str:
        """A goal in words, such as "goal 3 at tile (8, 8)"."""
        if self.terms.names is not None and self.terms.names[goal]:
            return f"goal {goal} ({self.terms.names[goal]})"
        if self.goals is not None and self.world.layout is not None:
            tiles = self.world.layout.tiles_of(self.goals[goal])
            if len(tiles) == 1:
                return f"goal {goal} at tile {tiles[0]}"
        return f"goal {goal}"

    def forbidden(self, state: int, goal: int) -> str:
        """The words for a `goal` that is not allowed in `state`."""
        goals = np.flatnonzero(self.allowed[state]).tolist()
        listed = ", ".join(map(str, goals[:_MOST_LISTED])) + ", ..." * (len(goals) > _MOST_LISTED)
        return (
            f"{self.describe_goal(goal)} is not allowed in {self.world.describe(state)}; "
            f"the goals allowed there are {listed}"
        )

    def options_used(self) -> list[str]:
        """The names of the arguments by which this game differs from the paper's."""
        names = [name for name in ("allowed", *BY_STEP) if getattr(self.terms, name) is not None]
        return names + ["worker_horizon"] * (self.worker_horizon != "game")

    def __repr__(self) -> str:
        used = ", ".join(self.options_used())
        return (
            f"<FeudalGame: {self.n_states:,} states, {self.n_goals:,} goals, period {self.period}, "
            f"{self.n_actions} actions, discounts {self.manager_discount} and "
            f"{self.worker_discount}{used and ', with '}{used}>"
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
