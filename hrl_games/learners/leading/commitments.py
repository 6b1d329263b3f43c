"""The best commitment so far, and the changes to it that are worth a trial.

A commitment is one goal for each state.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from hrl_games.core.arrays import Bools, Floats, Ints
from hrl_games.learners.protocol import Seat
from hrl_games.learners.tables import Table

_SAME_GOAL_CHANCE = 0.15
_FURTHER_CHANGE_CHANCE = 0.5
_SHORTFALL_WEIGHT = 4.0
"""A state's worst goal by the Q-table has its priority divided by 1 plus this."""


class Contenders(NamedTuple):
    best: Ints
    """[S]"""
    held: Ints
    """[S] What is played: `best`, or a change to it that is on trial."""
    former: Ints
    """[S] The commitment that `best` replaced."""
    tries: Ints
    """[S, G] How often each change to `best` was proposed."""
    given_up: Bools
    """[S, G] The goals that an earlier `best` had, and lost to a change."""
    n_changes: int
    """How many commitments differ from any one in a single state."""

    @classmethod
    def create(cls, seat: Seat) -> "Contenders":
        best, held, former = (np.zeros(seat.n_observations, np.int64) for _ in range(3))
        n_changes = int(seat.allowed.sum()) - seat.n_observations
        tries, given_up = np.zeros(seat.shape, np.int64), np.zeros(seat.shape, bool)
        return cls(best, held, former, tries, given_up, n_changes)

    def begin(self, table: Table, rng: Generator) -> None:
        """Commit to goals that are greedy in `table`."""
        for state in range(len(self.best)):
            self.best[state] = self.held[state] = table.greedy(state, rng)
            for goal in range(table.width()):
                self.tries[state, goal], self.given_up[state, goal] = 0, False

    def adopt(self) -> None:
        """Make the held commitment the best."""
        for state in range(len(self.best)):
            self.given_up[state, self.best[state]] |= self.held[state] != self.best[state]
            self.former[state], self.best[state] = self.best[state], self.held[state]
            for goal in range(self.tries.shape[1]):
                self.tries[state, goal] = 0

    def withdraw(self) -> None:
        """Hold the best commitment again."""
        for state in range(len(self.best)):
            self.held[state] = self.best[state]

    def hold_former(self) -> None:
        for state in range(len(self.best)):
            self.held[state] = self.former[state]

    def propose(self, table: Table, occupancy: Floats, rng: Generator) -> bool:
        """Hold a new commitment, and say whether one was found.

        Most change the best in one state. A change that has failed alone may get company. A few
        give one goal everywhere, which leaves the worker no other goal to prepare for.
        """
        if rng.random() < _SAME_GOAL_CHANCE:
            goal = int(rng.random() * table.width())
            for state in range(len(self.best)):
                if table.allows(state, goal):
                    self.held[state] = goal
        else:
            more = True
            while more:
                tried = self.change_one(table, occupancy, rng)
                more = tried and rng.random() < _FURTHER_CHANGE_CHANCE
        # A mere return to old goals is not tried: it pays deceptively well until the worker adapts.
        for state in range(len(self.best)):
            goal = self.held[state]
            if goal != self.best[state] and not self.given_up[state, goal]:
                return True
        self.withdraw()
        return False

    def change_one(self, table: Table, occupancy: Floats, rng: Generator) -> bool:
        """Change one more state's goal, and say whether that change was tried before.

        Chance favours a state that counts for much, a goal that the table rates well, and a change
        with few tries.
        """
        top, chosen_state, chosen_goal = 0.0, -1, -1
        for state in range(len(self.best)):
            if occupancy[state] == 0 or self.held[state] != self.best[state]:
                continue
            highest = lowest = table.best(state)
            for goal in range(table.width()):
                if table.allows(state, goal):
                    lowest = min(lowest, table.values[state, goal])
            for goal in range(table.width()):
                if goal == self.best[state] or not table.allows(state, goal):
                    continue
                shortfall = (highest - table.values[state, goal]) / (highest - lowest or 1.0)
                handicap = (1 + _SHORTFALL_WEIGHT * shortfall) * (1 + self.tries[state, goal]) ** 2
                priority = rng.random() * math.sqrt(occupancy[state]) / handicap
                if priority > top:
                    top, chosen_state, chosen_goal = priority, state, goal
        if chosen_state < 0:
            return False
        self.held[chosen_state] = chosen_goal
        self.tries[chosen_state, chosen_goal] += 1
        return bool(self.tries[chosen_state, chosen_goal] > 1)
