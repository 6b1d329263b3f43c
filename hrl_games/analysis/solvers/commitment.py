"""Commitments: stationary manager policies, each met by a best-responding worker."""

from dataclasses import dataclass, field, replace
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
from hrl_games.analysis.solvers.mixed_commitment import MixedSearch, Record
from hrl_games.analysis.values.epoch import one_hot
from hrl_games.analysis.values.model import Model
from hrl_games.core.options import one_of, true_or_false
from hrl_games.game.game import FeudalGame
from hrl_games.game.pair import Pair

DEFAULT_BUDGET = 10**10
TIES = ("favourable", "adverse")
MIXED_GAP = 1e-5
"""Bounds on mixtures count as closed within this share of the value, as SCIP needs some room."""


@dataclass(frozen=True)
class Commitment:
    """The best commitment found, and bounds on the best that there is."""

    value: float
    """What it earns from the start when the worker breaks ties as `ties` says."""
    adverse_value: float
    """What it earns when the worker breaks ties against the manager."""
    lower: float
    upper: float
    """With `lower`, bounds the best commitment's value from the start; see `covers_mixtures`."""
    mixed_upper: float
    """A bound that covers mixed manager policies too."""
    closed: bool
    """Whether the bounds have met, so that no commitment that they cover is better."""
    rests_on_ties: bool
    """Whether `adverse_value` is really below `value`."""
    underflows: bool
    """Whether float64 cannot tell some of the worker's reply. `value` then assumes the worst."""
    work: int
    ties: str
    """How the worker is taken to break ties: "favourable" to the manager, or "adverse"."""
    covers_mixtures: bool
    """Whether the search and its bounds cover mixed policies, or pure ones alone."""
    mixed: bool
    """Whether this commitment mixes goals. Its `pair` has the probabilities."""
    strict: "Commitment | None" = field(repr=False)
    """If a search of mixtures `rests_on_ties`: the best found for a worker with adverse ties."""
    goals: tuple[int, ...] = field(repr=False)
    """The likeliest goal in each state."""
    pair: Pair = field(repr=False, compare=False)
    """The commitment and the worker's reply, as policies."""

    def to_dict(self) -> dict[str, Any]:
        """The result in plain JSON types, without the pair."""
        return dict(plain(self))

    def __str__(self) -> str:
        which, gap = "pure commitment", DEFAULT_TOLERANCE
        if self.covers_mixtures:
            which, gap = "commitment", MIXED_GAP
        if self.closed and self.upper - self.value <= gap * abs(self.value):
            text = f"The best {which} earns {self.value:.6g} from the start."
        else:
            text = (
                f"The best {which} found earns {self.value:.6g} from the start, and none "
                f"earns more than {self.upper:.6g}."
            )
        if self.covers_mixtures:
            text += " It mixes its goals." if self.mixed else " It is pure."
        if self.ties == "adverse":
            text += " The worker is taken to break its ties against the manager."
        if self.rests_on_ties:
            text += (
                " That rests on the worker's ties: if it breaks them against the manager, the same "
                f"commitment earns {self.adverse_value:.6g}."
            )
        if self.strict is not None:
            text += f" The best found that needs no such favour earns {self.strict.value:.6g}."
        if self.underflows:
            text += (
                " Some of the worker's values underflow, and float64 cannot tell its best action "
                "there. The value assumes the one that is worst for the manager."
            )
        return text


def best_commitment(
    game: FeudalGame, *, mixed: bool = False, ties: str = "favourable", budget: int = DEFAULT_BUDGET
) -> Commitment:
    """The manager's policy that earns most from the start against a best-responding worker.

    It is the best pure policy, or with `mixed=True` the best of all. The worker breaks its ties for
    the manager, or against it with `ties="adverse"`. `budget` limits the search. It counts work, so
    results repeat; 1e9 takes 1 to 3 seconds.
    """
    against = one_of("ties", ties, TIES) == "adverse"
    model, budget = Model(game), work_budget(budget)
    true_or_false("mixed", mixed)
    if mixed:
        return _best_mixture(model, budget, against)
    search = search_from_start(model, budget, against)
    found = _described(search.objective, search.best, search.upper, search.spent, False)
    return replace(
        found,
        mixed_upper=max(search.mixed_upper, search.upper),
        # An exhausted search can leave a gap where the worker's ties rest on round-off.
        closed=search.closed and found.closed,
    )


def _best_mixture(model: Model, budget: int, adverse: bool) -> Commitment:
    search = MixedSearch(model, budget, adverse, partial(search_from_start, model))
    kind, safe, work = search.kind, search.safe, model.meter.work
    strict = partial(_described, safe.objective, safe.best, search.upper, work, True)
    if adverse:
        return strict()
    # On the edge of a reply, a step inside costs next to nothing and needs no favour.
    best = safe.best if safe.near(kind.lower, DEFAULT_TOLERANCE / 4) else kind.best
    found = _described(kind.objective, best, search.upper, work, True)
    return replace(found, strict=strict()) if found.rests_on_ties else found


def _described(
    objective: Objective, best: Reply, upper: float, work: int, covers_mixtures: bool
) -> Commitment:
    model, lower = objective.model, Record(objective, best).lower
    value = float(model.start @ objective.values(best))
    adverse = min(float(model.start @ best.adverse_values), value)
    earned = from_start(model, "manager", objective.valuation(best))
    negligible = float(earned._replace(values=np.array([value])).negligible[0])
    upper = float(max(upper, lower))
    return Commitment(
        value=value,
        adverse_value=adverse,
        lower=lower,
        upper=upper,
        mixed_upper=upper,
        closed=upper - lower <= max(negligible, covers_mixtures * MIXED_GAP * abs(value)),
        rests_on_ties=value - adverse > negligible,
        underflows=best.underflows,
        work=work,
        ties=TIES[objective.adverse],
        covers_mixtures=covers_mixtures,
        mixed=best.mixed,
        strict=None,
        goals=best.goals,
        pair=objective.play(best).pair(),
    )


def search_from_start(model: Model, budget: int, adverse: bool = False) -> Search:
    """A finished search for the best commitment from the start."""
    first = Reply(model, one_hot(model.as_allowed(0), model.game.n_goals))
    search = Search(Objective(model, adverse=adverse), budget, first, partial(Bounds, model))
    search.run()
    return search
