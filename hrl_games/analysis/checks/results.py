"""The parts of a report. Values, gains and residuals are in reward units; gaps have no unit."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias

from hrl_games.game.game import Player
from hrl_games.game.pair import Pair

Verdict: TypeAlias = Literal["proved", "refuted", "undecided"]
Scope: TypeAlias = Literal["start", "everywhere"]


@dataclass(frozen=True)
class Values:
    """Each player's expected discounted reward from the start."""

    manager: float
    worker: float


@dataclass(frozen=True)
class Place:
    """A decision point. The manager's have no goal and no clock."""

    state: int
    goal: int | None
    clock: int | None
    tile: tuple[int, int] | None
    heading: str | None
    text: str


@dataclass(frozen=True)
class _WithPair:
    _build: Callable[[], Pair] = field(repr=False, compare=False, kw_only=True)

    @cached_property
    def pair(self) -> Pair:
        """The policies that prove the gain. They are built on first use, as they may be large."""
        return self._build()


@dataclass(frozen=True)
class Deviation(_WithPair):
    """A way for one player to gain: a full best response, and one place where it differs.

    Its `pair` is the checked policies, with that player's replaced by the best response.
    """

    player: Player
    where: Place
    instead: int
    """The goal or action to take there."""
    instead_text: str
    gain: float
    """What the full best response gains: from the start for `nash.start`, else from `where`."""


@dataclass(frozen=True)
class BetterCommitment(_WithPair):
    """A commitment that earns the manager more. Its `pair` holds it and the worker's reply."""

    where: Place | None
    """The state from which it earns more, or `None` for the start distribution."""
    value: float
    """What it earns from there when the worker breaks ties in the manager's favour."""
    adverse_value: float
    """What it earns from there when the worker breaks ties against the manager."""
    gain: float
    mixed: bool
    """Whether it mixes goals. Its `pair` has the probabilities."""
    goals: tuple[int, ...] = field(repr=False)
    """The likeliest goal in each state."""


@dataclass(frozen=True)
class BadEntry:
    """Of the entries of a table that do not meet Definition 1, the one that is farthest off."""

    player: Player
    fault: Literal["residual", "not greedy", "not optimal"]
    where: Place
    choice: int
    """The entry's goal or action."""
    choice_text: str
    found: float
    expected: float
    """By `fault`: the entry after one backup, the largest in its row, or its exact value."""


@dataclass(frozen=True)
class Bellman:
    """Definition 1: each table is a fixed point of its operator under the other's policy."""

    holds: bool
    decided: bool
    """False where values underflow, so that float64 can tell neither way."""
    manager_residual: float
    worker_residual: float
    manager_threshold: float
    worker_threshold: float
    greedy: bool
    """Whether the policies are greedy in the tables."""
    only_float32: bool
    """Whether the check fails only because a table has the precision of float32."""
    witness: BadEntry | None


@dataclass(frozen=True)
class Nash:
    """Whether neither player gains by a full best response."""

    holds: bool
    decided: bool
    """False where values underflow, so that float64 can tell neither way."""
    relative_gap: float
    """The larger of the two gaps that follow."""
    manager_gap: float
    """The gain as a share of the best response's value. Over many points, the largest share."""
    worker_gap: float
    manager_gain: float
    worker_gain: float
    nash_conv: float
    """The sum of the two gains."""
    manager_threshold: float
    worker_threshold: float
    witness: Deviation | None


@dataclass(frozen=True)
class Stackelberg:
    """Whether the worker is optimal and no commitment earns the manager more."""

    verdict: Verdict
    """Against every stationary commitment, pure or mixed."""
    pure_verdict: Verdict
    """Against pure commitments alone."""
    reason: str
    rests_on_ties: bool
    """Whether the proved value or the witness's gain needs ties to be broken for the manager."""
    witness: Deviation | BetterCommitment | None


@dataclass(frozen=True)
class StackelbergFromStart(Stackelberg):
    lower: float
    """With `upper`, bounds the best pure commitment's value from the start."""
    upper: float
    mixed_lower: float
    """With `mixed_upper`, bounds the same for all commitments, pure or mixed."""
    mixed_upper: float
    adverse_value: float
    """What the pair's manager earns if the worker replies optimally and breaks ties against it."""


@dataclass(frozen=True)
class NashScopes:
    start: Nash
    everywhere: Nash


@dataclass(frozen=True)
class StackelbergScopes:
    start: StackelbergFromStart
    everywhere: Stackelberg


@dataclass(frozen=True)
class NeverUpdated:
    """The share of each player's reachable entries with no update; `None` without counts."""

    manager: float | None
    worker: float | None


def plain(result: Any) -> Any:
    """A result in JSON's types. Pairs, the only fields left out of comparisons, are left out."""
    if is_dataclass(result):
        return {f.name: plain(getattr(result, f.name)) for f in fields(result) if f.compare}
    return list(result) if isinstance(result, tuple) else result
