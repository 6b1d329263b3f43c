"""Branch and bound over sets of manager policies.

A node is split by dividing one state's goals into those that the worker values more and less, which
narrows the actions that may be a best response.
"""

import heapq
import itertools
from collections.abc import Callable

import numpy as np

from hrl_games.analysis.checks.commitments.bounds import Bounds, Nodes, Tested
from hrl_games.analysis.checks.commitments.objective import Objective
from hrl_games.analysis.values.model import Model
from hrl_games.core.arrays import Floats, Ints

_BEST_FIRST_BYTES = 2**27


class Tree:
    """The open nodes."""

    def __init__(
        self, objective: Objective, bounds: Bounds, repeated: Callable[[int], Model]
    ) -> None:
        self.objective, self.model, self._repeated = objective, objective.model, repeated
        self._bounds, self.batch = bounds, bounds.batch
        self.tested = 0
        """How many nodes the latest `grow` tested."""

        self.model.meter.work += bounds.work
        self._root: Tested | None = bounds.root
        nodes = bounds.root.nodes
        self.root_bound = float(objective.at_most(nodes.values)[0])
        self._heap: list[tuple[float, int, Nodes]] = []
        self._stack: list[tuple[float, int, Nodes]] = []
        self._room = _BEST_FIRST_BYTES // (self.batch * sum(array.nbytes for array in nodes.arrays))
        self._order = itertools.count()
        self._dropped = -np.inf
        self._push(nodes)

    @property
    def closed(self) -> bool:
        return not (self._heap or self._stack)

    @property
    def upper(self) -> float:
        """A bound on every commitment but those that `grow` has handed out as leaves."""
        waiting = (-key for key, _, _ in self._heap[:1] + self._stack)
        return min(self.root_bound, max(self._dropped, max(waiting, default=-np.inf)))

    def grow(self, count: int, bar: float, influence: Floats) -> tuple[Ints, Ints]:
        """Test up to `count` nodes, and split those that might score above `bar`.

        `influence` [S] is how much each state's goal matters. Returns commitments [S, B]: the
        leaves that are left, and the most promising policy of each of a few other nodes.
        """
        none = np.empty((self.model.game.n_states, 0), np.int64)
        if (nodes := self._pop(count, bar)) is None:
            return none, none
        if self._root:
            (nodes, worth, goals), self._root = self._root, None
        else:
            nodes, worth, goals = self._bounds.test(nodes, self._repeated(len(nodes)))
        self.tested = len(nodes)
        kept = self._above(nodes, bar)
        is_leaf = (nodes.allowed.sum(axis=0) == 1).all(axis=0)[kept]
        leaves, inner = kept[is_leaf], kept[~is_leaf]
        if len(inner):
            self._push(_split(nodes[inner], worth[..., inner], influence))
        return goals[:, leaves], goals[:, inner[:4]]

    def _above(self, nodes: Nodes, bar: float) -> Ints:
        """The nodes whose bound passes `bar`, highest first. The others' bounds are remembered."""
        bounds = self.objective.at_most(nodes.values)
        self._dropped = max(self._dropped, bounds[bounds <= bar].max(initial=-np.inf))
        return np.argsort(-bounds, kind="stable")[: np.count_nonzero(bounds > bar)]

    def _push(self, nodes: Nodes) -> None:
        # Best first gives the tightest bound at any budget; depth first needs little memory.
        bounds = self.objective.at_most(nodes.values)
        for first in reversed(range(0, len(nodes), self.batch)):
            index = np.arange(first, min(first + self.batch, len(nodes)))
            entry = -float(bounds[index].max()), -next(self._order), nodes[index]
            if len(self._heap) < self._room:
                heapq.heappush(self._heap, entry)
            else:
                self._stack.append(entry)

    def _pop(self, count: int, bar: float) -> Nodes | None:
        parts: list[Nodes] = []
        while count > 0 and not self.closed:
            _, _, nodes = self._stack.pop() if self._stack else heapq.heappop(self._heap)
            kept = self._above(nodes, bar)
            if len(kept) > count:
                self._push(nodes[kept[count:]])
            if len(kept):
                parts.append(nodes[kept[:count]])
            count -= len(kept)
        return Nodes.join(parts) if parts else None


def _split(nodes: Nodes, worth: Floats, influence: Floats) -> Nodes:
    """Two children of each node. `worth` [G, S, B] is what each goal is worth to the worker."""
    allowed, cases = nodes.allowed, np.arange(len(nodes))
    top, bottom = np.where(allowed, worth, -np.inf).max(0), np.where(allowed, worth, np.inf).min(0)
    spread = top - bottom
    spread += 1e-6 * spread.max() + 1e-200
    state = np.where(allowed.sum(axis=0) > 1, spread * influence[:, None], -1.0).argmax(axis=0)
    column = allowed[:, state, cases]
    upper = column & (worth[:, state, cases] > (top + bottom)[state, cases] / 2)
    halves = column & (2 * column.cumsum(axis=0) <= column.sum(axis=0))
    upper = np.where(upper.any(axis=0), upper, halves)
    children = nodes[np.repeat(cases, 2)]
    children.allowed[:, state, 2 * cases] = upper
    children.allowed[:, state, 2 * cases + 1] = column & ~upper
    return children
