"""Q-tables that know each row's best action, and break ties at random.

Both kinds have the same methods and give the same answers. Change a value only through `write`.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from hrl_games.core.arrays import Floats
from hrl_games.core.jit import inlined
from hrl_games.core.machine import unsigned
from hrl_games.learners.protocol import Seat

_WIDEST_SCANNED = 8


class ScannedTable(NamedTuple):
    """For a few actions: reads the whole row each time."""

    values: Floats
    columns: tuple[int, ...]
    """A tuple's length is part of its type, so compiled code unrolls the scan."""

    def width(self) -> int:
        return len(self.columns)

    def best(self, row: int) -> float:
        return _scan(self.values, row, len(self.columns))[1]

    def greedy(self, row: int, rng: Generator) -> int:
        leader, best, runner_up = _scan(self.values, row, len(self.columns))
        if best > runner_up:
            return leader
        return _any_equal(self.values, row, len(self.columns), best, rng)

    def write(self, row: int, column: int, value: float) -> None:
        self.values[row, column] = value


class IndexedTable(NamedTuple):
    """For many actions: remembers each row's leader, and scans only when it may have changed."""

    values: Floats
    leaders: NDArray[np.uint32]
    """[rows] A column that holds the row's best value."""
    runners_up: Floats
    """[rows] At least each other column's value, and equal to the best only on a real tie."""

    def width(self) -> int:
        width: int = self.values.shape[1]
        return width

    def best(self, row: int) -> float:
        best: float = self.values[row, self.leaders[row]]
        return best

    def greedy(self, row: int, rng: Generator) -> int:
        leader, best = unsigned(self.leaders[row]), self.best(row)
        if best > self.runners_up[row]:
            return leader
        return _any_equal(self.values, row, self.values.shape[1], best, rng)

    def write(self, row: int, column: int, value: float) -> None:
        self.values[row, column] = value
        runner_up = self.runners_up[row]
        if column != self.leaders[row]:
            self.runners_up[row] = runner_up = max(runner_up, value)
        if not self.best(row) > runner_up:
            self.leaders[row], _, self.runners_up[row] = _scan(
                self.values, row, self.values.shape[1]
            )


Table: TypeAlias = ScannedTable | IndexedTable


def make_table(seat: Seat, values: Floats) -> Table:
    """The quicker kind of table for `seat`, around `values` [observations, actions]."""
    # Each width of scanned table is compiled anew, which only the worker's many turns repay.
    if seat.player == "worker" and seat.n_actions <= _WIDEST_SCANNED:
        return ScannedTable(values, tuple(range(seat.n_actions)))
    leaders = values.argmax(axis=1)
    others = np.arange(seat.n_actions) != leaders[:, None]
    runners_up = values.max(axis=1, where=others, initial=-np.inf)
    return IndexedTable(values, leaders.astype(np.uint32), runners_up)


@inlined
def _scan(values: Floats, row: int, width: int) -> tuple[int, float, float]:
    """A row's first best column, its value, and the best value of the other columns."""
    leader, best, runner_up = 0, values[row, 0], -np.inf
    for column in range(1, width):
        value = values[row, column]
        runner_up = max(runner_up, min(value, best))
        leader = column if value > best else leader
        best = max(best, value)
    return leader, best, runner_up


@inlined
def _any_equal(values: Floats, row: int, width: int, value: float, rng: Generator) -> int:
    """A column that holds `value`, uniformly."""
    ties = 0
    for column in range(width):
        ties += values[row, column] == value
    passed = int(rng.random() * ties)
    for column in range(width):
        passed -= values[row, column] == value
        if passed < 0:
            return column
    return 0  # the row holds NaN, which training reports when it reads the table
