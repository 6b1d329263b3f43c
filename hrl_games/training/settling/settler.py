"""One player while it settles. It sees its own transitions, and whose turn it is to explore."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from hrl_games.core.arrays import Bools, Floats, Ints
from hrl_games.training.settling.sweeps import ARRIVALS, MOVED, REWARDS, Learned

_TIE = 1e-12
"""The share of a value within which choices tie, after an exact turn."""
_FIRST_PRECISION, _FINER = 1e-8, 1e-3
_FIRST_SWEEPS = 10
"""The length of the first turn under noise, in units of the player's horizon."""
_GROWTH, _QUIET_GROWTH = 1.05, 1.6
_BATCH, _PATIENCE = 20, 5
_ERRORS = 3.0
"""Under noise, how many standard errors a choice must lose by before it is dropped."""


@dataclass
class Settler:
    """A Q-table, and a policy that stands still until the player's turn of exploring ends."""

    q: Floats
    """[observations, actions] A forbidden goal holds -inf."""
    choices: Ints
    """[observations] The policy."""
    variance: Floats
    discount: float
    noisy: bool = False
    """Whether two sweeps against one policy have ever brought different transitions."""
    effort: float = 1.0
    """Under noise, how much longer than the first a turn is."""
    precision: float = _FIRST_PRECISION
    """Without noise, the error that a turn may leave, as a share of the largest value."""
    quiet_turns: int = 0
    """How many turns in a row have found nothing to change, before any noise."""
    sweeps: int = 0
    turn_sweeps: int = 0
    moved: float = 0.0
    """The largest error in the latest sweep."""
    rewards: float = 0.0
    """With `arrivals`, the checksums of the latest sweep."""
    arrivals: float = 0.0

    @classmethod
    def create(cls, table: Floats, discount: float, rng: Generator) -> "Settler":
        """Go on from a copy of `table`, with one of its best choices in each row."""
        best = table == table.max(axis=1, keepdims=True)
        choices = (best * (1 + rng.random(table.shape, np.float32))).argmax(axis=1)
        return cls(np.array(table), choices, np.zeros(len(table)), discount)

    def step_sizes(self, most: int) -> Floats:
        """For this turn's next sweeps, which are at `most` that many.

        Without noise, 1 is exact. With it, the first half of a turn forgets the other's old
        policy, with steps that shrink as slowly as the discount needs. The second half averages.
        """
        if not self.noisy:
            return np.ones(min(most, max(_BATCH, self._least_sweeps)))
        sweeps = np.arange(self.turn_sweeps, min(self.turn_sweeps + most, self._length))
        return self._step_size(sweeps)

    def learned(self, sweeps: int) -> Learned:
        return Learned(self.q, self.variance, np.zeros((sweeps, 3)))

    def take_in(self, tallies: Floats) -> None:
        """Note what some sweeps brought."""
        sums = tallies[:, [REWARDS, ARRIVALS]]
        first = [self.rewards, self.arrivals] if self.turn_sweeps else sums[0]
        self.moved, self.rewards, self.arrivals = tallies[-1, [MOVED, REWARDS, ARRIVALS]].tolist()
        self.sweeps += len(tallies)
        self.turn_sweeps += len(tallies)
        if not self.noisy and (sums != first).any():
            self.noisy, self.turn_sweeps = True, 1
            self.effort = max(1.0, self._least_sweeps / self._length)

    def has_finished(self) -> bool:
        """Whether this turn has taught all that it can."""
        if self.noisy:
            return self.turn_sweeps >= self._length
        if self.turn_sweeps < self._least_sweeps:
            return False
        return self._left <= self.precision * float(np.abs(self.values()).max())

    def values(self) -> Floats:
        """[observations] The value of each choice of the policy."""
        return self.q[np.arange(len(self.q)), self.choices]

    def margins(self) -> Floats:
        """[observations] The least difference between two values that this turn can vouch for."""
        ties = _TIE * np.abs(self.values())
        if self.noisy:
            return np.asarray(
                ties + _ERRORS * np.sqrt(self.variance * self._step_size(self._length))
            )
        return ties + 2 * self._left

    def beaten(self, rows: Bools) -> Ints:
        """Those of `rows` in which another choice is surely better than the policy's."""
        return np.flatnonzero(rows & (self.q.max(axis=1) > self.values() + self.margins()))

    def end_turn(self, quiet: bool) -> None:
        """A `quiet` turn is one that found nothing to change. The next is then more precise."""
        self.turn_sweeps = 0
        if self.noisy:
            self.effort *= _QUIET_GROWTH if quiet else _GROWTH
        else:
            self.precision *= _FINER if quiet else 1.0
            self.quiet_turns = (self.quiet_turns + 1) * quiet

    @property
    def _least_sweeps(self) -> int:
        """Without noise. It grows if nothing ever changes, as an outcome may be rare."""
        return 2 + max(self.quiet_turns - _PATIENCE, 0) ** 2

    @property
    def _left(self) -> float:
        """Without noise, the most by which the table can still be wrong."""
        return self.moved / (1 - self.discount)

    @property
    def _length(self) -> int:
        return 2 * int(self.effort * _FIRST_SWEEPS / (1 - self.discount))

    def _step_size(self, sweeps: Ints | int) -> Floats:
        forgetting = np.minimum(sweeps, self._length // 2)
        return np.asarray(1 / (1 + (1 - self.discount) * forgetting + (sweeps - forgetting)))
