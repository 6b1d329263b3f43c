"""Solve `x = b + discount * P x`, where the rows of P are probabilities that sum to at most 1.

No one method suits every chain. A deterministic chain is solved along its paths. A chain that
mixes quickly suits Krylov methods and would fill in an LU factorisation; one that mixes slowly is
the other way round.

Every method keeps a state's error free of the parts of `b` that the state cannot reach. So no
factorisation swaps rows, which these diagonally dominant matrices do not need.
"""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from hrl_games.analysis.values.paths import Paths
from hrl_games.compiled.jit import kernel
from hrl_games.compiled.machine import prefetch, unsigned
from hrl_games.core.arrays import Floats, Ints
from hrl_games.game.backup import Indices

Map: TypeAlias = Callable[[Floats], Floats]

DENSE_STATES = 250
PLAIN_STEPS = 60
KRYLOV_STEPS = 50
_WIDEST_BAND = 150
_SERIES_STATES = 5000
_AHEAD = 64
"""How many entries early a value is fetched from memory, which halves the time in a large world."""


class SparseChain:
    """`discount * P` as CSR arrays. `work` counts the entries that solving has read."""

    def __init__(self, starts: Indices, columns: Indices, entries: Floats, discount: float) -> None:
        self.arrays = starts, columns[: starts[-1]], discount * entries[: starts[-1]]
        self.discount = discount
        self.size = len(starts) - 1
        self.work = 0
        self._slow = False

    def solve(self, b: Floats, accuracy: float, direct: bool = False) -> Floats:
        """[S] An `x` whose residual is at most `accuracy` times the largest of `b` [S].

        `direct` asks for a factorisation if one is cheap, as that solves the smallest values too.
        """
        columns = self.arrays[1]
        self.work += len(columns) + self.size
        if self._is_deterministic:
            return self._along_paths(b)
        if self.size <= DENSE_STATES:
            from scipy.linalg.lapack import dgetrs

            self.work += 2 * self.size**2
            return np.asarray(dgetrs(*self._dense_factors, b, trans=1)[0])
        if direct and self.banded is not None:
            self.work += 30 * self.size
            return self.banded(b)
        if not self._slow:
            if (found := self._by_steps(b, accuracy)) is not None:
                return found
            x = _bicgstab(self._apply, b, accuracy, self._along_paths, KRYLOV_STEPS)
            if np.abs(b + self._apply(x) - x).max() <= accuracy * np.abs(b).max():
                return x
            self._slow = True
        if self._factors is not None:
            self.work += self._factors.nnz
            return np.asarray(self._factors.solve(b))
        return persist(self._apply, b, accuracy, self.discount, self._along_paths)

    @property
    def is_simple(self) -> bool:
        """Whether `solve` is direct in any case."""
        return self._is_deterministic or self.size <= DENSE_STATES

    @property
    def _is_deterministic(self) -> bool:
        starts, columns, _ = self.arrays
        return len(columns) <= self.size and bool((starts[1:] - starts[:-1]).max() <= 1)

    def _by_steps(self, b: Floats, accuracy: float) -> Floats | None:
        """`solve` by Gauss-Seidel steps, if a few are enough.

        In a chain that mixes quickly, the changes soon form a geometric series. In a large one it
        pays to look for that, and add the rest of the series at once.
        """
        x, last, size = np.zeros(self.size), None, np.abs(b).max()
        most = 2 * PLAIN_STEPS if self.discount < 0.9 else 8
        run = 2 if self.size >= _SERIES_STATES and size > 0 else most
        for _ in range(most // run):
            before = x.copy()
            steps = _gauss_seidel(*self.arrays, b, accuracy * size, run, x)
            self.work += abs(steps) * len(self.arrays[1])
            if steps > 0:
                return x
            change = (x - before) / size
            ratio = 0.0 if last is None else _common_ratio(last, change)
            if is_series := 0 < ratio < self.discount:
                x += size * ratio / (1 - ratio) * change
            last = None if is_series else change
        return None

    def _apply(self, x: Floats) -> Floats:
        self.work += len(self.arrays[1]) + 10 * self.size
        return np.asarray(self._matrix @ x)

    def _along_paths(self, b: Floats) -> Floats:
        return self._paths.solve(b)

    @cached_property
    def _paths(self) -> Paths:
        """The chain with only each row's largest entry."""
        successor, factor = np.arange(self.size), np.zeros(self.size)
        _find_largest(*self.arrays, successor, factor)
        return Paths(successor, factor)

    @cached_property
    def _dense_factors(self) -> Any:
        """The LU factors of the transpose, whose pivots are all on the diagonal."""
        from scipy.linalg.lapack import dgetrf

        self.work += self.size**3 // 30
        starts, columns, entries = self.arrays
        matrix = np.eye(self.size)
        matrix[np.repeat(np.arange(self.size), np.diff(starts)), columns] -= entries
        return dgetrf(matrix.T, overwrite_a=True)[:2]

    @cached_property
    def banded(self) -> Map | None:
        """A solver by LU factors, if the states have an order that gives a narrow band."""
        from scipy.linalg.lapack import dgbtrf, dgbtrs
        from scipy.sparse.csgraph import reverse_cuthill_mckee

        starts, columns, entries = self.arrays
        order = reverse_cuthill_mckee(self._matrix)
        place = np.argsort(order)
        rows = np.repeat(place, np.diff(starts))
        offsets = place[columns] - rows
        width = int(np.abs(offsets).max(initial=0))
        self.work += 20 * len(columns)
        if width > _WIDEST_BAND:
            return None
        self.work += self.size * width**2 // 10
        band = np.zeros((self.size, 3 * width + 1))  # LAPACK's layout, for the transpose
        band[rows, 2 * width + offsets] = -entries
        band[:, 2 * width] += 1
        factors, pivots, _ = dgbtrf(band.T, width, width, overwrite_ab=True)
        return lambda b: dgbtrs(factors, width, width, b[order], pivots, trans=1)[0][place]

    @cached_property
    def _matrix(self) -> Any:
        from scipy.sparse import csr_array

        starts, columns, entries = self.arrays
        arrays = entries, columns.astype(np.int32), starts.astype(np.int32)
        return csr_array(arrays, shape=(self.size, self.size))

    @cached_property
    def _factors(self) -> Any:
        """The LU factors, or `None` if the graph has no narrow ordering and so would fill in."""
        from scipy.sparse import csgraph, eye_array
        from scipy.sparse.linalg import splu

        # A few hubs, such as a state that every failure resets to, widen any ordering but cost
        # the factorisation only a row and a column each.
        graph = (self._matrix + self._matrix.T).tocsr()
        degrees = np.diff(graph.indptr)
        ordinary = np.flatnonzero(degrees <= max(10 * degrees.mean(), math.sqrt(self.size)))
        graph = graph[ordinary][:, ordinary]
        place = np.argsort(csgraph.reverse_cuthill_mckee(graph, symmetric_mode=True))
        rows, columns = graph.nonzero()
        width = np.abs(place[rows] - place[columns]).max(initial=0) + self.size - len(ordinary)
        if width > max(2000, 5 * math.sqrt(self.size)):
            return None
        self.work += 20 * self.size * int(width)
        return splu((eye_array(self.size) - self._matrix).tocsc(), diag_pivot_thresh=0.0)


def plain_steps(discount: float, accuracy: float) -> int:
    """How many steps of `x = b + discount * P x` are sure to reach `accuracy`."""
    return 1 if discount <= accuracy else math.ceil(math.log(accuracy) / math.log(discount))


def iterate(apply: Map, b: Floats, accuracy: float, steps: int) -> Floats:
    """Sum the series `b + apply(b) + ...` until it meets `accuracy`, for at most `steps` terms."""
    x, term, goal = b.copy(), b, accuracy * np.abs(b).max()
    for _ in range(steps):
        term = apply(term)
        x += term
        if np.abs(term).max() <= goal:
            break
    return x


def minimal_residual(apply: Map, b: Floats, accuracy: float) -> Floats | None:
    """Solve `x = b + apply(x)` by a short run of GMRES, which needs the fewest calls of `apply`."""
    from scipy.sparse.linalg import gmres

    size = np.abs(b).max()
    system = _operator(lambda x: x - apply(x), len(b))
    x, failed = gmres(system, b / size, rtol=0.0, atol=accuracy, restart=KRYLOV_STEPS, maxiter=2)
    return None if failed else np.asarray(x * size, np.float64)


def persist(
    apply: Map, b: Floats, accuracy: float, discount: float, guess: Map | None = None
) -> Floats:
    """Solve `x = b + apply(x)` by ever longer runs of BiCGSTAB.

    A run can break down or diverge. Plain steps then take its place, and they always contract.
    """
    x, residual, steps = np.zeros(len(b)), b, KRYLOV_STEPS
    goal, enough = accuracy * np.abs(b).max(), plain_steps(discount, accuracy)
    while (size := np.abs(residual).max()) > goal and steps < 8 * max(enough, KRYLOV_STEPS):
        steps *= 2
        change = _bicgstab(apply, residual, goal / size, guess, steps)
        if not np.abs(residual + apply(change) - change).max() <= size * discount**steps:
            change = iterate(apply, residual, goal / size, steps)
        x += change
        residual = b + apply(x) - x
    return x


def _common_ratio(first: Floats, second: Floats) -> float:
    """The factor that turns `first` into nearly `second`, or 0 if there is none."""
    shared, length = float(first @ second), float(first @ first)
    return shared / length if shared**2 > 0.99 * length * (second @ second) else 0.0


def _operator(function: Any, size: int) -> Any:
    from scipy.sparse.linalg import LinearOperator

    return LinearOperator((size, size), matvec=function, dtype=np.float64)


def _bicgstab(apply: Map, b: Floats, accuracy: float, guess: Map | None, steps: int) -> Floats:
    from scipy.sparse.linalg import bicgstab

    # SciPy's tests for a breakdown are absolute, hence the unit size. The method's shadow vector
    # is its first residual, which must not be sparse, hence the uneven start. That start stays 0
    # in the states that lead to no part of `b`.
    size = np.abs(b).max()
    spread = np.abs(b) / size
    for _ in range(3):
        spread = np.maximum(apply(guess(spread) if guess else spread), spread)
        spread /= spread.max()
    start = 1e-3 * np.sin(np.arange(len(b)) ** 2.0) * (spread > 0)
    with np.errstate(all="ignore"):
        x, _ = bicgstab(
            _operator(lambda x: x - apply(x), len(b)),
            b / size,
            start,
            rtol=0.0,
            atol=accuracy / 2,
            maxiter=steps,
            M=guess and _operator(guess, len(b)),
        )
        return np.asarray(np.nan_to_num(x * size, nan=0.0, posinf=0.0, neginf=0.0))


@kernel
def _gauss_seidel(
    starts: Indices,
    columns: Indices,
    entries: Floats,
    b: Floats,
    goal: float,
    steps: int,
    x: Floats,
) -> int:
    """Improve `x` in place. Returns the steps taken, negated if `goal` was not met."""
    for step in range(steps):
        change, ahead = 0.0, -_AHEAD if step & 1 else _AHEAD
        for place in range(len(x)):
            state = len(x) - 1 - place if step & 1 else place
            total = b[state]
            for entry in range(starts[state], starts[state + 1]):
                if 0 <= entry + ahead < len(columns):
                    prefetch(x, columns[unsigned(entry + ahead)])
                total += entries[entry] * x[columns[entry]]
            change = max(change, abs(total - x[state]))
            x[state] = total
        if change <= goal:
            return step + 1
    return -steps


@kernel
def _find_largest(
    starts: Indices, columns: Indices, entries: Floats, successor: Ints, factor: Floats
) -> None:
    for state in range(len(factor)):
        for entry in range(starts[state], starts[state + 1]):
            if entries[entry] > factor[state]:
                successor[state], factor[state] = columns[entry], entries[entry]
