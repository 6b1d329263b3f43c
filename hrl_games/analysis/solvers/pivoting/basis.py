"""The compiled arithmetic of a pivot. See `tableau` for free and tight slacks."""

from typing import NamedTuple

import numpy as np

from hrl_games.compiled.jit import inlined, kernel
from hrl_games.core.arrays import Floats, Ints

NOTHING = -1
"""In place of a choice."""

_CANCELLED = 1e-11
"""A sum that is below this share of its terms is round-off."""
_FEW = 64


class Basis(NamedTuple):
    columns: Floats
    """[room, rows] Every column that has been needed."""
    inverse: Floats
    """[room, room] Row k is the move of the free slacks that raises tight slack k alone, by 1."""
    free: Ints
    stored: Ints
    """Which of `columns` belongs to each free slack."""
    tight: Ints
    counts: Ints
    """[room] How many entries of each column are not 0. A node off the prior's path has few."""
    rows: Ints
    """[room, _FEW] Where they are, if they fit."""


def empty_basis(room: int, n_rows: int) -> Basis:
    """With `room` for columns."""
    free, stored, tight, counts = np.empty((4, room), int)
    columns, inverse = np.empty((room, n_rows)), np.empty((room, room))
    return Basis(columns, inverse, free, stored, tight, counts, np.empty((room, _FEW), int))


def enlarged(basis: Basis, room: int) -> Basis:
    """A copy with `room` for columns."""
    count, n_rows = basis.columns.shape
    larger = empty_basis(room, n_rows)
    larger.columns[:count], larger.inverse[:count, :count] = basis.columns, basis.inverse
    for new, old in zip(larger[2:], basis[2:], strict=True):
        new[:count] = old
    return larger


@kernel
def store(basis: Basis, stored: int, column: Floats) -> int:
    """Keep `column` [rows] in the place `stored`. Returns how many of its entries are not 0."""
    count = 0
    for row in range(len(column)):
        basis.columns[stored, row] = column[row]
        if column[row]:
            basis.rows[stored, min(count, _FEW - 1)] = row
            count += 1
    basis.counts[stored] = count
    return count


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
        entry = basis.columns[stored, basis.tight[place]]
        if entry:
            _subtract(inverse[size], entry, inverse[place], size)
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
    _rates(basis, move, sign, first, last, change, np.empty(size, np.int64))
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
def _rates(
    basis: Basis, move: Floats, sign: Floats, first: int, last: int, out: Floats, scratch: Ints
) -> None:
    """Set `out` to the change in each slack that matters, for this `move` of the free ones."""
    for each in range(len(out)):
        out[each] = 0.0
    for place in range(len(move)):
        out[basis.free[place]] = move[place]
    _combine(basis, move, first, out[first:last], scratch)
    for others in (range(first), range(last, basis.columns.shape[1])):
        for row in others:
            if sign[row]:
                for place in range(len(move)):
                    out[row] += move[place] * basis.columns[basis.stored[place], row]


@inlined
def _combine(basis: Basis, move: Floats, first: int, out: Floats, full: Ints) -> None:
    """Add the columns, from row `first` on and weighted by `move`, to `out`."""
    columns, stored, n_full = basis.columns, basis.stored, 0
    for place in range(len(move)):
        column = stored[place]
        if move[place] and basis.counts[column] > _FEW:
            full[n_full], n_full = place, n_full + 1
        elif move[place]:
            for row in basis.rows[column, : basis.counts[column]]:
                if first <= row < first + len(out):
                    out[row - first] += move[place] * columns[column, row]
    for at in range(0, n_full - 3, 4):  # four at a time, as this loop is much of a pivot's work
        i, j, k, m = full[at], full[at + 1], full[at + 2], full[at + 3]
        a, b = columns[stored[i], first:], columns[stored[j], first:]
        c, d = columns[stored[k], first:], columns[stored[m], first:]
        p, q, r, s = move[i], move[j], move[k], move[m]
        for row in range(len(out)):
            out[row] += (p * a[row] + q * b[row]) + (r * c[row] + s * d[row])
    for place in full[n_full // 4 * 4 : n_full]:
        a, p = columns[stored[place], first:], move[place]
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
