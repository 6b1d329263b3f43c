"""Solve `x = b + factor * x[successor]`, the values of a deterministic chain, in linear time."""

import numpy as np

from hrl_games.compiled.jit import kernel
from hrl_games.core.arrays import Floats, Ints


class Paths:
    """A chain in which each state has one `successor` [S], which counts for its `factor` [S].

    The states are ordered once, so that a solve need not wait for memory at each step of a path.
    """

    def __init__(self, successor: Ints, factor: Floats) -> None:
        order = np.empty(len(successor), np.int64)
        self._n_tails = _order(successor, np.zeros(len(successor), np.int32), order)
        self._steps = order, successor[order], factor[order]

    def solve(self, b: Floats) -> Floats:
        """[S] The `x` for `b` [S]."""
        x = np.empty(len(b))
        _solve(*self._steps, self._n_tails, b, x)
        return x


@kernel
def _order(successor: Ints, waiting: Ints, order: Ints) -> int:
    """Put first in `order` the states on no cycle, each before its successor, then cycle by cycle.

    Returns how many are on no cycle. `waiting` [S] is scratch space of zeros.
    """
    for state in range(len(order)):
        waiting[successor[state]] += 1
    done = found = 0
    for state in range(len(order)):
        if waiting[state] == 0:
            order[found] = state
            found += 1
    while done < found:
        state, done = successor[order[done]], done + 1
        waiting[state] -= 1
        if waiting[state] == 0:
            order[found] = state
            found += 1
    for state in range(len(order)):
        while waiting[state]:
            order[found], waiting[state] = state, 0
            state, found = successor[state], found + 1
    return done


@kernel
def _solve(
    order: Ints, successor: Ints, factor: Floats, n_tails: int, b: Floats, x: Floats
) -> None:
    """`successor` and `factor` are listed in `order`."""
    first, total, product = n_tails, 0.0, 1.0
    for last in range(n_tails, len(x)):
        total, product = total + product * b[order[last]], product * factor[last]
        if successor[last] == order[first]:  # the cycle closes
            x[order[first]] = total / (1 - product)
            for place in range(last, first, -1):
                x[order[place]] = b[order[place]] + factor[place] * x[successor[place]]
            first, total, product = last + 1, 0.0, 1.0
    for place in range(n_tails - 1, -1, -1):
        x[order[place]] = b[order[place]] + factor[place] * x[successor[place]]
