"""What the study trains: the games, the learners, and what a retraining keeps."""

from dataclasses import dataclass, replace
from functools import cache

from hrl_games.game.game import FeudalGame
from hrl_games.game.pair import Pair
from hrl_games.game.presets import FIRST_ROOM_CORNERS, flat_game, four_rooms
from hrl_games.learners.all_goals import AllGoalsQ
from hrl_games.learners.exploration import EpsilonGreedy
from hrl_games.learners.q_learning import QLearning
from hrl_games.learners.schedules import Schedule
from hrl_games.worlds.layout import Tile

FIRST_GREEN, MOVED_GREEN = (8, 8), (1, 8)
PERIODS = {"enter": 5, "on": 3}
"""The two readings of "has reached the goal", each with its period."""

_FIRST_ROOM = tuple((x, y) for y in range(1, 9) for x in range(1, 9))
_FLAT = QLearning(step_size=Schedule(1, 1000, 0.6), exploration=EpsilonGreedy(0), optimism=1)
_DEFAULT = QLearning()


@dataclass(frozen=True)
class Condition:
    """One row of the study."""

    name: str
    rule: str | None
    """A key of `PERIODS`, or `None` for flat Q-learning."""
    green: Tile = FIRST_GREEN
    goals: tuple[Tile, ...] = FIRST_ROOM_CORNERS
    manager: QLearning = _DEFAULT
    worker: QLearning = _DEFAULT
    after: str | None = None
    """The condition whose worker's table it starts from. Counts and schedules start again."""
    keeps_manager: bool = False

    @property
    def game(self) -> FeudalGame:
        return _game(self.rule, self.green, self.goals)

    def learners(self, earlier: Pair | None) -> tuple[QLearning, QLearning]:
        """The manager and the worker, given the pair that the condition `after` ended with."""
        manager, worker = self.manager, self.worker
        if earlier is not None:
            worker = replace(worker, initial=earlier.worker_q, optimism=None)
            if self.keeps_manager:
                manager = replace(manager, initial=earlier.manager_q, optimism=None)
        return manager, worker


def _reading(rule: str) -> tuple[Condition, ...]:
    first = f"{rule}: first task"
    return (
        Condition(first, rule),
        Condition(f"{rule}: second task from scratch", rule, MOVED_GREEN),
        Condition(f"{rule}: retrained, worker kept", rule, MOVED_GREEN, after=first),
        Condition(
            f"{rule}: retrained, both kept", rule, MOVED_GREEN, after=first, keeps_manager=True
        ),
    )


CONDITIONS = (
    *_reading("enter"),
    *_reading("on"),
    Condition("flat: first task", None, worker=_FLAT),
    Condition("flat: second task", None, MOVED_GREEN, worker=_FLAT),
    Condition("all goals: 4 goals", "enter", worker=AllGoalsQ()),
    Condition("all goals: 64 goals", "enter", goals=_FIRST_ROOM, worker=AllGoalsQ()),
)


@cache
def _game(rule: str | None, green: Tile, goals: tuple[Tile, ...]) -> FeudalGame:
    if rule is None:
        return flat_game(_game("enter", green, goals).world)
    return four_rooms(green=green, goals=goals, rule=rule, period=PERIODS[rule])
