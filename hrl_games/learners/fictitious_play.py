"""Fictitious play on learned values, which can converge to a mixed equilibrium.

The table learns by Eq. 8. The policy at each observation is a running average of the actions that
were best there, so it mixes those that keep trading places. Two players who follow only such
averages circle around a mixed equilibrium. So a share of the turns follows the table, which is
where the average is heading, and that damps the circling.
"""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.random import Generator

from hrl_games.core.arrays import Floats, Ints, real_number
from hrl_games.core.errors import InputError
from hrl_games.learners.defaults import Defaults
from hrl_games.learners.exploration import EpsilonGreedy
from hrl_games.learners.mixing import Mixing
from hrl_games.learners.protocol import Agent, Seat, Transition
from hrl_games.learners.q_learning import QAgent, QLearning
from hrl_games.learners.schedules import Schedule, StepSizes, as_schedule
from hrl_games.learners.tables import policy_action

# The table's steps shrink more slowly than the policy's, so the table keeps up with both policies.
# The manager's start small, so that it stays optimistic while the worker learns to follow.
_STEP_SIZES = {"manager": Schedule(0.2, 50, 0.55), "worker": Schedule(0.5, 10, 0.55)}
_EXPLORATION = EpsilonGreedy(Schedule(0.5, 100, 0.5))
_POLICY_STEP = Schedule(1, 3, 1)
_ANTICIPATION = Schedule(1, 300, 0.3)


class _FictitiousFields(NamedTuple):
    core: QAgent
    chances: Floats
    """[observations, actions] The policy."""
    last_best: Ints
    """[observations, actions] The observation's update after which the action was last the best."""
    policy_steps: StepSizes
    """[observations, 1]"""
    anticipation: StepSizes
    """[observations, 1] The chance of following the table, by the turns taken there."""
    memory: float


class FictitiousAgent(_FictitiousFields, Mixing):
    def act(self, observation: int, rng: Generator) -> int:
        if rng.random() < self.anticipation.take(observation, 0):
            return self.core.act(observation, rng)
        return policy_action(self.core.table, self.chances, observation, rng)

    def learn(self, transition: Transition, rng: Generator) -> None:
        self.core.learn(transition, rng)
        row, table = transition.observation, self.core.table
        kept = 1 - self.policy_steps.take(row, 0)
        updates, best = self.policy_steps.visits[row, 0], table.greedy(row, rng)
        self.last_best[row, best] = updates
        # An average alone would never quite drop an early mistake, and so never become pure.
        oldest = (1 - self.memory) * updates
        for action in range(table.width()):
            self.chances[row, action] *= kept if self.last_best[row, action] >= oldest else 0.0
        self.give_the_rest(row, best)


@dataclass(frozen=True, kw_only=True, eq=False)
class FictitiousPlay(QLearning):
    """Learns a table and a policy that may mix. It has `QLearning`'s settings and three more."""

    policy_step: Schedule | float = _POLICY_STEP
    """How far the policy moves toward the best action, by the observation's updates."""
    anticipation: Schedule | float = _ANTICIPATION
    """The chance of acting as Q-learning does, exploration included, by the observation's turns."""
    memory: float = 0.3
    """An action is dropped if it was never best in this last share of an observation's updates."""
    seeks_nash: ClassVar[bool] = False
    """A sampled mixture is never exact, so a run does not wait for it to pass the check."""

    def __post_init__(self) -> None:
        super().__post_init__()
        as_schedule("policy_step", self.policy_step, most=1)
        as_schedule("anticipation", self.anticipation, most=1)
        if real_number("memory", self.memory, 0) > 1:
            raise InputError(f"memory must be at most 1, got {self.memory!r}")

    def defaults(self, seat: Seat) -> Defaults:
        return Defaults(_STEP_SIZES[seat.player], _EXPLORATION, optimism=1.0)

    def agent_for(self, seat: Seat) -> Agent:
        by_row = (seat.n_observations, 1)
        return FictitiousAgent(
            self.q_agent(seat),
            seat.uniform_policy(),
            np.zeros(seat.shape, np.int64),
            StepSizes.create(as_schedule("policy_step", self.policy_step), "visit", by_row),
            StepSizes.create(as_schedule("anticipation", self.anticipation), "visit", by_row),
            float(self.memory),
        )
