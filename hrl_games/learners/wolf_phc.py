"""WoLF policy hill-climbing, which can settle on a mixed policy.

It moves its policy toward its best action: slowly while the policy does better than its own
average so far ("winning"), and quickly otherwise.
"""

from dataclasses import dataclass
from typing import NamedTuple

from numpy.random import Generator

from hrl_games.core.arrays import Floats, real_number
from hrl_games.core.errors import InputError
from hrl_games.learners.exploration import Boltzmann
from hrl_games.learners.mixing import Mixing
from hrl_games.learners.protocol import Agent, Seat, Transition
from hrl_games.learners.q_learning import QAgent, QLearning
from hrl_games.learners.schedules import Schedule, StepSizes, as_schedule
from hrl_games.learners.tables import policy_action, random_action

_POLICY_STEP = Schedule(0.1, 100, 1)


class _WolfFields(NamedTuple):
    core: QAgent
    chances: Floats
    averages: Floats
    climbs: StepSizes
    """[observations, 1] The policy's steps while winning."""
    losing_ratio: float


class WolfAgent(_WolfFields, Mixing):
    def act(self, observation: int, rng: Generator) -> int:
        table = self.core.table
        if self.core.explorer.explores(rng):  # type: ignore[union-attr]  # never Boltzmann
            return random_action(table, observation, rng)
        return policy_action(table, self.chances, observation, rng)

    def learn(self, transition: Transition, rng: Generator) -> None:
        self.core.learn(transition, rng)
        row, table = transition.observation, self.core.table
        climb = self.climbs.take(row, 0)
        weight, lead = 1 / self.climbs.visits[row, 0], 0.0
        for action in range(table.width()):
            if table.allows(row, action):
                gap = self.chances[row, action] - self.averages[row, action]
                self.averages[row, action] += weight * gap
                lead += gap * table.values[row, action]
        cut = (climb if lead > 0 else climb * self.losing_ratio) / max(table.n_allowed(row) - 1, 1)
        for action in range(table.width()):
            self.chances[row, action] = max(self.chances[row, action] - cut, 0.0)
        self.give_the_rest(row, table.greedy(row, rng))


@dataclass(frozen=True, kw_only=True, eq=False)
class WolfPHC(QLearning):
    """Learns a table and an explicit policy. It has `QLearning`'s settings and two more."""

    policy_step: Schedule | float = _POLICY_STEP
    """How much probability moves while winning, by the observation's visits."""
    losing_ratio: float = 4.0
    """How many times as much moves while losing."""

    def __post_init__(self) -> None:
        super().__post_init__()
        as_schedule("policy_step", self.policy_step, most=1)
        real_number("losing_ratio", self.losing_ratio, 1)
        if isinstance(self.exploration, Boltzmann):
            raise InputError("WolfPHC acts by its own policy, so it explores only by EpsilonGreedy")

    def agent_for(self, seat: Seat) -> Agent:
        uniform = seat.uniform_policy()
        schedule = as_schedule("policy_step", self.policy_step)
        climbs = StepSizes.create(schedule, "visit", (seat.n_observations, 1))
        return WolfAgent(
            self.q_agent(seat), uniform, uniform.copy(), climbs, float(self.losing_ratio)
        )
