"""Q-tables that know each row's best actions, and pick among them at random.

Both kinds have the same methods and give the same answers. Change a value only through `write`.
A forbidden action holds `-inf`, so it is never among the best.
"""

from collections.abc import Sized
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from hrl_games.compiled.jit import inlined, kernel
from hrl_games.compiled.machine import bit_length, unsigned
from hrl_games.core.arrays import Floats
from hrl_games.learners.protocol import Seat
from hrl_games.learners.schedules import StepSizes

_BITS_IN_A_BYTE, _LEAST_SHIFT = 8, 4
_SUMMARY = np.dtype([("best", "f8"), ("ties", "i4"), ("leader", "i4")])
"""The best value of some columns, how many hold it, and one that does."""


class NarrowTable(NamedTuple):
    """For up to eight actions. Each row's best ones are the bits of a byte.

    Acting then reads only an array that is small enough for the processor's cache.
    """

    values: Floats
    leaders: NDArray[np.uint8]
    columns: tuple[int, ...]
    """A tuple's length is part of its type, so compiled code knows the width as a constant."""

    def width(self) -> int:
        return len(self.columns)

    def allows(self, row: int, column: int) -> bool:
        return True  # it serves only the worker

    def n_allowed(self, row: int) -> int:
        return self.width()

    def nth_allowed(self, row: int, place: int) -> int:
        return unsigned(place)

    def best(self, row: int) -> float:
        return _largest(self.values, row, 0, self.columns)

    def greedy(self, row: int, rng: Generator) -> int:
        leaders = unsigned(int(self.leaders[row]))
        if leaders & (leaders - 1):
            ties = 0
            for column in range(self.width()):
                ties += leaders >> column & 1
            passed = int(rng.random() * ties)
            for count in range(self.width() - 1):
                leaders &= leaders - (count < passed)  # clears the lowest bit
            leaders &= -leaders
        return bit_length(leaders >> 1)

    def write(self, row: int, column: int, value: float) -> None:
        self.values[row, column] = value
        self.leaders[row] = _leaders(self.values, row, self.columns)


class WideTable(NamedTuple):
    """For many actions. Rows are cut into blocks, so that a write takes about sqrt(width) work."""

    values: Floats
    blocks: Any
    """[rows, blocks + 1] A `_SUMMARY` of the row, and then one of each block."""
    shift: int
    """A block has `2 ** shift` columns."""
    masked: bool
    """Whether any action is forbidden."""

    def width(self) -> int:
        width: int = self.values.shape[1]
        return width

    def allows(self, row: int, column: int) -> bool:
        return not self.masked or self.values[row, column] > -np.inf

    def n_allowed(self, row: int) -> int:
        if not self.masked:
            return self.width()
        count = 0
        for column in range(self.width()):
            count += self.allows(row, column)
        return int(count)

    def nth_allowed(self, row: int, place: int) -> int:
        """The allowed action that has `place` others before it."""
        if not self.masked:
            return unsigned(place)
        for column in range(self.width() - 1):
            place -= self.allows(row, column)
            if place < 0:
                return column
        return self.width() - 1

    def best(self, row: int) -> float:
        best: float = self.blocks[row, 0]["best"]
        return best

    def greedy(self, row: int, rng: Generator) -> int:
        whole = self.blocks[row, 0]
        if whole["ties"] <= 1:
            return unsigned(int(whole["leader"]))
        passed, first = int(rng.random() * whole["ties"]), 0
        for number in range(1, self.blocks.shape[1] - 1):
            block = self.blocks[row, number]
            here = int(block["ties"]) if block["best"] == whole["best"] else 0
            if passed < here:
                break
            passed, first = passed - here, number << self.shift
        for column in range(first, self.width() - 1):
            passed -= self.values[row, unsigned(column)] == whole["best"]
            if passed < 0:
                return column
        return self.width() - 1

    def write(self, row: int, column: int, value: float) -> None:
        self.values[row, column] = value
        _sum_up_block(self.values, self.blocks, self.shift, row, column >> self.shift)
        _sum_up_row(self.blocks, row)


