"""The defaults that belong to one world or one built-in learner, and to no other."""

import pkgutil
from typing import Any

from hrl_games.core.options import defaults_of
from hrl_games.game.gallery import GALLERY
from hrl_games.game.suite.entries import SUITE
from hrl_games.learners.q_learning import QLearning
from hrl_games.learners.schedules import Schedule
from hrl_games.training.catalog import LEARNERS
from hrl_games.worlds.catalog import FOUR_ROOMS, MAPS, MAZE, is_file_name
from hrl_games.worlds.mazes import rooms_world

RANDOM = "random"


def world_defaults(name: str) -> dict[str, Any]:
    """The `[world]` keys of a map or a Gymnasium id. An environment's own go with its version."""
    if name in (FOUR_ROOMS, RANDOM, *GALLERY, *SUITE) or name.lower().endswith(".npz"):
        return {}
    if name == MAZE:
        return _plain(defaults_of(rooms_world))
    if name not in MAPS and not is_file_name(name):
        return {"seed": 0}
    from hrl_games.worlds.text_map import map_world

    return _plain(defaults_of(map_world) | MAPS.get(name, {}))


def learner_defaults(name: str) -> dict[str, Any]:
    """The `options` of a built-in learner: its arguments beyond those of Q-learning."""
    if name not in LEARNERS:
        return {}
    own, shared = defaults_of(pkgutil.resolve_name(LEARNERS[name])), defaults_of(QLearning)
    return _plain({key: value for key, value in own.items() if key not in shared})


def _plain(defaults: dict[str, Any]) -> dict[str, Any]:
    return {
        key: value._asdict() if isinstance(value, Schedule) else value
        for key, value in defaults.items()
        if value is not None
    }
