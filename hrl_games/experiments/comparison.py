"""Designs side by side: the best and the worst equilibrium found, and the best commitment."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from tabulate import tabulate

from hrl_games.analysis.checks.check import Checker
from hrl_games.analysis.checks.commitments.reply import Reply
from hrl_games.analysis.checks.commitments.search import work_budget
from hrl_games.analysis.solvers.commitment import Commitment, best_commitment
from hrl_games.analysis.solvers.equilibrium import SolveError, solve
from hrl_games.analysis.solvers.responses import pure_candidates
from hrl_games.analysis.values.best_response import with_tables
from hrl_games.analysis.values.epoch import one_hot
from hrl_games.analysis.values.model import Model
from hrl_games.analysis.values.play import Play
from hrl_games.core.arrays import Ints, instance, whole_number
from hrl_games.core.errors import InputError
from hrl_games.experiments.games import design_games
from hrl_games.game.defaults import DESIGNS, default_game
from hrl_games.game.game import FeudalGame
from hrl_games.game.pair import Pair
from hrl_games.storage.settings.model import Settings
from hrl_games.worlds.world import World

DEFAULT_BUDGET = 2 * 10**9
_CONSTANT_STARTS, _ROUNDS = 6, 100


@dataclass(frozen=True, eq=False)
class Equilibrium:
    """A pair that has passed `bellman` and `nash.everywhere`, and the manager's value."""

    value: float
    pair: Pair = field(repr=False)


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
        return tabulate(rows, header, "github", disable_numparse=True)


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
    checker = Checker(game)
    best = worst = None
    for pair in candidate_pairs(game, budget, seed):
        examination = checker.examine(pair)
        value = examination.value.manager
        if best and worst and worst.value <= value <= best.value:
            continue
        if examination.holds("bellman") and examination.holds("nash.everywhere"):
            found = Equilibrium(value, pair)
            best = best if best and best.value >= value else found
            worst = worst if worst and worst.value <= value else found
    return Appraisal(game, checker.flat_optimum, best, worst, best_commitment(game, budget=budget))


def candidate_pairs(game: FeudalGame, budget: int, seed: int) -> Iterator[Pair]:
    """`solve`'s pair, and where best responses end with the worker's ties broken either way."""
    with suppress(SolveError):
        yield solve(game, budget=budget, seed=seed)
    model = Model(game)
    starts = [model.as_allowed(goal) for goal in range(min(game.n_goals, _CONSTANT_STARTS))]
    first = Reply(model, one_hot(starts[0], game.n_goals))
    yield from map(with_tables, pure_candidates(first, model.meter.work + budget // 2, seed))
    limit = model.meter.work + budget // 2
    for goals in starts:
        yield with_tables(_against_the_manager(model, goals, limit))
        if model.meter.work > limit:
            break


def _against_the_manager(model: Model, goals: Ints, limit: int) -> Play:
    """Improve `goals` [S] for as long as that pays against a worker who breaks ties adversely."""
    goals, states = goals.copy(), np.arange(len(goals))
    for _ in range(_ROUNDS):
        reply = Reply(model, one_hot(goals, model.game.n_goals))
        values = np.where(model.allowed, -reply.unkind.goal_values, -np.inf)
        present = values[goals, states]
        tempted = model.live & (values.max(axis=0) > present + 1e-9 * np.abs(present))
        if not tempted.any() or model.meter.work > limit:
            break
        goals[tempted] = values.argmax(axis=0)[tempted]
    return reply.completed(reply.unkind.choice)


def _cells(appraisal: Appraisal) -> list[str]:
    def number(value: float | None) -> str:
        if value is None:
            return "none found"
        return f"{0 if abs(value) <= 1e-9 * abs(appraisal.flat_optimum) else value:.4g}"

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
