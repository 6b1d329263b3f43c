"""Find an equilibrium of any game, and look for a better or a worse one."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Literal, TypeAlias

import numpy as np

from hrl_games.analysis.checks.commitments.reply import Reply
from hrl_games.analysis.checks.commitments.search import work_budget
from hrl_games.analysis.checks.tolerance import DEFAULT_TOLERANCE
from hrl_games.analysis.solvers.commitment import search_from_start
from hrl_games.analysis.solvers.judge import Equilibrium, Judge
from hrl_games.analysis.solvers.pivoting.restarts import (
    MAX_STATES,
    first_belief_work,
    mixed_candidates,
)
from hrl_games.analysis.solvers.pivoting.slacks import Turns
from hrl_games.analysis.solvers.pure import MAX_SIZE, enumeration_size, listed_candidates
from hrl_games.analysis.solvers.responses import pure_candidates
from hrl_games.analysis.values.best_response import with_tables
from hrl_games.analysis.values.epoch import one_hot
from hrl_games.analysis.values.model import Model
from hrl_games.analysis.values.play import Play
from hrl_games.analysis.values.precision import UNDERFLOW
from hrl_games.core.arrays import real_number, whole_number
from hrl_games.core.errors import InputError
from hrl_games.core.options import one_of
from hrl_games.game.game import PLAYERS, FeudalGame
from hrl_games.game.pair import Pair

Prefer: TypeAlias = Literal["best", "worst"]
Progress: TypeAlias = Callable[[int, int], object]

DEFAULT_BUDGET = 4 * 10**10
_CHOOSING = 1 / 150
"""The share of the budget in which `solve` goes on looking, though it has an equilibrium."""
_MANY_POLICIES = 12
"""A manager with fewer than 10 to this power policies gets less of that work."""
_RESPONSES_BEFORE, _RESPONSES_AFTER = 1 / 20, 2
"""The work of best responses for each unit of pivoting, before and after an equilibrium is found.

Pivoting is surer to find one, and best responses find more varied ones.
"""
_WORK_PER_REPORT = 10**8


class SolveError(InputError):
    """No equilibrium was found within the budget. `pair` came closest, and `gap` is its gap."""

    def __init__(self, message: str, gap: float = 0.0, pair: Pair | None = None) -> None:
        super().__init__(message)
        self.gap, self.pair = gap, pair


def solve(
    game: FeudalGame,
    *,
    tolerance: float = DEFAULT_TOLERANCE,
    budget: int = DEFAULT_BUDGET,
    seed: int = 0,
    prefer: Prefer = "best",
    progress: Progress | None = None,
) -> Pair:
    """A pair that meets Definition 1: of those found, the best for the manager, or the worst.

    It has tables and policies, and has passed the `bellman` check at `tolerance`. `budget` counts
    work, and 1e9 takes 1 to 3 seconds; `SolveError` says that it ended first. A long search calls
    `progress` several times a second, with the work so far and the budget.
    """
    return Solver(game, tolerance, budget, seed, progress).find(prefer).pair


class Solver:
    """Searches `game` as `solve` does. `choosing` is the budget's share for looking further."""

    def __init__(
        self,
        game: FeudalGame,
        tolerance: float = DEFAULT_TOLERANCE,
        budget: int = DEFAULT_BUDGET,
        seed: int = 0,
        progress: Progress | None = None,
        choosing: float = _CHOOSING,
    ) -> None:
        if progress is not None and not callable(progress):
            raise InputError(f"progress must be a function of two numbers, got {progress!r}")
        self.game, self.progress, self.choosing = game, progress, choosing
        self.tolerance = real_number("tolerance", tolerance, 0)
        self.budget, self.seed = work_budget(budget), whole_number("seed", seed, 0)

    def find(self, prefer: Prefer) -> Equilibrium:
        sign = 1.0 if one_of("prefer", prefer, ("best", "worst")) == "best" else -1.0
        return _Search(self, Judge(self.tolerance, sign)).run()

    def extremes(self, known: Iterable[Pair] = ()) -> tuple[Equilibrium, Equilibrium]:
        """The best equilibrium found, and the worst among those found and those `known`."""
        best, judge = self.find("best"), Judge(self.tolerance, -1.0)
        search = _Search(self, judge)
        for pair in (best.pair, *known):
            judge.consider(Play(search.model, *(search.model.policy(pair, p) for p in PLAYERS)))
        return best, search.run()


