"""How an agent picks actions while it learns. Each schedule counts episodes.

Only allowed actions are picked, or counted in a mean.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.random import Generator

from hrl_games.core.arrays import Floats
from hrl_games.learners.protocol import Seat
from hrl_games.learners.schedules import Schedule, as_schedule
from hrl_games.learners.tables import Table, random_action

_NEGLIGIBLE = -40.0  # the exponential of this is below the round-off of the best action's weight


@dataclass(frozen=True)
class EpsilonGreedy:
    """A uniform action with probability `epsilon`, and otherwise a best one."""

    epsilon: Schedule | float

    def __post_init__(self) -> None:
        as_schedule("epsilon", self.epsilon, most=1)

    def bind(self, seat: Seat) -> "EpsilonExplorer":
        schedule = as_schedule("epsilon", self.epsilon)
        return EpsilonExplorer(schedule, np.array([schedule.start]), np.zeros(1))


@dataclass(frozen=True)
class Boltzmann:
    """Actions in proportion to `exp(Q / temperature)`, without overflow at any temperature.

    The temperature is in units of the player's largest reward for one step.
    """

    temperature: Schedule | float

    def __post_init__(self) -> None:
        as_schedule("temperature", self.temperature)

    def bind(self, seat: Seat) -> "BoltzmannExplorer":
        schedule = as_schedule("temperature", self.temperature)
        schedule = schedule._replace(start=schedule.start * seat.reward_scale)
        return BoltzmannExplorer(schedule, np.array([schedule.start]), np.zeros(seat.n_actions))


class EpsilonExplorer(NamedTuple):
    schedule: Schedule
    epsilon: Floats
    """[1]"""
    credit: Floats
    """[1] What is left of the last random number in `explores`, or 0 when that is spent."""

    def start_episode(self, episode: int) -> None:
        self.epsilon[0] = self.schedule.at(episode)

    def choose(self, table: Table, row: int, rng: Generator) -> int:
        if self.explores(rng):
            return random_action(table, row, rng)
        return table.greedy(row, rng)

    def explores(self, rng: Generator) -> bool:
        """True with probability epsilon. One random number serves a whole run of greedy turns.

        The credit starts at `1 / u` for a uniform u, and each turn multiplies it by `1 - epsilon`.
        It is still at least 1 after k turns with probability `(1 - epsilon) ** k`, which is the
        chance of k greedy turns in a row.
        """
        credit: float = self.credit[0] or 1 / (1 - rng.random())
        credit *= 1 - self.epsilon[0]
        self.credit[0] = credit if credit >= 1 else 0.0
        return bool(credit < 1)

    def expected(self, table: Table, row: int) -> float:
        """The mean value of what `choose` picks."""
        total = 0.0
        for column in range(table.width()):
            if table.allows(row, column):
                total += table.values[row, column]
        epsilon: float = self.epsilon[0]
        return epsilon * total / table.n_allowed(row) + (1 - epsilon) * table.best(row)


class BoltzmannExplorer(NamedTuple):
    schedule: Schedule
    temperature: Floats
    """[1]"""
    weights: Floats
    """[actions] Scratch space."""

    def start_episode(self, episode: int) -> None:
        self.temperature[0] = self.schedule.at(episode)

    def choose(self, table: Table, row: int, rng: Generator) -> int:
        threshold = rng.random() * self.weigh(table, row)
        action, passed = 0, 0.0
        for column in range(table.width() - 1):
            passed += self.weights[column]
            action += passed <= threshold
        return int(action)

    def expected(self, table: Table, row: int) -> float:
        """The mean value of what `choose` picks."""
        total, weighted = self.weigh(table, row), 0.0
        for column in range(table.width()):
            if table.allows(row, column):
                weighted += self.weights[column] * table.values[row, column]
        return weighted / total

    def weigh(self, table: Table, row: int) -> float:
        """Fill `weights`, with 1 for a best action, and give their sum."""
        best, temperature, total = table.best(row), self.temperature[0], 0.0
        for column in range(table.width()):
            gap, weight = table.values[row, column] - best, 0.0
            if gap == 0:
                weight = 1.0
            elif gap > _NEGLIGIBLE * temperature:
                weight = math.exp(gap / temperature)
            self.weights[column] = weight
            total += weight
        return total


Exploration: TypeAlias = EpsilonGreedy | Boltzmann
Explorer: TypeAlias = EpsilonExplorer | BoltzmannExplorer
