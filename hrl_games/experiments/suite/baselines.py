"""What a game is worth with no hierarchy, with a constant or random manager, and at its best."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hrl_games.analysis.checks.check import Checker
from hrl_games.analysis.checks.commitments.reply import Reply
from hrl_games.analysis.checks.commitments.search import work_budget
from hrl_games.analysis.solvers.equilibrium import SolveError
from hrl_games.analysis.solvers.judge import Equilibrium
from hrl_games.core.arrays import Floats
from hrl_games.experiments.comparison import DEFAULT_BUDGET, thorough_solver
from hrl_games.experiments.markdown import markdown_table
from hrl_games.game.game import FeudalGame
from hrl_games.game.suite.games import full_names, suite_game


@dataclass(frozen=True, eq=False)
class Baselines:
    """The manager's values from the start.

    A constant and a random manager each face a best-responding worker, whose ties favour them.
    """

    game: FeudalGame = field(repr=False)
    flat_optimum: float
    constant_manager: float
    """One that always gives the best single goal, or a random one where that is not allowed."""
    random_manager: float
    best_equilibrium: Equilibrium | None
    """`None` if none was found."""

    def to_dict(self) -> dict[str, Any]:
        return {
            "n_states": self.game.n_states,
            "n_goals": self.game.n_goals,
            "flat_optimum": self.flat_optimum,
            "constant_manager": self.constant_manager,
            "random_manager": self.random_manager,
            "best_equilibrium": self.best_equilibrium and self.best_equilibrium.value,
        }


class BaselineTable(dict[str, Baselines]):
    """Each game's `Baselines`. It prints as a table."""

    def to_dict(self) -> dict[str, Any]:
        """What `hrl-games suite --json` prints."""
        return {name: baselines.to_dict() for name, baselines in self.items()}

    def __str__(self) -> str:
        header = ["game", "states", "goals", "flat optimum", "constant manager", "random manager"]
        rows = [[name, *map(_cell, row.values())] for name, row in self.to_dict().items()]
        return markdown_table([*header, "best equilibrium"], rows)


def suite_baselines(
    games: str | Iterable[str] | None = None, *, budget: int = DEFAULT_BUDGET
) -> BaselineTable:
    """The baselines of these `games` of the suite, by default all, computed from their models.

    `budget` limits the work of each search for an equilibrium.
    """
    budget, names = work_budget(budget), full_names(games)
    return BaselineTable({name: baselines_of(suite_game(name), budget) for name in names})


def baselines_of(game: FeudalGame, budget: int) -> Baselines:
    checker, allowed = Checker(game), game.allowed.T

    def earned(manager: Floats) -> float:
        return Reply(checker.model, manager).value

    uniform, always = allowed / allowed.sum(axis=0), np.eye(game.n_goals)[:, :, None]
    constants = (np.where(allowed[goal], always[goal], uniform) for goal in range(game.n_goals))
    return Baselines(
        game,
        flat_optimum=checker.flat_optimum,
        constant_manager=max(map(earned, constants)),
        random_manager=earned(uniform),
        best_equilibrium=_best_equilibrium(game, budget),
    )


def _best_equilibrium(game: FeudalGame, budget: int) -> Equilibrium | None:
    with suppress(SolveError):
        return thorough_solver(game, budget, seed=0).find("best")
    return None


def _cell(number: float | None) -> str:
    if number is None:
        return "none found"
    return f"{number:,}" if isinstance(number, int) else f"{number:.4g}"
