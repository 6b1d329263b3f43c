"""Audit a training configuration against Assumptions 1 to 7 of the paper, and its lemmas."""

import textwrap
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from hrl_games.analysis.theory import findings
from hrl_games.analysis.theory.coverage import Coverage
from hrl_games.analysis.theory.findings import UNREAD, Finding, Judgement, Schedules, Status
from hrl_games.analysis.theory.lemmas import judge_lemmas
from hrl_games.core.arrays import Bools, require_shape
from hrl_games.core.errors import InputError
from hrl_games.game.game import PLAYERS, FeudalGame, Player, check_player
from hrl_games.learners.choice import default_learner
from hrl_games.learners.flat import FlatQ
from hrl_games.learners.protocol import Agent, Learner, Seat
from hrl_games.learners.q_learning import QLearning
from hrl_games.learners.schedules import StepSizes
from hrl_games.learners.seating import seat_learner

TITLES = {
    "rule": "The update rule (Eq. 8)",
    "1": "Assumption 1, bounded rewards",
    "2": "Assumption 2, finite sets",
    "3": "Assumption 3, Lipschitz policies",
    "4a": "Assumption 4a, step sizes not summable",
    "4b": "Assumption 4b, step sizes square-summable",
    "4c": "Assumption 4c, a slower manager",
    "5": "Assumption 5, greedy in the limit",
    "6": "Assumption 6, infinite exploration",
    "7": "Assumption 7, compact convergence",
}
LEMMAS = {
    "lemma 2": "Lemma 2, one stable point for the manager",
    "lemma 3": "Lemma 3, the limit is Stackelberg",
}
_WORST_FIRST: tuple[Status, ...] = ("broken", "not established", "met")


@dataclass(frozen=True)
class StepSums:
    """The sums of step sizes that one player's reachable entries have had.

    An entry with a sum of s keeps at most `exp(-s)` of its initial value.
    """

    least: float
    median: float
    most: float
    share_below_one: float


@dataclass(frozen=True)
class Audit:
    """How a configuration stands with Theorem 1. `str(audit)` gives it in words."""

    findings: tuple[Finding, ...]
    lemmas: tuple[Finding, ...]
    """Whether Lemmas 2 and 3 are known to hold. That depends on the game alone."""
    step_sums: dict[Player, StepSums | None] | None
    """`None` without agents, and for a player whose agent keeps no step sizes."""

    def status(self, assumption: str | int, player: Player | None = None) -> Status:
        """The worst finding on an assumption, such as 3, 4, "4c" or "rule", or on "lemma 2"."""
        players = (None, *PLAYERS) if player is None else (None, check_player(player))
        found = [
            finding.status
            for finding in self.findings + self.lemmas
            if str(assumption) in (finding.assumption, finding.assumption.rstrip("abc"))
            and finding.player in players
        ]
        if not found:
            raise InputError(
                f"the assumptions are {', '.join(TITLES | LEMMAS)}; got {assumption!r}"
            )
        return min(found, key=_WORST_FIRST.index)

    def to_dict(self) -> dict[str, Any]:
        """The audit in plain JSON types."""
        plain = asdict(self)
        return {
            "status": {assumption: self.status(assumption) for assumption in TITLES},
            "findings": list(plain["findings"]),
            "lemmas": list(plain["lemmas"]),
            "step_sums": plain["step_sums"],
        }

    def __str__(self) -> str:
        return "\n".join(
            textwrap.fill(line, 100, subsequent_indent=" " * 4) for line in self._lines()
        )

    def _lines(self) -> Iterator[str]:
        for assumption, title in (TITLES | LEMMAS).items():
            yield f"{title}: {self.status(assumption)}"
            found = [each for each in self.findings + self.lemmas if each.assumption == assumption]
            if len({(finding.status, finding.reason) for finding in found}) == 1:
                yield f"  {'both: ' if found[0].player else ''}{found[0].reason}"
            else:
                yield from (f"  {each.player}, {each.status}: {each.reason}" for each in found)
        if self.step_sums is not None:
            yield "Sums of step sizes reached, over reachable entries:"
            for player, sums in self.step_sums.items():
                if sums is None:
                    yield f"  {player}: its agent keeps none"
                else:
                    yield (
                        f"  {player}: least {sums.least:,.2f}, median {sums.median:,.2f}, most "
                        f"{sums.most:,.2f}; {sums.share_below_one:.1%} of entries are below 1"
                    )
        yield "The assumptions alone do not ensure an equilibrium: check the learned pair."


