"""Q-learning, which is the paper's rule in both seats (Eqs. 8a and 8b)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from hrl_games.compiled.jit import inlined
from hrl_games.core.arrays import Floats, Ints, float_array, real_number, require_finite
from hrl_games.core.errors import InputError
from hrl_games.core.options import one_of
from hrl_games.learners.defaults import Defaults, seat_defaults
from hrl_games.learners.exploration import Exploration, Explorer
from hrl_games.learners.features import READY, Features
from hrl_games.learners.protocol import Agent, Seat, Transition, read_only
from hrl_games.learners.schedules import COUNTS, Count, Schedule, StepSizes, as_schedule
from hrl_games.learners.sharing import SharedSeat, seat_through, sharing_agent
from hrl_games.learners.tables import Table, make_table, side_by_side


@inlined
def td_error(value: float, reward: float, discount: float, next_value: float) -> float:
    """The temporal-difference error. Eq. 8 adds it to `value`, times a step size.

    Q-learning's `next_value` is the best one at the next observation. Other rules differ in that.
    """
    return reward + discount * next_value - value


class QAgent(NamedTuple):
    table: Table
    step_sizes: StepSizes
    explorer: Explorer

    def start_episode(self, episode: int) -> None:
        self.step_sizes.start_episode(episode)
        self.explorer.start_episode(episode)

    def act(self, observation: int, rng: Generator) -> int:
        return self.explorer.choose(self.table, observation, rng)

    def learn(self, transition: Transition, rng: Generator) -> None:
        self.update(transition, self.table.best(transition.next_observation))

    def update(self, transition: Transition, next_value: float) -> None:
        row, column = transition.observation, transition.action
        step_size, value = self.step_sizes.take(row, column), self.table.values[row, column]
        error = td_error(value, transition.reward, transition.discount, next_value)
        self.table.write(row, column, value + step_size * error)

    def q_table(self) -> Floats:
        return read_only(self.table.values)

    def visits(self) -> Ints:
        return read_only(self.step_sizes.visits)


@dataclass(frozen=True, kw_only=True, eq=False)
class QLearning:
    """Tabular Q-learning. What is left as `None` takes the default of the seat."""

    step_size: Schedule | float | None = None
    count: Count = "visit"
    """What the step size's n counts: "visit", "update" or "episode"."""
    exploration: Exploration | None = None
    initial: ArrayLike | None = None
    """One value for all entries, or a table. By default, `optimism * seat.value_ceiling`."""
    optimism: float | None = None
    features: Features | None = None
    """What it sees: "no-clock", "offset", "region", an array of labels, or a function."""

    def __post_init__(self) -> None:
        if self.step_size is not None:
            as_schedule("step_size", self.step_size, most=1)
        one_of("count", self.count, COUNTS)
        if not isinstance(self.exploration, Exploration | None):
            raise InputError(
                f"exploration must be an EpsilonGreedy or a Boltzmann, got {self.exploration!r}"
            )
        if self.optimism is not None:
            real_number("optimism", self.optimism)
            if self.initial is not None:
                raise InputError("give initial or optimism, not both")
        if isinstance(self.features, str):
            one_of("features", self.features, READY)

    def bind(self, seat: Seat) -> Agent:
        seen, _ = seat_through(self.features, seat)
        agent = self.agent_for(seen)
        return sharing_agent(agent, seen) if isinstance(seen, SharedSeat) else agent

    def agent_for(self, seat: Seat) -> Agent:
        """The rule itself, for a `seat` whose observations are the rows of its table."""
        return self.q_agent(seat)

    def q_agent(self, seat: Seat) -> QAgent:
        """A table, step sizes and an explorer with these settings."""
        if self.features is not None and not isinstance(seat, SharedSeat):
            raise InputError(f"{type(self).__name__} has its own bind, which ignores features")
        table, step_sizes = side_by_side(
            make_table(seat, self.initial_values(seat)),
            StepSizes.create(self.step_schedule(seat), self.count, seat.shape),
        )
        return QAgent(table, step_sizes, self.exploration_in(seat).bind(seat))

    def defaults(self, seat: Seat) -> Defaults:
        return seat_defaults(seat)

    def step_schedule(self, seat: Seat) -> Schedule:
        default = self.defaults(seat).step_size
        return as_schedule("step_size", default if self.step_size is None else self.step_size)

    def exploration_in(self, seat: Seat) -> Exploration:
        return self.exploration or self.defaults(seat).exploration

    def initial_values(self, seat: Seat) -> Floats:
        if self.initial is None:
            optimism = self.defaults(seat).optimism if self.optimism is None else self.optimism
            return np.full(seat.shape, optimism * seat.value_ceiling)
        name = f"the {seat.player}'s initial"
        values = float_array(name, self.initial)
        if values.ndim == 0:
            require_finite(name, values)
            return np.full(seat.shape, values)
        full = Seat(seat.game, seat.player)
        table = full.as_table(name, values)
        if full.masked:
            table[~full.allowed] = 0.0  # ignored, so they may be -inf
        require_finite(name, table.reshape(values.shape))
        return seat.gathered(table) if isinstance(seat, SharedSeat) else table