class _Search:
    """Shares the work between best responses and pivoting, and shows the `judge` what they find."""

    def __init__(self, solver: Solver, judge: Judge) -> None:
        self.solver, self.judge, self.model = solver, judge, Model(solver.game)
        model, self._reported = self.model, 0
        variety = min(model.log_commitments / _MANY_POLICIES, 1) ** 2
        # A budget that is small limits a hopeless search, and need not spoil an easy one.
        usual = min(DEFAULT_BUDGET * solver.choosing, solver.budget / 3)
        self._choosing = int(max(solver.budget * solver.choosing, usual) * variety)
        first, self._pure_bound, self._bound = self._opening()
        # However large the game, a few starts are worth their work.
        self._choosing = max(
            self._choosing, min(int(10 * variety * first.work), solver.budget // 30)
        )

        pure_rng, mixed_rng = np.random.default_rng(solver.seed).spawn(2)
        self._responses = pure_candidates(
            first, judge.sign < 0, judge.tolerance, solver.budget, pure_rng
        )
        self._credit = math.inf
        """The work that best responses may do before it is pivoting's turn."""
        if model.live.sum() <= MAX_STATES:
            turns = Turns(model)
            self._pivoting = mixed_candidates(turns, mixed_rng)
            self._credit = max(self._choosing // 8, first_belief_work(turns) // 2)

    def run(self) -> Equilibrium:
        judge, meter, budget = self.judge, self.model.meter, self.solver.budget
        while meter.work < self._choosing and judge.bar < self._bound:
            self._take_turn()
        self._try_every_policy()
        while meter.work < budget and not (judge.found or judge.undecided):
            self._take_turn()
        while not (judge.found or judge.undecided or judge.closest):
            self._show(next(self._responses))
        if judge.found is None:
            raise self._failure()
        return judge.found

    def _opening(self) -> tuple[Reply, float, float]:
        """The first start, and bounds on the scores of pure equilibria and of all."""
        model = self.model
        if self.judge.sign > 0:  # no equilibrium earns more than committing to its goals would
            search = search_from_start(model, self._choosing // 8)
            flat = float(model.start @ model.flat.values)
            return search.best, search.upper, min(search.mixed_upper, flat)
        losing = replace(model.problem("manager", model.any_goal), reward=-model.manager_pay)
        most_lost = float(model.start @ losing.solve(model.live))
        return Reply(model, one_hot(model.as_allowed(0), model.game.n_goals)), most_lost, most_lost

    def _take_turn(self) -> None:
        before, responds = self.model.meter.work, self._credit >= 0
        self._show(next(self._responses if responds else self._pivoting))
        work = self.model.meter.work - before
        share = _RESPONSES_AFTER if self.judge.found else _RESPONSES_BEFORE
        self._credit += -work if responds else share * work

    def _try_every_policy(self) -> None:
        """If the game is small, and a pure equilibrium might still score more."""
        judge, model, budget = self.judge, self.model, self.solver.budget
        if judge.bar >= self._pure_bound or enumeration_size(model) > min(MAX_SIZE, budget / 100):
            return
        for play in listed_candidates(model, judge):
            self._show(play)
            if judge.bar >= self._pure_bound or model.meter.work > budget:
                break

    def _show(self, play: Play | None) -> None:
        if play is not None:
            self.judge.consider(play)
        work, solver = self.model.meter.work, self.solver
        if solver.progress and work >= self._reported + _WORK_PER_REPORT:
            self._reported = work
            solver.progress(min(work, solver.budget), solver.budget)

    def _failure(self) -> SolveError:
        judge = self.judge
        if judge.undecided is not None:
            message = f"no equilibrium can be established: {UNDERFLOW}. Try a larger discount."
            return SolveError(message, 0.0, with_tables(judge.undecided))
        message = (
            f"found no equilibrium within a budget of {self.solver.budget:,}. The closest pair "
            f"leaves a player a gain of {judge.gap:.3g}. Try a larger budget or another seed."
        )
        if self.model.live.sum() > MAX_STATES:
            message += f" Mixed equilibria are sought only up to {MAX_STATES:,} states."
        assert judge.closest is not None
        return SolveError(message, judge.gap, with_tables(judge.closest))
