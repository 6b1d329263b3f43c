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


def _epsilon(start: float, scale: float, power: float = 1) -> EpsilonGreedy:
    return EpsilonGreedy(Schedule(start, scale, power))


def _q(
    step: tuple[float, float, float],
    exploration: EpsilonGreedy,
    optimism: float,
    kind: type[QLearning] = QLearning,
) -> QLearning:
    return kind(step_size=Schedule(*step), exploration=exploration, optimism=optimism)


# Each is (manager, worker). All were tuned on seeds from 1,000 up, which the study does not use.
_DEFAULT = QLearning(), QLearning()
_RETRAINING = (
    _q((0.2, 60, 0.9), _epsilon(0.1, 20), 0.6),
    _q((0.4, 1000, 0.6), _epsilon(0.08, 50_000), 1.0),
)
_FLAT = QLearning(), _q((1, 1000, 0.6), _epsilon(0.1, 100), 1.0)
_ALL_GOALS = _q((0.22, 60, 0.9), _epsilon(0.2, 30, 1.1), 0.9), AllGoalsQ()
_MANY_GOALS = (
    _q((0.6, 30, 0.9), _epsilon(0.1, 30, 1.1), 1.0),
    _q((0.8, 1000, 0.6), _epsilon(0.02, 300), 0.7, AllGoalsQ),
)


@dataclass(frozen=True)
class Condition:
    """One row of the study."""

    name: str
    rule: str | None
    """A key of `PERIODS`, or `None` for flat Q-learning."""
    players: tuple[QLearning, QLearning] = _DEFAULT
    green: Tile = FIRST_GREEN
    goals: tuple[Tile, ...] = FIRST_ROOM_CORNERS
    after: str | None = None
    """The condition whose worker's table it starts from. Counts and schedules start again."""
    keeps_manager: bool = False
    seed_step: int = 1
    """A slow condition runs only on the seeds that are multiples of this."""

    @property
    def game(self) -> FeudalGame:
        return _game(self.rule, self.green, self.goals)

    @property
    def settles(self) -> bool:
        """Whether it is a hierarchy of two plain Q-learners."""
        return self.rule is not None and all(type(each) is QLearning for each in self.players)

    def learners(self, earlier: Pair | None) -> tuple[QLearning, QLearning]:
        """The manager and the worker, given the pair that the condition `after` ended with."""
        manager, worker = self.players
        if earlier is not None:
            worker = replace(worker, initial=earlier.worker_q, optimism=None)
            if self.keeps_manager:
                manager = replace(manager, initial=earlier.manager_q, optimism=None)
        return manager, worker


def _reading(rule: str) -> tuple[Condition, ...]:
    first = Condition(f"{rule}: first task", rule)
    second = Condition(f"{rule}: second task from scratch", rule, green=MOVED_GREEN)
    retrained = replace(second, after=first.name)
    return (
        first,
        second,
        replace(retrained, name=f"{rule}: retrained, both kept", keeps_manager=True),
        replace(retrained, name=f"{rule}: retrained, worker kept", players=_RETRAINING),
    )


CONDITIONS = (
    *_reading("enter"),
    Condition(
        "retraining's settings: second task from scratch",
        "enter",
        _RETRAINING,
        MOVED_GREEN,
        seed_step=5,
    ),
    *_reading("on"),
    Condition("flat: first task", None, _FLAT),
    Condition("flat: second task", None, _FLAT, MOVED_GREEN),
    Condition("all goals: 4 goals", "enter", _ALL_GOALS),
    Condition("all goals: 64 goals", "enter", _MANY_GOALS, goals=_FIRST_ROOM, seed_step=25),
)


@cache
def _game(rule: str | None, green: Tile, goals: tuple[Tile, ...]) -> FeudalGame:
    if rule is None:
        return flat_game(_game("enter", green, goals).world)
    return four_rooms(green=green, goals=goals, rule=rule, period=PERIODS[rule])
