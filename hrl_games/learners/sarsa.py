"""SARSA and Expected SARSA: they learn the values of the policy that they follow."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from hrl_games.compiled.machine import unsigned
from hrl_games.core.arrays import Floats, Ints
from hrl_games.learners.protocol import Agent, Seat, Transition
from hrl_games.learners.q_learning import QAgent, QLearning


class SarsaAgent(NamedTuple):
    core: QAgent
    plan: Ints
    """The next observation and the action drawn for it; the observation is -1 if there is none."""

    def start_episode(self, episode: int) -> None:
        self.core.start_episode(episode)
        self.plan[0] = -1

    def act(self, observation: int, rng: Generator) -> int:
        planned, self.plan[0] = self.plan[0], -1
        return unsigned(self.plan[1]) if planned == observation else self.core.act(observation, rng)

    def learn(self, transition: Transition, rng: Generator) -> None:
        row = transition.next_observation
        action = self.core.act(row, rng)
        self.plan[0], self.plan[1] = row, action
        self.core.update(transition, self.core.table.values[row, action])

    def q_table(self) -> Floats:
        return self.core.q_table()

    def visits(self) -> Ints:
        return self.core.visits()


class ExpectedSarsaAgent(QAgent):
    def learn(self, transition: Transition, rng: Generator) -> None:
        self.update(transition, self.explorer.expected(self.table, transition.next_observation))


class Sarsa(QLearning):
    """Bootstraps from the action that it takes next. It has `QLearning`'s settings."""

    def bind(self, seat: Seat) -> Agent:
        return SarsaAgent(self.q_agent(seat), np.full(2, -1))


class ExpectedSarsa(QLearning):
    """Bootstraps from the mean over its exploration policy. It has `QLearning`'s settings."""

    def bind(self, seat: Seat) -> Agent:
        return ExpectedSarsaAgent(*self.q_agent(seat))