def audit(
    game: FeudalGame,
    *,
    manager: Learner | None = None,
    worker: Learner | None = None,
    max_steps: int = 300,
    exploring_starts: bool = False,
    agents: Mapping[Player, Agent] | None = None,
) -> Audit:
    """Judge the run that `train` would make with these arguments, if it went on for ever.

    Given that run's `agents`, the audit also shows the sums of step sizes that it reached.
    """
    coverage = Coverage(game, max_steps, exploring_starts)
    found = [
        Finding("1", None, "met", "a game holds only finite rewards"),
        Finding("2", None, "met", "a game has finitely many states, goals and actions"),
    ]
    settings: dict[Player, Schedules | None] = {}
    for player, given in zip(PLAYERS, (manager, worker), strict=True):
        learner = default_learner(game, player) if given is None else given
        rule, settings[player] = _read(learner, Seat(game, player))
        found.append(Finding("rule", player, *rule))
        own = settings[player]
        for assumption, judge in _JUDGES.items():
            found.append(Finding(assumption, player, *(judge(own) if own else UNREAD)))
    slow, fast = settings.values()
    timescales = findings.two_timescales(slow, fast) if slow and fast else UNREAD
    found.append(Finding("4c", None, *timescales))
    found += [Finding("6", player, *coverage.judge(player, slow, fast)) for player in PLAYERS]
    found.sort(key=lambda finding: list(TITLES).index(finding.assumption))

    if agents is None:
        return Audit(tuple(found), judge_lemmas(game), None)
    if not isinstance(agents, Mapping) or set(agents) != set(PLAYERS):
        raise InputError("agents must map 'manager' and 'worker' to agents, as run.agents does")
    sums = {
        player: _step_sums(agents[player], Seat(game, player), coverage.reachable(player))
        for player in PLAYERS
    }
    return Audit(tuple(found), judge_lemmas(game), sums)


_JUDGES: dict[str, Callable[[Schedules], Judgement]] = {
    "3": findings.lipschitz,
    "4a": findings.not_summable,
    "4b": findings.square_summable,
    "5": findings.greedy_in_the_limit,
    "7": findings.compact_convergence,
}


def _read(learner: Learner, seat: Seat) -> tuple[Judgement, Schedules | None]:
    """Whether `learner` follows Eq. 8, and its settings if so."""
    if learner is QLearning:  # type: ignore[comparison-overlap]
        learner = QLearning()
    # A subclass shares the options, but may act and learn in any way.
    if type(learner) in (QLearning, FlatQ) and isinstance(learner, QLearning):
        if learner.features is not None:
            return ("broken", "with features, observations share their entries"), None
        return ("met", "Q-learning"), Schedules.of(learner, seat)
    kind = learner if isinstance(learner, type) else type(learner)
    if not hasattr(learner, "bind"):
        seat_learner(learner, seat)  # raises the error that `train` would
    if kind.__module__.startswith("hrl_games."):
        return ("broken", f"{kind.__name__} is not the paper's rule"), None
    return ("not established", f"the audit cannot tell what {kind.__name__} does"), None


def _step_sums(agent: Agent, seat: Seat, reachable: Bools) -> StepSums | None:
    step_sizes = getattr(agent, "step_sizes", None)
    if not isinstance(step_sizes, StepSizes):
        return None
    totals = step_sizes.totals()
    require_shape(f"the {seat.player}'s table", totals.shape, seat.shape, "that of this game")
    sums = totals.reshape(reachable.shape)[reachable]
    return StepSums(*map(float, (sums.min(), np.median(sums), sums.max(), (sums < 1).mean())))
