"""The compiled arithmetic of a pivot. See `tableau` for free and tight slacks."""

from typing import NamedTuple

import numpy as np

from hrl_games.compiled.jit import inlined, kernel
from hrl_games.core.arrays import Floats, Ints

NOTHING = -1
"""In place of a choice."""

_CANCELLED = 1e-11
"""A sum that is below this share of its terms is round-off."""


class Basis(NamedTuple):
    columns: Floats
    """[room, rows] Every column that has been needed."""
    inverse: Floats
    """[room, room] Row k is the move of the free slacks that raises tight slack k alone, by 1."""
    free: Ints
    stored: Ints
    """Which of `columns` belongs to each free slack."""
    tight: Ints


def enlarged(basis: Basis, room: int) -> Basis:
    """A copy with `room` for columns."""
    count, n_rows = basis.columns.shape
    larger = Basis(np.empty((room, n_rows)), np.empty((room, room)), *np.empty((3, room), int))
    larger.columns[:count], larger.inverse[:count, :count] = basis.columns, basis.inverse
    for new, old in zip(larger[2:], basis[2:], strict=True):
        new[:count] = old
    return larger


@kernel
def moved_by_free(basis: Basis, size: int, slack: Floats, row: int) -> float:
    """What the free slacks add to that of `row`."""
    total = 0.0
    for place in range(size):
        total += slack[basis.free[place]] * basis.columns[basis.stored[place], row]
    return total


@kernel
def add_free(basis: Basis, size: int, choice: int, stored: int) -> None:
    """Add `choice` to the free slacks, and for the moment to the tight ones too."""
    inverse = basis.inverse
    for place in range(size):
        inverse[size, place] = inverse[place, size] = 0.0
    inverse[size, size] = 1.0
    for place in range(size):
        _subtract(inverse[size], basis.columns[stored, basis.tight[place]], inverse[place], size)
    basis.free[size] = basis.tight[size] = choice
    basis.stored[size] = stored


@kernel
def pivot(
    basis: Basis,
    size: int,
    slack: Floats,
    sign: Floats,
    change: Floats,
    first: int,
    last: int,
    choice: int,
    hit: int,
) -> int:
    """`Tableau.pivot` for a tight `choice`. The player owns the rows from `first` to `last`."""
    leaving = int(np.argmax(basis.tight[:size] == choice))
    move = sign[choice] * basis.inverse[leaving, :size]
    _rates(basis, move, sign, first, last, change)
    if hit == NOTHING:
        hit = _first_to_zero(basis, move, slack, sign, change)
    if hit != NOTHING:
        step = -slack[hit] / change[hit]
        for each in range(len(slack)):
            slack[each] += step * change[each]
        slack[hit] = sign[hit] = 0.0
        _exchange(basis, leaving, hit, move, change[hit])
    return hit


@inlined
def _rates(basis: Basis, move: Floats, sign: Floats, first: int, last: int, out: Floats) -> None:
    """Set `out` to the change in each slack that matters, for this `move` of the free ones."""
    for each in range(len(out)):
        out[each] = 0.0
    for place in range(len(move)):
        out[basis.free[place]] = move[place]
    _combine(basis, move, first, out[first:last])
    for others in (range(first), range(last, basis.columns.shape[1])):
        for row in others:
            if sign[row]:
                for place in range(len(move)):
                    out[row] += move[place] * basis.columns[basis.stored[place], row]


@inlined
def _combine(basis: Basis, move: Floats, first: int, out: Floats) -> None:
    """Add the columns, from row `first` on and weighted by `move`, to `out`."""
    columns, stored, whole = basis.columns, basis.stored, len(move) // 4 * 4
    for at in range(0, whole, 4):  # four at a time, as this loop is most of a pivot's work
        a, b = columns[stored[at], first:], columns[stored[at + 1], first:]
        c, d = columns[stored[at + 2], first:], columns[stored[at + 3], first:]
        p, q, r, s = move[at], move[at + 1], move[at + 2], move[at + 3]
        for row in range(len(out)):
            out[row] += (p * a[row] + q * b[row]) + (r * c[row] + s * d[row])
    for at in range(whole, len(move)):
        a, p = columns[stored[at], first:], move[at]
        for row in range(len(out)):
            out[row] += p * a[row]


@inlined
def _first_to_zero(basis: Basis, move: Floats, slack: Floats, sign: Floats, change: Floats) -> int:
    """The ratio test. It ignores a change that is only the round-off of terms that cancel."""
    hit, nearest = NOTHING, 1e300
    for each in range(len(slack)):
        rate, distance = -sign[each] * change[each], abs(slack[each])
        if distance < nearest * rate:
            terms = 0.0
            for place in range(len(move) if each < basis.columns.shape[1] else 0):
                terms += abs(move[place] * basis.columns[basis.stored[place], each])
            if rate > _CANCELLED * terms:
                hit, nearest = each, distance / rate
    return hit


@kernel
def _exchange(basis: Basis, leaving: int, hit: int, move: Floats, rate: float) -> None:
    """Make `hit` tight in the place `leaving`. `move` changes its slack by `rate`."""
    inverse, size = basis.inverse, len(move)
    returns = hit >= basis.columns.shape[1]
    row = np.empty(size)
    for place in range(size):
        row[place] = (
            basis.free[place] == hit if returns else basis.columns[basis.stored[place], hit]
        )
    for tight in range(size):  # the Sherman-Morrison formula
        _subtract(inverse[tight], np.dot(inverse[tight, :size], row) / rate, move, size)
    for place in range(size):
        inverse[leaving, place] = move[place] / rate
    basis.tight[leaving] = hit
    if returns:  # a slack that is both free and tight need be neither
        gone, end = np.argmax(row), size - 1
        for place in range(size):
            inverse[leaving, place] = inverse[end, place]
        for tight in range(size):
            inverse[tight, gone] = inverse[tight, end]
        basis.free[gone], basis.stored[gone] = basis.free[end], basis.stored[end]
        basis.tight[leaving] = basis.tight[end]


@inlined
def _subtract(row: Floats, factor: float, other: Floats, size: int) -> None:
    """`row -= factor * other`, with an exact 0 where the two cancel."""
    for place in range(size):
        left = row[place] - factor * other[place]
        row[place] = left if abs(left) > _CANCELLED * abs(row[place]) else 0.0
