"""The worker's reply to a manager's policy, and what that reply earns the manager."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from hrl_games.analysis.checks.tolerance import Ties, worker_ties
from hrl_games.analysis.values.epoch import CALL_WORK, BestOf, one_hot
from hrl_games.analysis.values.model import Model
from hrl_games.analysis.values.play import Play
from hrl_games.analysis.values.problem import Problem
from hrl_games.analysis.values.valuation import Valuation, ceiling
from hrl_games.core.arrays import Bools, Floats
from hrl_games.game.backup import Indices


class Reply:
    """The worker's optimal actions against `manager` [G, S], at every reachable decision point.

    `guess` [S] is a start for the worker's values. `known` is its best response and its ties, if
    they have been solved.
    """

    def __init__(
        self,
        model: Model,
        manager: Floats,
        guess: Floats | None = None,
        known: tuple[Valuation, Ties] | None = None,
    ) -> None:
        self.model, self.manager = model, manager
        if known is None:
            best = Valuation.solve(model.problem("worker", manager), model.live, guess)
            known = best, worker_ties(model, best)
        best, (self.optimal, self.plausible, self._unknown) = known
        self.worker_values = best.values
        self.underflows = bool(self._unknown.any())
        """Whether float64 cannot tell the worker's best action at some reachable point."""
        self.work = best.work + 6 * self.optimal.size + CALL_WORK
        """About what it takes to find such a reply."""

    @property
    def goals(self) -> tuple[int, ...]:
        """The manager's likeliest goal in each state."""
        return tuple(self.manager.argmax(axis=0).tolist())

    @property
    def mixed(self) -> bool:
        return bool((np.count_nonzero(self.manager, axis=0) > 1)[self.model.live].any())

    @cached_property
    def kind(self) -> Valuation:
        """The manager's values when ties are broken in its favour."""
        return Valuation.solve(self.favourable(self.manager), self.model.live)

    @cached_property
    def unkind(self) -> Valuation:
        """Minus the manager's values when ties, and doubts, are settled against it."""
        return Valuation.solve(self.adverse(self.manager), self.model.live)

    @cached_property
    def values(self) -> Floats:
        """[S] What the manager earns. It gets no favour from a reply that float64 cannot tell."""
        if not self.underflows:
            return self.kind.values
        return np.where(self._trusted, self.kind.values, self.adverse_values)

    @cached_property
    def value(self) -> float:
        return float(self.model.start @ self.values)

    @property
    def adverse_values(self) -> Floats:
        return self.kind.values if self._is_strict else 0.0 - self.unkind.values

    @property
    def floor(self) -> Floats:
        """[S] A lower bound on `values`."""
        if not self.underflows:
            return self.kind.floor
        return np.where(self._trusted, self.kind.floor, self.adverse_floor)

    @property
    def adverse_floor(self) -> Floats:
        return self.kind.floor if self._is_strict else 0.0 - self.unkind.ceiling

    @property
    def ceiling(self) -> Floats:
        """[S] An upper bound on the manager's values, even if every doubtful action is optimal."""
        if self.plausible is self.optimal:
            return self.kind.ceiling
        return self.ceiling_of(self.manager)

    def ceiling_of(self, manager: Floats | BestOf) -> Floats:
        """[S] The same bound for another `manager`, as if the worker gave it the same reply."""
        return ceiling(restricted(self.model, manager, self.plausible), self.model.live)

    @property
    def adverse_ceiling(self) -> Floats:
        """[S] An upper bound on `adverse_values`, even if no doubtful action is optimal."""
        if self._is_strict:
            return self.kind.ceiling
        if self.plausible is self.optimal and not self.underflows:
            return 0.0 - self.unkind.floor
        return self.adverse_ceiling_of(self.manager, self.unkind.choice)

    def adverse_ceiling_of(self, manager: Floats | BestOf, choice: Indices) -> Floats:
        """[S] The same bound for another `manager`, as if the worker gave it the same reply.

        The worker can do at least the harm of `choice` [G, T, S], wherever that is surely optimal.
        """
        chosen = one_hot(choice, self.model.game.n_actions) > 0
        sure = (chosen & self.optimal).any(axis=2) & ~self._unknown
        actions = np.where(sure[:, :, None], chosen, self.plausible)
        return ceiling(restricted(self.model, manager, actions), self.model.live)

    def adverse(self, manager: Floats) -> Problem:
        """The problem of harming `manager` [G, S] most, with the actions that may be optimal."""
        return restricted(self.model, manager, self.plausible, sign=-1.0)

    def favourable(self, manager: Floats | BestOf) -> Problem:
        """The manager's problem when it also chooses among the worker's optimal actions."""
        return restricted(self.model, manager, self.optimal)

    def play(self) -> Play:
        """The manager's policy, with the pure optimal reply that suits it best."""
        trusted = not self.underflows or self._trusted.any()
        return self.completed((self.kind if trusted else self.unkind).choice)

    def completed(self, choice: Indices) -> Play:
        """The manager's policy with `choice` [G, T, S], made optimal at unreachable points too."""
        model = self.model
        if not model.reachable.all():
            problem = model.problem("worker", self.manager)
            problem.goal_values(problem.solve(~model.live, self.worker_values))
            choice = np.where(model.reachable, choice, problem.choice)
        return Play(model, self.manager, one_hot(choice, model.game.n_actions))

    @cached_property
    def _is_strict(self) -> bool:
        """Whether the worker has no tie and no doubt."""
        return bool(np.count_nonzero(self.plausible) == self._unknown.size)

    @cached_property
    def _trusted(self) -> Bools:
        """[S] The states that `kind` visits from the start, if it meets no underflow there."""
        worker = one_hot(self.kind.choice, self.model.game.n_actions)
        path = self.model.reached(self.manager, worker)
        return np.asarray(path[:, 0].any(axis=0) & ~(path & self._unknown).any())


def restricted(
    model: Model, manager: Floats | BestOf, actions: Bools, sign: float = 1.0
) -> Problem:
    """Maximise `sign` times the manager's value, using only `actions` [G, T, A, S]."""
    model.meter.work += actions.size
    return replace(
        model.problem("manager", manager), reward=sign * model.manager_pay, candidates=actions
    )
