"""What the study trains. Each condition is the last of a sequence of tasks, as in a sweep."""

import json
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, TypeAlias

from hrl_games.experiments.games import build_game
from hrl_games.game.game import PLAYERS, FeudalGame
from hrl_games.game.presets import FIRST_ROOM_CORNERS
from hrl_games.learners.schedules import Schedule
from hrl_games.storage.settings.file import load_settings
from hrl_games.storage.settings.grid import Point, points_of
from hrl_games.storage.settings.model import Settings

Task: TypeAlias = dict[str, Any]
"""Settings, by dotted key."""
_Decay: TypeAlias = tuple[float, float, float]

FIRST_GREEN, MOVED_GREEN = (8, 8), (1, 8)
PERIODS = {"enter": 5, "on": 3}
"""The two readings of "has reached the goal", each with its period."""

_FIRST_ROOM = [(x, y) for y in range(1, 9) for x in range(1, 9)]
_MOVED = {"world.green": MOVED_GREEN}


def _task(rule: str) -> Task:
    return {
        "world.green": FIRST_GREEN,
        "game.goals": FIRST_ROOM_CORNERS,
        "game.rule": rule,
        "game.period": PERIODS[rule],
    }


def _seat(player: str, step: _Decay, epsilon: _Decay, optimism: float) -> Task:
    own = {"step_size": Schedule(*step), "epsilon": Schedule(*epsilon), "optimism": optimism}
    return {f"{player}.{key}": value for key, value in own.items()}


# All were tuned on seeds from 1,000 up, which the study does not use.
_RETRAINING = {
    **_seat("manager", (0.2, 60, 0.9), (0.1, 20, 1), 0.6),
    **_seat("worker", (0.4, 1000, 0.6), (0.08, 50_000, 1), 1.0),
}
_FLAT = {
    "world.green": FIRST_GREEN,
    "game.flat": True,
    **_seat("worker", (1, 1000, 0.6), (0.1, 100, 1), 1.0),
}
_ALL_GOALS = {
    **_seat("manager", (0.22, 60, 0.9), (0.2, 30, 1.1), 0.9),
    "worker.learner": "all-goals",
}
_MANY_GOALS = {
    "game.goals": _FIRST_ROOM,
    **_seat("manager", (0.6, 30, 0.9), (0.1, 30, 1.1), 1.0),
    **_seat("worker", (0.8, 1000, 0.6), (0.02, 300, 1), 0.7),
    "worker.learner": "all-goals",
}


@dataclass(frozen=True, eq=False)
class Condition:
    """One row of the study."""

    name: str
    task: Task
    after: "Condition | None" = None
    """The task before it."""
    seed_step: int = 1
    """A slow condition runs only on the seeds that are multiples of this."""

    @property
    def tasks(self) -> list[Task]:
        """The `sweep.tasks` that end in this one."""
        return [*(self.after.tasks if self.after else ()), self.task]

    @cached_property
    def point(self) -> Point:
        """Its settings, and the players whose tables it takes from the task before."""
        return points_of(load_settings({"sweep": {"tasks": self.tasks}}))[-1]

    @property
    def rule(self) -> str | None:
        """A key of `PERIODS`, or `None` for flat Q-learning."""
        return self.point.settings.game.rule

    @cached_property
    def game(self) -> FeudalGame:
        settings = self.point.settings
        return _game(json.dumps({"world": settings.world.given(), "game": settings.game.given()}))

    @property
    def settles(self) -> bool:
        """Whether it is a hierarchy of two plain Q-learners."""
        seats = map(self.point.settings.seat, PLAYERS)
        return self.rule is not None and all(seat.learner is None for seat in seats)


def _reading(rule: str) -> tuple[Condition, ...]:
    first = Condition(f"{rule}: first task", _task(rule))
    second = first.task | _MOVED
    worker_kept = second | {"worker.carry": True}
    return (
        first,
        Condition(f"{rule}: second task from scratch", second),
        Condition(f"{rule}: retrained, both kept", worker_kept | {"manager.carry": True}, first),
        Condition(f"{rule}: retrained, worker kept", worker_kept | _RETRAINING, first),
    )


CONDITIONS = (
    *_reading("enter"),
    Condition(
        "retraining's settings: second task from scratch",
        _task("enter") | _MOVED | _RETRAINING,
        seed_step=5,
    ),
    *_reading("on"),
    Condition("flat: first task", _FLAT),
    Condition("flat: second task", _FLAT | _MOVED),
    Condition("all goals: 4 goals", _task("enter") | _ALL_GOALS),
    Condition("all goals: 64 goals", _task("enter") | _MANY_GOALS, seed_step=25),
)


@cache
def _game(settings: str) -> FeudalGame:
    """Conditions on one game share it, and what is computed for it."""
    return build_game(Settings.model_validate_json(settings))[0]
