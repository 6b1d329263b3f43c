"""Check a pair for equilibrium: in full with `check`, or piece by piece with a `Checker`."""

import copy
from functools import cached_property

import numpy as np

from hrl_games.analysis.checks.bellman import TableCheck, bellman_result
from hrl_games.analysis.checks.commitments.search import work_budget
from hrl_games.analysis.checks.report import Report, split_check
from hrl_games.analysis.checks.results import (
    Bellman,
    Nash,
    NashScopes,
    NeverUpdated,
    Scope,
    StackelbergScopes,
    Values,
)
from hrl_games.analysis.checks.sides import ManagerSide, Side, WorkerSide
from hrl_games.analysis.checks.stackelberg import StackelbergCheck
from hrl_games.analysis.checks.start import from_start
from hrl_games.analysis.checks.tolerance import DEFAULT_TOLERANCE
from hrl_games.analysis.values.model import Model, state_first
from hrl_games.analysis.values.play import Play
from hrl_games.analysis.values.precision import TINY
from hrl_games.analysis.values.returns import policy_return
from hrl_games.core.arrays import Bools, Floats, real_number
from hrl_games.game.game import FeudalGame, Player, check_player
from hrl_games.game.pair import Pair

DEFAULT_BUDGET = 200_000_000


def check(
    game: FeudalGame,
    pair: Pair,
    *,
    tolerance: float = DEFAULT_TOLERANCE,
    budget: int = DEFAULT_BUDGET,
) -> Report:
    """Every verdict on `pair`, each computed from the model.

    `tolerance` is the largest `relative_gap` that passes: 0.01 asks for a 1% equilibrium. `budget`
    limits the search for a better commitment in each Stackelberg scope; it counts work, and 1e9
    takes 1 to 3 seconds.
    """
    return Checker(game, tolerance=tolerance, budget=budget).examine(pair).report()


class Checker:
    """Checks many pairs of one game, and does only once what depends on the game alone."""

    def __init__(
        self,
        game: FeudalGame,
        *,
        tolerance: float = DEFAULT_TOLERANCE,
        budget: int = DEFAULT_BUDGET,
    ) -> None:
        self.game = game
        self.model = Model(game)
        self.tolerance = real_number("tolerance", tolerance, 0)
        self.budget = work_budget(budget)

    @property
    def flat_optimum(self) -> float:
        """What the manager could earn from the start if it chose every action itself."""
        return float(self.model.start @ self.model.flat.values)

    def reachable(self, player: Player) -> Bools:
        """[S] or [S, G, T] A player's reachable decision points, as a read-only view."""
        if check_player(player) == "manager":
            return np.broadcast_to(self.model.live, self.game.n_states)
        return np.broadcast_to(
            np.moveaxis(self.model.reachable, -1, 0), self.game.shape(player)[:-1]
        )

    def with_tolerance(self, tolerance: float) -> "Checker":
        """A checker that shares this one's work."""
        other = copy.copy(self)
        other.tolerance = real_number("tolerance", tolerance, 0)
        return other

    def examine(self, pair: Pair) -> "Examination":
        return Examination(self, pair)


