"""One player's slacks along a path, moved one pivot at a time.

Only the nodes that differ from the prior cost anything. The prior's choices whose slacks have left
0 are *free*, and as many rows are *tight*: held at 0 in their place.
"""

import numpy as np

from hrl_games.analysis.solvers.pivoting.basis import (
    NOTHING,
    add_free,
    empty_basis,
    enlarged,
    moved_by_free,
    pivot,
    store,
)
from hrl_games.analysis.solvers.pivoting.slacks import ROUND_OFF, Slacks
from hrl_games.analysis.values.epoch import CALL_WORK
from hrl_games.core.arrays import Floats


class Tableau:
    """A player's `slacks`, raised by the `fines` [rows]. It owns the rows `own`.

    One more variable, numbered `extra`, has the column `cover` [rows].
    """

    def __init__(self, slacks: Slacks, own: slice, fines: Floats, cover: Floats) -> None:
        prior = slacks.prior
        self._slacks, self._own, self._meter = slacks, own, prior.turns.model.meter
        self._n_rows, self.extra = prior.n_rows, len(prior.node)
        self._initial, self.cover = slacks.initial + fines, cover
        self.slack = np.append(self._initial, np.zeros(prior.n_nodes + 1))
        """By choice. It is kept up to date where `sign` is not 0, and for free slacks."""
        self.sign = np.zeros(len(self.slack))
        """The side of 0 on which each slack has to stay, or 0 if it is tight or does not matter."""
        self.sign[own] = 1
        self._change = np.empty(len(self.slack))
        self._basis = empty_basis(0, self._n_rows)
        self._size = self._entries = 0
        self._stored: dict[int, int] = {}

    @property
    def bytes(self) -> int:
        return self._basis.columns.nbytes + self._basis.inverse.nbytes

    def watch(self, choice: int) -> int:
        """Keep the slack of `choice` on the side of 0 where it is now, and return that side."""
        if choice < self._n_rows:
            moved = moved_by_free(self._basis, self._size, self.slack, choice)
            self.slack[choice] = self._initial[choice] + moved
        self.sign[choice] = side = 1 if self.slack[choice] > 0 else -1
        return side

    def pivot(self, choice: int, side: int, until: int = NOTHING) -> int:
        """Move the slack of `choice` from 0 to `side`, until another reaches 0, and return that.

        It is the first to do so, unless `until` names one; `NOTHING` if none ever does.
        """
        if choice >= self._n_rows:
            stored = self._column(choice)
            add_free(self._basis, self._size, choice, stored)
            self._size += 1
        self.slack[choice], self.sign[choice] = 0, side
        own, size = self._own, self._size
        read = (own.stop - own.start) * self._entries // (self._n_rows * len(self._stored))
        self._meter.work += size * (read // 10 + size) + len(self.slack)
        self._meter.work += CALL_WORK // 4
        arrays = self.slack, self.sign, self._change
        hit = pivot(self._basis, size, *arrays, own.start, own.stop, choice, until)
        self._size -= hit >= self._n_rows
        return hit

    def exact(self) -> Floats:
        """The slack of each choice, with the same ones tight but with no fines."""
        basis, size, initial = self._basis, self._size, self._slacks.initial
        columns, free = basis.columns[basis.stored[:size]], np.zeros(size)
        tight = basis.tight[:size]
        for _ in range(3):  # the inverse has gathered round-off, so refine
            free -= (initial[tight] + free @ columns[:, tight]) @ basis.inverse[:size, :size]
        rows, slack = initial + free @ columns, np.zeros(len(self.slack))
        slack[: self._n_rows] = np.where(np.abs(rows) > ROUND_OFF * self._slacks.sizes, rows, 0.0)
        slack[basis.free[:size]] = free
        return slack

    def _column(self, choice: int) -> int:
        """Where the column of `choice` is stored."""
        if choice not in self._stored:
            count = self._stored[choice] = len(self._stored)
            if count == len(self._basis.columns):
                self._basis = enlarged(self._basis, max(2 * count, 32))
            node = choice - self._n_rows
            column = self.cover if choice == self.extra else self._slacks.column(node)
            self._entries += store(self._basis, count, column)
        return self._stored[choice]