Table: TypeAlias = NarrowTable | WideTable


def make_table(seat: Seat, values: Floats) -> Table:
    """The quicker kind of table for `seat`. It takes over `values` [observations, actions]."""
    width = seat.n_actions
    # Each width of narrow table is compiled anew, which only the worker's many turns repay.
    if seat.player == "worker" and width <= _BITS_IN_A_BYTE:
        leaders = np.empty(len(values), np.uint8)
        _find_leaders(values, leaders)
        return NarrowTable(values, leaders, tuple(range(width)))
    if seat.masked:
        values[~seat.allowed] = -np.inf
    shift = max(_LEAST_SHIFT, width.bit_length() // 2)
    blocks = np.zeros((len(values), 2 + (width - 1 >> shift)), _SUMMARY)
    _sum_up(values, blocks, shift)
    return WideTable(values, blocks, shift, seat.masked)


def side_by_side(table: Table, step_sizes: StepSizes) -> tuple[Table, StepSizes]:
    """The same two, with each entry's count stored beside its value if the table is narrow.

    An update of a large table then waits for memory once, not twice. A wide table stays as it is,
    since it reads whole blocks of values.
    """
    if isinstance(table, WideTable):
        return table, step_sizes
    entries = np.empty(table.values.shape, [("value", "f8"), ("visits", "i8")])
    entries["value"], entries["visits"] = table.values, step_sizes.visits
    return table._replace(values=entries["value"]), step_sizes._replace(visits=entries["visits"])


@inlined
def random_action(table: Table, row: int, rng: Generator) -> int:
    """One of the allowed actions, all equally likely."""
    return table.nth_allowed(row, int(rng.random() * table.n_allowed(row)))


@inlined
def policy_action(table: Table, chances: Floats, row: int, rng: Generator) -> int:
    """An action drawn from `chances` [observations, actions]. Round-off picks no forbidden one."""
    left = rng.random()
    for action in range(table.width() - 1):
        left -= chances[row, action]
        if left < 0:
            return action
    return table.nth_allowed(row, table.n_allowed(row) - 1)


@inlined
def _largest(values: Floats, row: int, first: int, columns: Sized) -> float:
    """The best of `len(columns)` values from column `first` on."""
    best: float = values[row, first]
    for step in range(1, len(columns)):
        best = max(best, values[row, unsigned(first + step)])
    return best


@inlined
def _leaders(values: Floats, row: int, columns: Sized) -> int:
    best, leaders = _largest(values, row, 0, columns), 0
    for column in range(len(columns)):
        leaders |= int(values[row, column] >= best) << column
    return leaders


@kernel
def _find_leaders(values: Floats, leaders: NDArray[np.uint8]) -> None:
    for row in range(len(values)):
        leaders[row] = _leaders(values, row, range(values.shape[1]))


@inlined
def _sum_up_block(values: Floats, blocks: Any, shift: int, row: int, number: int) -> None:
    first = unsigned(number << shift)
    end = min(first + (1 << shift), values.shape[1])
    best, ties, leader = _largest(values, row, first, range(end - first)), 0, first
    for column in range(first, end):
        if values[row, unsigned(column)] >= best:
            ties, leader = ties + 1, column
    block = blocks[row, unsigned(number + 1)]
    block["best"], block["ties"], block["leader"] = best, ties, leader


@inlined
def _sum_up_row(blocks: Any, row: int) -> None:
    best, ties, leader = -np.inf, 0, 0
    for number in range(1, blocks.shape[1]):
        block = blocks[row, number]
        top, count, column = block["best"], int(block["ties"]), int(block["leader"])
        ties = (ties if top <= best else 0) + (count if top >= best else 0)
        leader = column if top > best else leader
        best = max(best, top)
    whole = blocks[row, 0]
    whole["best"], whole["ties"], whole["leader"] = best, ties, leader


@kernel
def _sum_up(values: Floats, blocks: Any, shift: int) -> None:
    for row in range(len(values)):
        for number in range(blocks.shape[1] - 1):
            _sum_up_block(values, blocks, shift, row, number)
        _sum_up_row(blocks, row)
