"""The re-check of every pair that a search for equilibria proposes."""

import math
from dataclasses import dataclass, field

from hrl_games.analysis.checks.bellman import TableCheck
from hrl_games.analysis.checks.sides import ManagerSide, Side, WorkerSide
from hrl_games.analysis.checks.tolerance import target
from hrl_games.analysis.values.best_response import with_tables
from hrl_games.analysis.values.play import Play
from hrl_games.game.pair import Pair


@dataclass(frozen=True, eq=False)
class Equilibrium:
    """A pair that has passed `bellman` and `nash.everywhere`, and the manager's value."""

    value: float
    pair: Pair = field(repr=False)


class Judge:
    """Keeps the equilibrium with the highest *score*: `sign` times the manager's value.

    Until there is one, it keeps the pair that comes closest.
    """

    def __init__(self, tolerance: float, sign: float) -> None:
        self.tolerance, self.sign = tolerance, sign
        self.found: Equilibrium | None = None
        self.bar = -math.inf
        """A score up to this is no better than `found`'s, within the tolerance."""
        self.closest: Play | None = None
        self.gap = math.inf
        """The most that a player gains anywhere against `closest`."""
        self.undecided: Play | None = None
        """A pair in which no fault shows, but whose values underflow."""

    def consider(self, play: Play) -> None:
        sides = manager, _ = ManagerSide(play, self.tolerance), WorkerSide(play, self.tolerance)
        if self.found and self.sign * manager.value <= self.bar:
            return
        if not any(side.everywhere.failing.any() for side in sides):
            pair = with_tables(play)
            if all(_table_holds(side, pair) for side in sides):
                if all(side.everywhere.passes for side in sides):
                    self._keep(manager, pair)
                else:
                    self.undecided = play
                return
        if not self.found:
            gap = max(float(side.everywhere.gains.max()) for side in sides)
            if gap < self.gap:
                self.gap, self.closest = gap, play

    def _keep(self, manager: Side, pair: Pair) -> None:
        earned = manager.earned_from_start
        score = earned._replace(values=self.sign * earned.values)
        self.found = Equilibrium(manager.value, pair)
        self.bar = float(target(score, self.tolerance)[0])


def _table_holds(side: Side, pair: Pair) -> bool:
    table = pair.q(side.game, side.player)
    return table is not None and TableCheck(side, table).witness is None
