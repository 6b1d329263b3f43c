"""Designs side by side: the best and the worst equilibrium found, and the best commitment."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from hrl_games.analysis.checks.check import Checker
from hrl_games.analysis.checks.commitments.search import work_budget
from hrl_games.analysis.solvers.commitment import Commitment, best_commitment
from hrl_games.analysis.solvers.equilibrium import SolveError, Solver
from hrl_games.analysis.solvers.judge import Equilibrium
from hrl_games.core.arrays import instance, whole_number
from hrl_games.core.errors import InputError
from hrl_games.experiments.games import design_games
from hrl_games.experiments.markdown import markdown_table
from hrl_games.game.defaults import DESIGNS, default_game
from hrl_games.game.game import FeudalGame
from hrl_games.storage.settings.model import Settings
from hrl_games.worlds.world import World

DEFAULT_BUDGET = 2 * 10**9
_ROUND_OFF = 1e-9
"""A value within this share of the flat optimum from 0 prints as 0."""


@dataclass(frozen=True, eq=False)
class Appraisal:
    """What one game is worth to its manager from the start. `None` says that none was found."""

    game: FeudalGame
    flat_optimum: float
    best: Equilibrium | None
    worst: Equilibrium | None
    commitment: Commitment

    @property
    def hierarchy_cost(self) -> float | None:
        """How far the best equilibrium found is below the flat optimum."""
        return max(self.flat_optimum - self.best.value, 0.0) if self.best else None

    def to_dict(self) -> dict[str, Any]:
        commitment = self.commitment.to_dict()
        del commitment["goals"]
        return {
            "n_goals": self.game.n_goals,
            "period": self.game.period,
            "manager_discount": self.game.manager_discount,
            "flat_optimum": self.flat_optimum,
            "best_equilibrium": self.best and self.best.value,
            "worst_equilibrium": self.worst and self.worst.value,
            "commitment": commitment,
            "hierarchy_cost": self.hierarchy_cost,
        }


class Comparison(dict[str, Appraisal]):
    """Each design's `Appraisal`. It prints as a table."""

    def to_dict(self) -> dict[str, Any]:
        """What `hrl-games designs --json` prints."""
        return {name: appraisal.to_dict() for name, appraisal in self.items()}

    def __str__(self) -> str:
        header = ["design", "goals", "period", "flat optimum", "best equilibrium"]
        header += ["worst equilibrium", "best commitment", "cost of the hierarchy"]
        rows = [[name, *_cells(appraisal)] for name, appraisal in self.items()]
        return markdown_table(header, rows)


def compare_designs(
    games: World | Mapping[str, FeudalGame] | None = None,
    *,
    budget: int = DEFAULT_BUDGET,
    seed: int = 0,
) -> Comparison:
    """Appraise each design's default game on a world, or your own `games` by name.

    By default the world is Four Rooms with its target in the far room. `budget` limits the work of
    each search. The equilibria are only those found: there may be better ones and worse ones.
    """
    budget, seed = work_budget(budget), whole_number("seed", seed, 0)
    if games is None:
        games = design_games(Settings())
    elif isinstance(games, World):
        designs = [each for each in DESIGNS if games.layout or each != "relative"]
        games = {design: default_game(games, design=design) for design in designs}
    elif not isinstance(games, Mapping):
        raise InputError(f"give a World, or a dict of games by name; got {type(games).__name__}")
    checked = {name: instance(f"games[{name!r}]", games[name], FeudalGame) for name in games}
    return Comparison({name: _appraise(game, budget, seed) for name, game in checked.items()})


def _appraise(game: FeudalGame, budget: int, seed: int) -> Appraisal:
    best = worst = None
    with suppress(SolveError):
        best, worst = thorough_solver(game, budget, seed).extremes()
    commitment = best_commitment(game, budget=budget)
    return Appraisal(game, Checker(game).flat_optimum, best, worst, commitment)


def thorough_solver(game: FeudalGame, budget: int, seed: int) -> Solver:
    """A solver that may spend half of its budget on choosing among equilibria."""
    return Solver(game, budget=budget, seed=seed, choosing=1 / 2)


def _cells(appraisal: Appraisal) -> list[str]:
    def number(value: float | None) -> str:
        if value is None:
            return "none found"
        return f"{0 if abs(value) <= _ROUND_OFF * abs(appraisal.flat_optimum) else value:.4g}"

    game, commitment = appraisal.game, appraisal.commitment
    bounds = [commitment.value] if commitment.closed else [commitment.lower, commitment.upper]
    return [
        str(game.n_goals),
        str(game.period),
        number(appraisal.flat_optimum),
        *(number(each.value if each else None) for each in (appraisal.best, appraisal.worst)),
        " to ".join(map(number, bounds)),
        number(appraisal.hierarchy_cost),
    ]
