"""How the manager chooses among equilibria, from its own table and its own counts.

Many equilibria are worth nothing, because goals left over from exploring lure the worker off its
path. So the manager remembers the most that it could earn against any of the worker's policies. If
it settles for less, it starts again from a plainer policy, and in the end returns to the best.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from hrl_games.core.arrays import Bools, Floats, Ints
from hrl_games.training.settling.settler import Settler

_FAMILIAR = 0.02
"""A state is familiar if the manager has chosen there this often, as a share of the commonest."""
_HABITS = 8
"""How many of its commonest goals the manager tries holding everywhere."""
_BOLD_ROUNDS, _MOST_ROUNDS = 6, 20
"""The rounds of an attempt in which every beaten goal changes; and those before it is given up."""
_INERTIA = 0.5
"""After the bold rounds, about this share of the beaten goals stays."""
_SHORTFALL, _NOISY_SHORTFALL = 1e-6, 0.01
"""The share of its aim that the manager may lack, and still be content."""


@dataclass
class Ambition:
    habits: Ints
    """[G] The goals, from the most used to the least."""
    familiar: Bools
    """[S]"""
    origins: Floats
    """[S] How often the manager saw an episode begin in each state."""
    best_goals: Ints
    """[S] The policy of the best equilibrium so far."""
    best: float = -np.inf
    aim: float = -np.inf
    attempt: int = 0
    rounds: int = 0
    """In this attempt."""
    searching: bool = True

    @classmethod
    def create(cls, visits: Ints, origins: Floats, searching: bool) -> "Ambition":
        """From the manager's `visits` [S, G] in its episodes."""
        by_state = visits.sum(axis=1)
        habits = np.argsort(-visits.sum(axis=0), kind="stable")
        familiar = by_state >= _FAMILIAR * by_state.max()
        return cls(habits, familiar, origins, np.zeros(len(visits), np.int64), searching=searching)

    def begin(self, manager: Settler) -> None:
        """Set the first aim, and put the commonest goal in place of choices that were guesses."""
        self.aim = self._value(manager)
        manager.choices[:] = np.where(self.familiar, manager.choices, self._habit(manager, 0))

    def revise(
        self, manager: Settler, live: Bools, hurried: bool, coupled: bool, rng: Generator
    ) -> bool:
        """Change the manager's policy after its turn. Returns whether it is content to stop.

        If it is `hurried`, it tries no more habits. Unless the worker is `coupled` to its policy,
        it faces one MDP, and starting again could only lose what it has learned.
        """
        value, beaten = self._value(manager), manager.beaten(live)
        self.aim, self.rounds = max(self.aim, value), self.rounds + 1
        shortfall = _NOISY_SHORTFALL if manager.noisy else _SHORTFALL
        content = not self.searching or value >= self.aim - shortfall * abs(self.aim)
        if not len(beaten) and value > self.best:
            self.best, self.best_goals[:] = value, manager.choices
        if coupled and (self.rounds >= _MOST_ROUNDS if len(beaten) else not content):
            self._start_again(manager, hurried, rng)
            manager.end_turn(quiet=False)
            return False
        changing = beaten
        if self.rounds > _BOLD_ROUNDS:  # changing every state at once can go round in circles
            changing = rng.permutation(beaten)[: 1 + rng.binomial(len(beaten), 1 - _INERTIA)]
        q = manager.q[changing][:, self.habits]
        good = q >= q.max(axis=1, keepdims=True) - manager.margins()[changing, None] / 2
        manager.choices[changing] = self.habits[good.argmax(axis=1)]
        manager.end_turn(quiet=not len(beaten))
        return content

    def _start_again(self, manager: Settler, hurried: bool, rng: Generator) -> None:
        """From each habit in turn, then from the best equilibrium so far, and then at random."""
        if self.attempt < min(_HABITS, len(self.habits)) and not hurried:
            manager.choices[:] = self._habit(manager, self.attempt)
        elif self.searching and self.best > -np.inf:
            manager.choices[:], self.searching = self.best_goals, False
        else:
            drawn = np.isfinite(manager.q) * (1 + rng.random(manager.q.shape))
            manager.choices[:], self.searching = drawn.argmax(axis=1), False
        self.attempt, self.rounds = self.attempt + 1, 0

    def _habit(self, manager: Settler, rank: int) -> Ints:
        """[S] The goal of this `rank` wherever it is allowed, and elsewhere the present choice."""
        goal = self.habits[rank]
        return np.where(np.isfinite(manager.q[:, goal]), goal, manager.choices)

    def _value(self, manager: Settler) -> float:
        return float(self.origins @ manager.q.max(axis=1))
