"""Double Q-learning: one table picks the best next action, and the other values it."""

from typing import NamedTuple

from numpy.random import Generator

from hrl_games.core.arrays import Floats, Ints
from hrl_games.learners.protocol import Agent, Seat, Transition, read_only
from hrl_games.learners.q_learning import QAgent, QLearning
from hrl_games.learners.tables import Table, make_table


class DoubleQAgent(NamedTuple):
    first: QAgent
    second: QAgent
    mean: Table
    """What it acts on, and is judged by."""

    def start_episode(self, episode: int) -> None:
        self.first.start_episode(episode)
        self.second.start_episode(episode)

    def act(self, observation: int, rng: Generator) -> int:
        return self.first.explorer.choose(self.mean, observation, rng)

    def learn(self, transition: Transition, rng: Generator) -> None:
        if rng.random() < 0.5:
            self.teach(self.first, self.second, transition, rng)
        else:
            self.teach(self.second, self.first, transition, rng)

    def teach(self, pupil: QAgent, judge: QAgent, transition: Transition, rng: Generator) -> None:
        """Update `pupil` with the value that `judge` gives to its best next action."""
        row, column, next_row = (
            transition.observation,
            transition.action,
            transition.next_observation,
        )
        pupil.update(transition, judge.table.values[next_row, pupil.table.greedy(next_row, rng)])
        total = pupil.table.values[row, column] + judge.table.values[row, column]
        self.mean.write(row, column, total / 2)

    def q_table(self) -> Floats:
        return read_only(self.mean.values)

    def visits(self) -> Ints:
        return read_only(self.first.visits() + self.second.visits())


class DoubleQ(QLearning):
    """Free of the upward bias of a maximum over noisy values. It has `QLearning`'s settings."""

    def agent_for(self, seat: Seat) -> Agent:
        mean = make_table(seat, self.initial_values(seat))
        return DoubleQAgent(self.q_agent(seat), self.q_agent(seat), mean)
