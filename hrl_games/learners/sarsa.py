"""SARSA and Expected SARSA: they learn the values of the policy that they follow."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from hrl_games.compiled.machine import unsigned
from hrl_games.core.arrays import Floats, Ints
from hrl_games.learners.protocol import Agent, Seat, Transition
from hrl_games.learners.q_learning import QAgent, QLearning

_ROW, _ACTION = range(2)
_NO_ROW = -1


class SarsaAgent(NamedTuple):
    core: QAgent
    plan: Ints
    """The next observation, and the action that `learn` drew for the next `act`."""

    def start_episode(self, episode: int) -> None:
        self.core.start_episode(episode)
        self.plan[_ROW] = _NO_ROW

    def act(self, observation: int, rng: Generator) -> int:
        planned_row, self.plan[_ROW] = self.plan[_ROW], _NO_ROW
        if planned_row == observation:
            return unsigned(self.plan[_ACTION])
        return self.core.act(observation, rng)

    def learn(self, transition: Transition, rng: Generator) -> None:
        row = transition.next_observation
        action = self.core.act(row, rng)
        self.plan[_ROW], self.plan[_ACTION] = row, action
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

    def agent_for(self, seat: Seat) -> Agent:
        return SarsaAgent(self.q_agent(seat), np.full(2, _NO_ROW))


class ExpectedSarsa(QLearning):
    """Bootstraps from the mean over its exploration policy. It has `QLearning`'s settings."""

    def agent_for(self, seat: Seat) -> Agent:
        return ExpectedSarsaAgent(*self.q_agent(seat))
