"""When settling ends, and what it then reports."""

import math
from dataclasses import dataclass

from hrl_games.analysis.checks.check import Checker, Examination
from hrl_games.analysis.checks.sentences import percent
from hrl_games.analysis.checks.tolerance import DEFAULT_TOLERANCE
from hrl_games.core.arrays import real_number, whole_number
from hrl_games.core.errors import InputError
from hrl_games.game.pair import Pair
from hrl_games.training.settling.turns import Turns

NOISY_GAP = 0.01
"""The relative gap that settling aims at in a world of chance."""
STRICT_STEPS = 4 * 10**8
"""For at most this many steps it must hold everywhere. After that, the start will do."""
_EARLIEST_FORECAST = 1 / 8
"""Before this share of those steps, a large gap often comes from policies that still change."""
_NEAR_OPTIMUM = 0.02
"""A manager that lacks at most this share of the flat optimum has little to wait for."""


@dataclass(frozen=True)
class Settling:
    """What settling aims at. What is left as `None` is chosen to suit the game."""

    gap: float | None = None
    """The stopping check's tolerance. By default the checks' own; under chance, at least 1%."""
    budget: int | None = None
    """The steps after which to give up."""

    def __post_init__(self) -> None:
        if self.gap is not None:
            real_number("the gap of settling", self.gap, 0)
        if self.budget is not None:
            whole_number("the budget of settling", self.budget, 0)


def as_settling(settle: bool | Settling) -> Settling | None:
    """What a user's `settle` argument asks for."""
    if not isinstance(settle, bool | Settling):
        raise InputError(f"settle must be True, False or a Settling, got {settle!r}")
    return Settling() if settle is True else settle or None


@dataclass(frozen=True)
class Settled:
    """How settling ended."""

    reached: bool
    check: str
    """What holds, or was aimed at: "bellman"; under chance "nash.everywhere" or "nash.start"."""
    tolerance: float
    relative_gap: float
    """That of the run's pair, from the start."""
    relative_gap_everywhere: float
    steps: int
    """How many of the world's steps it took, all from exploring starts."""
    budget: int
    rounds: int
    kept: bool
    """False if the budget ended, and the pair of the episodes was nearer or earned more."""
    value_before: float
    """The manager's, from the start, after the episodes."""
    value: float
    """The same for the run's pair."""

    def __str__(self) -> str:
        spent, aim = f"{self.steps:,} steps from exploring starts", "Definition 1"
        if self.check != "bellman":
            scope = "from the start" if self.check == "nash.start" else "everywhere"
            aim = f"a relative gap of at most {100 * self.tolerance:.6g}% {scope}"
        elif self.tolerance > DEFAULT_TOLERANCE:
            aim += f" to a tolerance of {100 * self.tolerance:.6g}%"
        fall = ""
        if self.value < self.value_before - NOISY_GAP * abs(self.value_before):
            fall = (
                f" The manager now earns {self.value:.4g}. It earned {self.value_before:.4g} after "
                "the episodes, but found no equilibrium as good."
            )
        if self.reached:
            return f"Settled for {spent}, and reached {aim}.{fall}"
        pair = "The pair" if self.kept else "The run keeps the pair of its episodes, which"
        return (
            f"Settling used its whole budget, {spent}, and did not reach {aim}. It may need more, "
            f"or the game may have no pure equilibrium, in which case try the learner "
            f"fictitious-play. {pair} has a relative gap of "
            f"{percent(self.relative_gap)} from the start, and of "
            f"{percent(self.relative_gap_everywhere)} everywhere.{fall}"
        )


class Stopping:
    """Judges `turns` after each round that leaves the manager content."""

    def __init__(self, settling: Settling, turns: Turns, checker: Checker) -> None:
        self.turns, exact = turns, turns.game.world.deterministic
        self.check = "bellman" if exact else "nash.everywhere"
        usual = checker.tolerance if exact else max(checker.tolerance, NOISY_GAP)
        self.checker = checker.with_tolerance(usual if settling.gap is None else settling.gap)
        self.budget = turns.usual_budget if settling.budget is None else settling.budget
        self._found: Examination | None = None
        """That of the pair which met the aim."""

    def is_due(self) -> bool:
        turns = self.turns
        if turns.steps >= self.budget:
            return True
        if turns.at_rest and turns.content and self._met(found := self._examine()):
            self._found = found
        return self._found is not None

    def outcome(self, unsettled: Pair) -> Settled:
        """Once it `is_due`. `unsettled` is the pair that the episodes left."""
        turns, kept = self.turns, True
        found, before = self._found or self._examine(), self.checker.examine(unsettled)
        if not (turns.content and (met := self._met(found))):
            no_loss = turns.content or found.value.manager >= before.value.manager
            kept = no_loss and _gaps(found) < _gaps(before)
            found = found if kept else before
            met = self._met(found)
        gaps = _gaps(found)
        return Settled(
            met is not None,
            met or self.check,
            self.checker.tolerance,
            *gaps,
            steps=turns.steps,
            budget=self.budget,
            rounds=turns.turn // 2,
            kept=kept,
            value_before=before.value.manager,
            value=found.value.manager,
        )

    def _examine(self) -> Examination:
        return self.checker.examine(self.turns.pair())

    def _met(self, found: Examination) -> str | None:
        """The check by which settling may end, if any.

        Samples cannot tell values near 0 apart to a share of themselves. So after a while the gap
        from the start will do.
        """
        if found.holds(self.check):
            return self.check
        if self.check == "bellman" or self._is_worth_waiting(found):
            return None
        return "nash.start" if found.holds("nash.start") else None

    def _is_worth_waiting(self, found: Examination) -> bool:
        """Whether more steps may yet close the gap everywhere, or earn the manager much more."""
        share = self.turns.steps / STRICT_STEPS
        if not _EARLIEST_FORECAST <= share < 1:
            return share < 1
        # An error from sampling falls with the square root of the steps.
        may_close = found.relative_gap("everywhere") * math.sqrt(share) <= self.checker.tolerance
        most = self.checker.flat_optimum
        return may_close or found.value.manager < most - _NEAR_OPTIMUM * abs(most)


def _gaps(found: Examination) -> tuple[float, float]:
    return found.relative_gap("start"), found.relative_gap("everywhere")
