"""Judge Assumptions 3, 4, 5 and 7 from a player's settings, as if its run went on for ever."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from hrl_games.game.game import Player
from hrl_games.learners.exploration import Boltzmann
from hrl_games.learners.protocol import Seat
from hrl_games.learners.q_learning import QLearning
from hrl_games.learners.schedules import Count, Schedule, as_schedule

Status: TypeAlias = Literal["met", "broken", "not established"]
Judgement: TypeAlias = tuple[Status, str]

UNREAD: Judgement = ("not established", "the audit reads only QLearning's settings")
_NO_CHOICE: Judgement = ("met", "the player has only one choice")


@dataclass(frozen=True)
class Finding:
    """How one assumption or lemma stands for one player, or for both if `player` is `None`."""

    assumption: str
    """The paper's number, such as "4c" or "lemma 2", or "rule" for Eq. 8 itself."""
    player: Player | None
    status: Status
    reason: str


@dataclass(frozen=True)
class Schedules:
    """A `QLearning` in its seat, with the defaults filled in."""

    step_size: Schedule
    count: Count
    level: Schedule
    """The temperature or epsilon."""
    boltzmann: bool
    n_choices: int
    """The most that any observation allows."""

    @classmethod
    def of(cls, learner: QLearning, seat: Seat) -> "Schedules":
        exploration = learner.exploration_in(seat)
        level = (
            exploration.temperature if isinstance(exploration, Boltzmann) else exploration.epsilon
        )
        return cls(
            step_size=learner.step_schedule(seat),
            count=learner.count,
            level=as_schedule("exploration", level),
            boltzmann=isinstance(exploration, Boltzmann),
            n_choices=int(seat.allowed.sum(axis=1).max()) if seat.masked else seat.n_actions,
        )

    @property
    def smooth(self) -> bool:
        """Whether the policy is a softmax. At temperature 0 it is greedy instead."""
        return self.boltzmann and self.level.start > 0

    @property
    def level_name(self) -> str:
        return "the temperature" if self.boltzmann else "epsilon"


def lipschitz(schedules: Schedules) -> Judgement:
    """Assumption 3."""
    if schedules.n_choices == 1:
        return _NO_CHOICE
    if schedules.smooth:
        growth = ", with a constant that grows as it cools" if schedules.level.power else ""
        return "met", f"a Boltzmann policy is Lipschitz{growth}"
    if schedules.level.start == 1 and schedules.level.power == 0:
        return "met", "the policy is uniform, whatever the table"
    return "broken", "a greedy choice jumps where two values cross"


def not_summable(schedules: Schedules) -> Judgement:
    """Assumption 4a."""
    start, _, power = schedules.step_size
    if start == 0:
        return "broken", "the step size is 0"
    if power > 1:
        return "broken", f"the step size's power, {power:g}, is above 1"
    return "met", f"the step size's power, {power:g}, is at most 1"


def square_summable(schedules: Schedules) -> Judgement:
    """Assumption 4b."""
    start, _, power = schedules.step_size
    if start == 0:
        return "met", "the step size is 0"
    if power > 0.5:
        return "met", f"the step size's power, {power:g}, is above 1/2"
    return "broken", f"the step size's power, {power:g}, is not above 1/2"


def two_timescales(manager: Schedules, worker: Schedules) -> Judgement:
    """Assumption 4c.

    Episodes have a bounded length, so counts of episodes and of updates grow in proportion. A count
    of visits may lag behind them, which keeps a step size large: harmless only for the worker.
    """
    slow, fast = manager.step_size, worker.step_size
    if fast.start == 0:
        return "broken", "the worker's step size is 0"
    if slow.start == 0:
        return "met", "the manager's step size is 0"
    powers = f"the manager's power, {slow.power:g}, is {{}} the worker's, {fast.power:g}"
    if slow.power <= fast.power:
        return "broken", powers.format("not above")
    if manager.count == "visit":
        return "not established", (
            "the manager counts visits, so in its rarely visited entries it can be the faster "
            'learner; count="episode" gives one shared clock'
        )
    return "met", powers.format("above")


def greedy_in_the_limit(schedules: Schedules) -> Judgement:
    """Assumption 5, which takes for granted that no two values tie."""
    if schedules.n_choices == 1:
        return _NO_CHOICE
    if schedules.level.start > 0 and schedules.level.power == 0:
        return "broken", f"{schedules.level_name} stays at {schedules.level.start:g}"
    return "met", f"{schedules.level_name} tends to 0 (ties aside, as in the paper)"


def compact_convergence(schedules: Schedules) -> Judgement:
    """Assumption 7. A uniform limit of continuous policies is continuous, and greedy is not."""
    if schedules.n_choices == 1:
        return _NO_CHOICE
    if schedules.smooth:
        return "broken", (
            "scaling the table makes a softmax greedy, but not uniformly near a tie; harmless, "
            "since step sizes of at most 1 already bound the table"
        )
    return "met", "scaling the table leaves the policy as it is"
