"""Find an equilibrium of any game: a pure one by best responses, or else a mixed one."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from hrl_games.analysis.checks.bellman import TableCheck
from hrl_games.analysis.checks.commitments.search import work_budget
from hrl_games.analysis.checks.sides import ManagerSide, WorkerSide
from hrl_games.analysis.checks.tolerance import DEFAULT_TOLERANCE, target
from hrl_games.analysis.solvers.commitment import search_from_start
from hrl_games.analysis.solvers.continuation import MAX_STATES, mixed_candidates
from hrl_games.analysis.solvers.pure import enumeration_size, pure_plays
from hrl_games.analysis.solvers.responses import pure_candidates
from hrl_games.analysis.values.best_response import with_tables
from hrl_games.analysis.values.model import Model
from hrl_games.analysis.values.play import Play
from hrl_games.analysis.values.precision import UNDERFLOW
from hrl_games.core.arrays import real_number, whole_number
from hrl_games.core.errors import InputError
from hrl_games.game.game import FeudalGame
from hrl_games.game.pair import Pair

DEFAULT_BUDGET = 6 * 10**9
_ENUMERATED = 10**5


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
) -> Pair:
    """A pair that meets Definition 1: of those found, the best for the manager from the start.

    It has tables and policies, and has passed the `bellman` check at `tolerance`. `budget` counts
    work, and 1e9 takes 1 to 3 seconds; `SolveError` says that it ended first.
    """
    model, budget = Model(game), work_budget(budget)
    judge = _Judge(model, real_number("tolerance", tolerance, 0))
    seed = whole_number("seed", seed, 0)
    for play in _pure(model, budget, seed):
        judge.consider(play)
        if judge.unbeatable:
            break
    if judge.best is None and judge.undecided is not None:
        message = f"no equilibrium can be established: {UNDERFLOW}. Try a larger discount."
        raise SolveError(message, 0.0, with_tables(judge.undecided))
    small = model.live.sum() <= MAX_STATES
    if judge.best is None and small:
        for play in mixed_candidates(judge.closest, budget, seed):
            if judge.consider(play):
                break
    if judge.best is None:
        raise SolveError(
            f"found no equilibrium within a budget of {budget:,}. The closest pair leaves a player "
            f"a gain of {judge.gap:.3g}. Try a larger budget or another seed."
            + ("" if small else f" Mixed equilibria are sought only up to {MAX_STATES:,} states."),
            judge.gap,
            with_tables(judge.closest),
        )
    return judge.best


def _pure(model: Model, budget: int, seed: int) -> Iterator[Play]:
    runs = None
    if model.log_commitments and enumeration_size(model) <= min(_ENUMERATED, budget / 1000):
        # Where the equilibria cannot be listed, best responses will have to find one.
        with suppress(InputError):
            yield from pure_plays(model)[:1]
            runs = 1  # every policy has been tried, but another way to break ties may earn more
    search = search_from_start(model, budget // 40)
    yield from islice(pure_candidates(search.best, model.meter.work + budget // 6, seed), runs)


class _Judge:
    """Re-checks candidates, and keeps the best that passes and the closest that does not."""

    def __init__(self, model: Model, tolerance: float) -> None:
        self.model, self.tolerance = model, tolerance
        self.best: Pair | None = None
        self.closest: Play
        self.undecided: Play | None = None
        """One in which no fault shows, but whose values underflow."""
        self.value, self.gap, self.unbeatable = -float("inf"), float("inf"), False

    def consider(self, play: Play) -> bool:
        """Whether `play` is an equilibrium, and the best so far."""
        sides = ManagerSide(play, self.tolerance), WorkerSide(play, self.tolerance)
        if self.best is not None and sides[0].value <= self.value:
            return False
        pair = with_tables(play)
        tables = (pair.q(self.model.game, side.player) for side in sides)
        checks = (
            TableCheck(side, q) for side, q in zip(sides, tables, strict=True) if q is not None
        )
        if any(check.witness for check in checks):
            if (gap := max(float(side.everywhere.gains.max()) for side in sides)) < self.gap:
                self.gap, self.closest = gap, play
            return False
        if not all(side.everywhere.passes for side in sides):
            self.undecided = play
            return False
        self.best, self.value = pair, float(target(sides[0].earned_from_start, self.tolerance)[0])
        self.unbeatable = self.value >= float(self.model.start @ self.model.flat.values)
        return True
