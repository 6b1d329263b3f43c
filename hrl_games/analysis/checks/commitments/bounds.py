"""Bounds on what the manager can earn with a set of policies.

A node allows some goals in each state. The manager can do no better there than if it chose both
among those goals and among the actions that may be a best response. That covers mixed policies too.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hrl_games.analysis.checks.commitments.differences import Differences, Known
from hrl_games.analysis.checks.commitments.intervals import Intervals
from hrl_games.analysis.checks.commitments.reply import restricted
from hrl_games.analysis.values.epoch import BestOf
from hrl_games.analysis.values.model import Model
from hrl_games.analysis.values.valuation import ceiling
from hrl_games.core.arrays import Bools, Floats, Ints

DIFFERENCES_STATES = 40
"""The most states for which the tighter, dense test of the worker's actions pays."""

_BATCH_NUMBERS = 2**17


@dataclass(frozen=True)
class Nodes:
    """B nodes. Each array has them on its last axis."""

    allowed: Bools
    """[G, S, B]"""
    values: Floats
    """[S, B] A bound on the manager's values: the parent's, until the node is tested."""
    known: tuple[Floats, ...]
    """The arrays of a `Known`, or none."""

    def __len__(self) -> int:
        return int(self.values.shape[-1])

    def __getitem__(self, index: Ints) -> "Nodes":
        allowed, values, *known = (array.take(index, axis=-1) for array in self.arrays)
        return Nodes(allowed, values, tuple(known))

    @property
    def arrays(self) -> tuple[Any, ...]:
        return self.allowed, self.values, *self.known

    @classmethod
    def join(cls, parts: Iterable["Nodes"]) -> "Nodes":
        columns = zip(*(part.arrays for part in parts), strict=True)
        allowed, values, *known = (np.concatenate(column, axis=-1) for column in columns)
        return cls(allowed, values, tuple(known))


class Tested(NamedTuple):
    nodes: Nodes
    """With their own bounds."""
    worth: Floats
    """[G, S, B] Roughly what each goal is worth to the worker."""
    goals: Ints
    """[S, B] The goals that reach each bound."""


class Bounds:
    """Tests the nodes of one game. Creating it tests the `root`, which allows every policy."""

    def __init__(self, model: Model) -> None:
        game, flat, before = model.game, model.flat.ceiling, model.meter.work
        first = model.allowed & (model.allowed.cumsum(axis=0) == 1)
        allowed = np.where(model.live, model.allowed, first)
        intervals = Intervals(model, allowed)
        self.actions = intervals.actions
        """[G, T, A, S] The actions that may be a best response to some policy."""
        size = 2 * model.sweep_size
        self._differences = None
        small = game.n_states <= DIFFERENCES_STATES and Differences.size(model) <= _BATCH_NUMBERS
        if small and model.horizon("worker").looks_ahead:  # or else the intervals are exact
            self._differences, size = Differences(model, intervals), Differences.size(model)
        self.batch = max(1, min(_BATCH_NUMBERS // size, 256))
        """The most nodes that are worth testing at once."""
        known = self._differences.root if self._differences else ()
        self.root = self.test(Nodes(allowed[..., None], flat[:, None], known), model, intervals)
        # Each search that uses the root pays for it, so none depends on which came first.
        self.work, model.meter.work = model.meter.work - before, before

    def test(self, nodes: Nodes, model: Model, intervals: Intervals | None = None) -> Tested:
        """Bound `nodes`, given a `model` with a copy of the game for each."""
        shape = nodes.allowed.shape
        allowed = nodes.allowed.reshape(shape[0], -1)
        known: tuple[Floats, ...] = ()
        if self._differences:
            found, worth = self._differences.narrow(nodes.allowed, Known(*nodes.known))
            known, actions = found, self._differences.actions(found)
            actions = actions.reshape(*actions.shape[:3], -1)
        else:
            intervals = intervals or Intervals(model, allowed)
            actions, worth = intervals.actions, intervals.worth.reshape(shape)
        problem = restricted(model, BestOf(allowed), np.ascontiguousarray(actions))
        values = ceiling(problem, model.live, nodes.values.ravel())
        goals = BestOf(allowed).goals(problem.goal_values(values))
        return Tested(
            Nodes(nodes.allowed, values.reshape(shape[1:]), known),
            worth,
            goals.reshape(shape[1:]),
        )
