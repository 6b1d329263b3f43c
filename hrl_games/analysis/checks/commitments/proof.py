"""A bound on every commitment, pure or mixed, that can close on a small game."""

from collections.abc import Iterator

import numpy as np

from hrl_games.analysis.checks.commitments.leads import Leads, n_places
from hrl_games.analysis.checks.commitments.polish import Region
from hrl_games.analysis.checks.commitments.program import CommitmentProgram
from hrl_games.analysis.checks.commitments.reply import Reply
from hrl_games.analysis.checks.commitments.scip import Scip
from hrl_games.analysis.values.model import Model
from hrl_games.core.arrays import Floats

MOST_ENTRIES, MOST_STEPS = 400, 140
"""The limits on S x G x T x A, and on (S x G + S + 1) x A."""
HIGHEST_DISCOUNT = 0.999
"""Past it, the values dwarf the differences between choices, which SCIP could then not tell."""

_ROW_WORK, _NODE_WORK, _ITERATION_WORK = 30_000, 600, 30
"""For each row: to pose it, at each of SCIP's nodes, and at each step of the simplex method."""


def may_prove(model: Model, budget: int) -> bool:
    """Whether the game is within the limits of a `Proof`, and `budget` would pay for its start."""
    game = model.game
    entries = game.n_states * game.n_goals * game.period * game.n_actions
    return (
        model.horizon("worker").looks_ahead  # or else the first bound is exact
        and entries <= MOST_ENTRIES
        and n_places(model) * game.n_actions <= MOST_STEPS
        and max(game.manager_discount, game.worker_discount) <= HIGHEST_DISCOUNT
        and budget >= 5_000_000 + 50 * entries**3
    )


class Proof:
    """Tries to show that no commitment earns more than `cutoff` from `origins` [S].

    `near` is a good commitment. The worker breaks its ties for the manager.
    """

    def __init__(self, near: Reply, origins: Floats, cutoff: float) -> None:
        self.model, self._near, self._origins = near.model, near, origins
        self._commitments = CommitmentProgram(Leads(near.model, origins))
        self._program = self._commitments.program
        self._value = self._commitments.value(near.kind.points, near.kind.values)
        self.cutoff = max(cutoff, self._value[-1] + 2 * self._program.allowance(self._value))
        """The lowest that `upper` can get. It is above the one given if SCIP needs more room."""
        self.upper = np.inf
        """A valid bound at all times."""
        self.model.meter.work += _ROW_WORK * self._program.size

    def run(self, limit: int) -> Iterator[Reply | None]:
        """Lower `upper` until the meter reads `limit`. Gives the commitments met, and pauses."""
        meter, solver = self.model.meter, Scip(self._program, self._value, self.cutoff)
        while not solver.finished and meter.work < limit:
            nodes, iterations = solver.nodes, solver.iterations
            solution = solver.advance()
            steps = _NODE_WORK * (solver.nodes - nodes)
            steps += _ITERATION_WORK * (solver.iterations - iterations)
            meter.work += steps * self._program.size
            self.upper = solver.upper
            if solution is not None:
                yield from self._near_to(solution, limit)
            yield None

    def _near_to(self, solution: Floats, limit: int) -> Iterator[Reply]:
        """Commitments near a `solution`, whose own reply is optimal only to SCIP's tolerance."""
        model, met = self.model, self._commitments.met
        manager, choice = self._commitments.policies(solution)
        manager = np.where(met[:, 0].any(axis=0), manager, self._near.manager)
        yield (reply := Reply(model, manager))
        region = Region(model, np.where(met, choice, reply.kind.choice))
        for strict in (True, False):
            yield Reply(model, region.best(manager, self._origins, 0.01, strict, limit))
