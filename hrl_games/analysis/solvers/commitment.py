"""Commitments: pure stationary manager policies, each met by a best-responding worker."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from hrl_games.analysis.checks.commitments.bounds import Bounds
from hrl_games.analysis.checks.commitments.objective import Objective
from hrl_games.analysis.checks.commitments.reply import Reply
from hrl_games.analysis.checks.commitments.search import Search, work_budget
from hrl_games.analysis.checks.results import plain
from hrl_games.analysis.checks.start import from_start
from hrl_games.analysis.checks.tolerance import DEFAULT_TOLERANCE
from hrl_games.analysis.values.epoch import one_hot
from hrl_games.analysis.values.model import Model
from hrl_games.core.options import one_of
from hrl_games.game.game import FeudalGame
from hrl_games.game.pair import Pair

DEFAULT_BUDGET = 10**10
TIES = ("favourable", "adverse")


@dataclass(frozen=True)
class Commitment:
    """The best commitment found, and bounds on the best that there is."""

    value: float
    """What it earns from the start when the worker breaks ties as `ties` says."""
    adverse_value: float
    """What it earns when the worker breaks ties against the manager."""
    lower: float
    upper: float
    """With `lower`, bounds the best pure commitment's value from the start."""
    mixed_upper: float
    """A bound that covers mixed manager policies too."""
    closed: bool
    """Whether the bounds have met, so that no pure commitment is better."""
    rests_on_ties: bool
    """Whether `adverse_value` is really below `value`."""
    underflows: bool
    """Whether float64 cannot tell some of the worker's reply. `value` then assumes the worst."""
    work: int
    ties: str
    """How the worker is taken to break ties: "favourable" to the manager, or "adverse"."""
    goals: tuple[int, ...] = field(repr=False)
    """The goal in each state."""
    pair: Pair = field(repr=False, compare=False)
    """The commitment and the worker's reply, as policies."""

    def to_dict(self) -> dict[str, Any]:
        """The result in plain JSON types, without the pair."""
        return dict(plain(self))

    def __str__(self) -> str:
        if self.closed and self.upper - self.value <= DEFAULT_TOLERANCE * abs(self.value):
            text = f"The best pure commitment earns {self.value:.6g} from the start."
        else:
            text = (
                f"The best pure commitment found earns {self.value:.6g} from the start, and none "
                f"earns more than {self.upper:.6g}."
            )
        if self.ties == "adverse":
            text += " The worker is taken to break its ties against the manager."
        if self.rests_on_ties:
            text += (
                " That rests on the worker's ties: if it breaks them against the manager, the same "
                f"commitment earns {self.adverse_value:.6g}."
            )
        if self.underflows:
            text += (
                " Some of the worker's values underflow, and float64 cannot tell its best action "
                "there. The value assumes the one that is worst for the manager."
            )
        return text


def best_commitment(
    game: FeudalGame, *, ties: str = "favourable", budget: int = DEFAULT_BUDGET
) -> Commitment:
    """The pure manager policy that earns most from the start against a best-responding worker.

    The worker breaks its ties for the manager, or against it with `ties="adverse"`.
    `budget` limits the search. It counts work, so results repeat; 1e9 takes 1 to 3 seconds.
    """
    against = one_of("ties", ties, TIES) == "adverse"
    search = search_from_start(Model(game), work_budget(budget), against)
    best, model, objective = search.best, search.model, search.objective
    value = float(model.start @ objective.values(best))
    adverse = min(float(model.start @ best.adverse_values), value)
    earned = from_start(model, "manager", objective.valuation(best))
    negligible = float(earned._replace(values=np.array([value])).negligible[0])
    return Commitment(
        value=value,
        adverse_value=adverse,
        lower=search.lower,
        upper=search.upper,
        mixed_upper=max(search.mixed_upper, search.upper),
        # An exhausted search can leave a gap where the worker's ties rest on round-off.
        closed=search.closed and search.upper - search.lower <= negligible,
        rests_on_ties=value - adverse > negligible,
        underflows=best.underflows,
        work=search.spent,
        ties=ties,
        goals=best.goals,
        pair=objective.play(best).pair(),
    )


def search_from_start(model: Model, budget: int, adverse: bool = False) -> Search:
    """A finished search for the best commitment from the start."""
    first = Reply(model, one_hot(model.as_allowed(0), model.game.n_goals))
    search = Search(Objective(model, adverse=adverse), budget, first, partial(Bounds, model))
    search.run()
    return search
