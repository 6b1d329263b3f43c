"""Decaying schedules, and step sizes that follow one."""

from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from hrl_games.compiled.jit import inlined
from hrl_games.compiled.machine import bit_length, unsigned
from hrl_games.core.arrays import Floats, Ints, real_number
from hrl_games.core.errors import InputError

Count: TypeAlias = Literal["visit", "update", "episode"]
"""What a step size's n counts: this entry's updates, all the player's updates, or episodes."""
COUNTS: tuple[Count, ...] = get_args(Count)

# A power at each step would double a step's time, so step sizes come from a table. Counts are
# rounded down to this many leading bits, which changes a step size by under 0.1% per unit of power.
_BITS = 11


class Schedule(NamedTuple):
    """`start * (1 + n / scale) ** -power` for n = 0, 1, 2, ... A plain number is a constant."""

    start: float
    scale: float = 1.0
    power: float = 0.0

    def at(self, n: int) -> float:
        value: float = self.start * (1 + n / self.scale) ** -self.power
        return value


def as_schedule(name: str, schedule: Schedule | float, most: float = np.inf) -> Schedule:
    """`schedule` with valid fields, and a start from 0 to `most`."""
    start, scale, power = schedule if isinstance(schedule, Schedule) else Schedule(schedule)
    if real_number(name, start, 0) > most:
        raise InputError(f"{name} must be at most {most:g}, got {start!r}")
    if real_number(f"{name}'s scale", scale, 0) == 0:
        raise InputError(f"{name}'s scale must be above 0, got {scale!r}")
    return Schedule(float(start), float(scale), real_number(f"{name}'s power", power, 0))


class StepSizes(NamedTuple):
    """The step sizes of one table, and how often each entry was updated."""

    sizes: Floats
    visits: Ints
    per_visit: bool
    per_update: bool
    clock: Ints
    """[1] The count, where it is not per visit."""
    sums: Floats
    """Each entry's total step size, where the count is not per visit."""

    @classmethod
    def create(cls, schedule: Schedule, count: Count, shape: tuple[int, int]) -> "StepSizes":
        return cls(
            sizes=_tabulate(schedule).copy(),  # a restored checkpoint writes to it
            visits=np.zeros(shape, np.int64),
            per_visit=count == "visit",
            per_update=count == "update",
            clock=np.zeros(1, np.int64),
            sums=np.zeros((0, 0) if count == "visit" else shape),
        )

    def start_episode(self, episode: int) -> None:
        if not self.per_update:
            self.clock[0] = episode

    def take(self, row: int, column: int) -> float:
        """Count an update of one entry, and give its step size."""
        visits = self.visits[row, column]
        self.visits[row, column] = visits + 1
        size: float = self.sizes[_slot(visits if self.per_visit else self.clock[0])]
        if not self.per_visit:
            self.clock[0] += self.per_update
            self.sums[row, column] += size
        return size

    def totals(self) -> Floats:
        """Each entry's sum of step sizes so far, which Assumption 4a wants unbounded."""
        if not self.per_visit:
            return self.sums.copy()
        totals = np.concatenate([[0], np.cumsum(self.sizes[:-1] * np.diff(_FIRST_COUNTS))])
        return np.asarray(np.interp(self.visits, _FIRST_COUNTS, totals))


@inlined
def _slot(count: int) -> int:
    """Where the table holds the step size for `count`. `_FIRST_COUNTS` is the inverse."""
    dropped = bit_length(count >> _BITS)
    return unsigned((dropped << (_BITS - 1)) + (count >> dropped))


def _first_counts() -> Floats:
    slots = np.arange((63 - _BITS + 2) << (_BITS - 1))
    dropped = np.maximum((slots >> (_BITS - 1)) - 1, 0)
    return np.ldexp(slots - (dropped << (_BITS - 1)), dropped).astype(np.float64)


_FIRST_COUNTS = _first_counts()


@lru_cache(maxsize=16)
def _tabulate(schedule: Schedule) -> Floats:
    return np.asarray(schedule.at(_FIRST_COUNTS))  # type: ignore[arg-type]
