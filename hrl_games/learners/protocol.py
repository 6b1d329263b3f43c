"""What a learner is.

A `Learner` is a recipe. Binding it to a `Seat` gives an `Agent`, which holds what is learned. An
agent that is a `NamedTuple` of arrays, numbers and other such tuples runs in the compiled loop.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from hrl_games.core.arrays import Bools, Floats
from hrl_games.core.errors import LearnerError
from hrl_games.game.ceiling import value_ceiling
from hrl_games.game.game import FeudalGame, Player, check_player
from hrl_games.game.paths import EpochPath


class Transition(NamedTuple):
    """One of a player's turns and what came of it.

    The discount travels with the transition, so `reward + discount * value` is the right target in
    both seats (Eqs. 8a and 8b), after an epoch of any length, on termination (the discount is 0)
    and on truncation. A discount of 0 need not be a termination: the worker's horizon may end.
    """

    observation: int
    action: int
    reward: float
    discount: float
    next_observation: int
    outcome: int
    """For the worker, the index of the world's outcome. For the manager's epoch, -1."""


class PathTransition(NamedTuple):
    """The `Transition` of a manager that sets `with_path`: the same fields, and the epoch's steps.

    Others get a plain `Transition`: they may unpack its six fields, and noting steps takes time.
    """

    observation: int
    action: int
    reward: float
    discount: float
    next_observation: int
    outcome: int
    path: EpochPath


@dataclass(frozen=True)
class Seat:
    """One player's side of a game. Observations and actions are integers from 0."""

    game: FeudalGame
    player: Player

    def __post_init__(self) -> None:
        check_player(self.player)

    @property
    def n_observations(self) -> int:
        return math.prod(self.game.shape(self.player)[:-1])

    @property
    def n_actions(self) -> int:
        return self.game.shape(self.player)[-1]

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of a table: [observations, actions]."""
        return self.n_observations, self.n_actions

    @property
    def discount(self) -> float:
        """The largest discount of any transition. Learn with `Transition.discount`."""
        return self.game.discount(self.player)

    @property
    def allowed(self) -> Bools:
        """[observations, actions] What may be chosen, read-only. A worker may choose all."""
        return np.broadcast_to(self.game.allowed if self.player == "manager" else True, self.shape)

    @property
    def masked(self) -> bool:
        """Whether `allowed` forbids anything."""
        return self.player == "manager" and self.game.terms.allowed is not None

    def uniform_policy(self) -> Floats:
        """[observations, actions] Equal probabilities for all that is allowed."""
        chances: Floats = self.allowed / self.allowed.sum(axis=1, keepdims=True)
        return chances

    def as_table(self, name: str, array: NDArray[Any]) -> NDArray[Any]:
        """`array` in the seat's shape. It may also come in the shape that a `Pair` holds."""
        if array.shape not in (self.shape, self.game.shape(self.player)):
            shapes = " or ".join(
                map(str, dict.fromkeys([self.shape, self.game.shape(self.player)]))
            )
            raise LearnerError(f"{name} has shape {array.shape}; expected {shapes}")
        return array.reshape(self.shape)

    @cached_property
    def reward_scale(self) -> float:
        """The size of the player's largest reward for one step, or 1 if all are 0."""
        rewards = self.game.manager_pay if self.player == "manager" else self.game.pay
        return float(np.abs(self.game.under_goals_in_force(rewards)).max()) or 1.0

    @cached_property
    def value_ceiling(self) -> float:
        """About the most that the player could earn from any state, and at least 0."""
        return value_ceiling(self.game, self.player)


class Agent(Protocol):
    """A learner in a seat.

    It also has `q_table()`, `policy()` or both, and may have `visits()`. Each returns an array of
    `seat.shape`. With no `policy()`, it is judged as greedy in its table. Draw all random numbers
    from `rng`, and a run repeats exactly.

    A manager whose `with_path` is true learns from a `PathTransition`.
    """

    def start_episode(self, episode: int) -> None:
        """Called before each episode, counted from 0."""

    def act(self, observation: int, rng: Generator) -> int:
        """Choose an action that `seat.allowed` permits.

        Near the time limit, no `learn` follows the manager's last choices.
        """

    def learn(self, transition: Any, rng: Generator) -> None:
        """Learn from the `Transition` that followed the last `act`."""


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """A view that follows `array` and refuses edits.

    A built-in agent shows its arrays only so. It acts from summaries of them, such as each row's
    best actions, which an edit from outside would leave stale.
    """
    view = array.view()
    view.flags.writeable = False
    return view


class Learner(Protocol):
    """Anything that can be bound to a seat. A class with such a class method counts."""

    def bind(self, seat: Seat) -> Agent:
        """A new agent for `seat`."""