class Examination:
    """One pair's results, each computed on first use. Leave the pair's arrays alone meanwhile."""

    def __init__(self, checker: Checker, pair: Pair) -> None:
        self.checker, self.pair = checker, pair
        model = checker.model
        self._play = Play(model, model.policy(pair, "manager"), model.policy(pair, "worker"))
        self._manager = ManagerSide(self._play, checker.tolerance)
        self._worker = WorkerSide(self._play, checker.tolerance)
        self._stackelberg = StackelbergCheck(self._manager, self._worker, checker.budget)

    def holds(self, name: str) -> bool:
        """Whether the check `name`, one of `CHECKS`, holds or is proved; by the least work."""
        kind, scope = split_check(name)
        if kind == "bellman":
            return self.bellman is not None and self.bellman.holds
        if kind == "stackelberg":
            return self._stackelberg.proved(scope)
        if not self._worker.gains(scope).passes:
            return False
        return (scope == "start" and self._is_near_flat()) or self._manager.gains(scope).passes

    @cached_property
    def value(self) -> Values:
        return Values(self._manager.value, self._worker.value)

    @cached_property
    def bellman(self) -> Bellman | None:
        """`None` unless the pair has both tables."""
        manager, worker = (self.pair.q(self.checker.game, side.player) for side in self._sides)
        if manager is None or worker is None:
            return None
        return bellman_result(TableCheck(self._manager, manager), TableCheck(self._worker, worker))

    @cached_property
    def nash_start(self) -> Nash:
        return self._nash("start")

    @cached_property
    def nash_everywhere(self) -> Nash:
        return self._nash("everywhere")

    @property
    def nash(self) -> NashScopes:
        return NashScopes(self.nash_start, self.nash_everywhere)

    @cached_property
    def stackelberg(self) -> StackelbergScopes:
        return self._stackelberg.scopes()

    @cached_property
    def never_updated(self) -> NeverUpdated:
        def share(player: Player) -> float | None:
            if (visits := self.pair.visits(self.checker.game, player)) is None:
                return None
            counted = self.checker.reachable(player)[..., None]
            if player == "manager":
                counted = counted & self.checker.game.allowed
            return float((visits == 0).mean(where=counted))

        return NeverUpdated(share("manager"), share("worker"))

    def gain(self, player: Player, scope: Scope = "start") -> float:
        """What a player gains by a best response, without the work of building a witness."""
        return float(self._side(player).gains(_scope(scope)).gains.max())

    def relative_gap(self, scope: Scope = "start") -> float:
        """The scope's `relative_gap`, without the work of building a witness."""
        return max(float(side.gains(_scope(scope)).relative.max()) for side in self._sides)

    def gains(self, player: Player) -> Floats:
        """[S] or [S, G, T] A best response's gain from each decision point; 0 if unreachable."""
        return state_first(self._side(player).everywhere.gains)

    def relative_gaps(self, player: Player) -> Floats:
        """The same gains, each as a share of the best response's value at that point."""
        return state_first(self._side(player).everywhere.relative)

    def on_path(self, player: Player) -> Bools:
        """[S] or [S, G, T] The decision points that the pair reaches with positive probability."""
        return np.moveaxis(self._side(player).path, -1, 0).copy()

    def greedy_return(self, max_steps: int) -> float:
        """The world's expected total reward in `max_steps` steps, with no exploration."""
        return policy_return(self.checker.model, self._play.manager, self._play.worker, max_steps)

    def report(self) -> Report:
        flat, model = self.checker.flat_optimum, self.checker.model
        lost = from_start(model, "manager", model.flat).lost | self._manager.earned_from_start.lost
        return Report(
            value=self.value,
            bellman=self.bellman,
            nash=self.nash,
            stackelberg=self.stackelberg,
            flat_optimum=flat,
            hierarchy_cost=max(flat - self.value.manager, 0.0),
            underflows=bool(lost[0]),
            never_updated=self.never_updated,
            tolerance=self.checker.tolerance,
            budget=self.checker.budget,
        )

    @property
    def _sides(self) -> tuple[Side, Side]:
        return self._manager, self._worker

    def _side(self, player: Player) -> Side:
        return self._manager if check_player(player) == "manager" else self._worker

    def _is_near_flat(self) -> bool:
        """Whether the flat optimum, which no policy beats, shows that the manager cannot gain."""
        model, value = self.checker.model, self._manager.value
        room = min(self.checker.tolerance, 1) * abs(value) / 4
        return abs(value) > TINY and float(model.start @ model.flat.ceiling) - value < room

    def _nash(self, scope: Scope) -> Nash:
        manager, worker = (side.gains(scope) for side in self._sides)
        witness = None
        if side := next((s for s in self._sides[::-1] if s.gains(scope).failing.any()), None):
            witness = side.start_deviation() if scope == "start" else side.deviation(side.reachable)
        holds = manager.passes and worker.passes
        gaps = float(manager.relative.max()), float(worker.relative.max())
        gains = float(manager.gains.max()), float(worker.gains.max())
        return Nash(
            holds=holds,
            decided=holds or witness is not None,
            relative_gap=max(gaps),
            manager_gap=gaps[0],
            worker_gap=gaps[1],
            manager_gain=gains[0],
            worker_gain=gains[1],
            nash_conv=sum(gains),
            manager_threshold=manager.threshold,
            worker_threshold=worker.threshold,
            witness=witness,
        )


def _scope(name: str) -> Scope:
    return split_check(f"nash.{name}")[1]
