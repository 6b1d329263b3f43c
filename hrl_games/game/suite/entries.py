"""The suite as plain data, which PettingZoo's registry reads without building anything.

No entry leaves an argument to a default, and no reward comes from planning. A published entry is
never edited: another definition gets the next version in its name.
"""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple


class SuiteEntry(NamedTuple):
    about: str
    world: str
    """A name for `load_world`, or a game of the gallery."""
    world_options: Mapping[str, Any]
    game_options: Mapping[str, Any]
    """For `default_game`. A game of the gallery has none."""
    max_steps: int
    """The longest episode."""
    steps: int
    """The steps of the world that `compare` gives each run."""


_ROOMS = {"layout_seed": 1, "start": (4, 4), "heading": "east", "first_room": False}
_MAZE = {"size": 8, "seed": 0, "task": 0, "slip": 0.0}
_ON_ARRIVAL = {
    "rule": "enter",
    "world_weight": 0.0,
    "manager_discount": 0.99,
    "worker_discount": 0.8,
    "worker_horizon": "epoch",
}
_OPTIONS = {"design": "options", "period": 20, **_ON_ARRIVAL}

_ENTRIES = {
    "suite-paper-v0": SuiteEntry(
        "The paper's first task, inside one room.",
        "four-rooms",
        {**_ROOMS, "green": (8, 8)},
        {
            "design": "paper",
            "goals": ((1, 1), (8, 1), (1, 8), (8, 8)),
            "rule": "enter",
            "world_weight": 0.0,
            "period": 5,
            "manager_discount": 0.95,
            "worker_discount": 0.8,
            "ends_on_arrival": False,
            "worker_horizon": "game",
        },
        max_steps=300,
        steps=2_000_000,
    ),
    "suite-four-rooms-v0": SuiteEntry(
        "The same map, with the target in the farthest room.",
        "four-rooms",
        {**_ROOMS, "green": (17, 17)},
        {**_OPTIONS, "manager_discount": 0.95},
        max_steps=300,
        steps=2_000_000,
    ),
    "suite-maze-4x4-v0": SuiteEntry(
        "16 rooms of 8 x 8 tiles.",
        "rooms",
        {"rooms": 4, **_MAZE},
        _OPTIONS,
        max_steps=1000,
        steps=2_000_000,
    ),
    "suite-maze-8x8-v0": SuiteEntry(
        "64 rooms of 8 x 8 tiles.",
        "rooms",
        {"rooms": 8, **_MAZE},
        _OPTIONS,
        max_steps=1000,
        steps=10_000_000,
    ),
    "suite-taxi-v0": SuiteEntry(
        "Gymnasium's Taxi, from any of its starts.",
        "Taxi",  # its number depends on Gymnasium's release, and its dry table does not
        {"is_rainy": False, "fickle_passenger": False},
        _OPTIONS,
        max_steps=300,
        steps=2_000_000,
    ),
    "suite-door-key-v0": SuiteEntry(
        "Minigrid's DoorKey-6x6: fetch a key, then unlock a door.",
        "MiniGrid-DoorKey-6x6-v0",
        {"seed": 0, "size": 6},
        _OPTIONS,
        max_steps=300,
        steps=1_000_000,
    ),
    "suite-multi-room-v0": SuiteEntry(
        "Minigrid's MultiRoom: four rooms behind closed doors.",
        "MiniGrid-MultiRoom-N6-v0",
        {"seed": 0, "minNumRooms": 4, "maxNumRooms": 4, "maxRoomSize": 5},
        _OPTIONS,
        max_steps=300,
        steps=1_000_000,
    ),
    "suite-slippery-v0": SuiteEntry(
        "The classic four rooms, where a third of the moves slip.",
        "classic-four-rooms",
        {
            "moves": "compass",
            "slip": 1 / 3,
            "target_ends": True,
            "step_reward": 0.0,
            "lava_reward": 0.0,
        },
        _OPTIONS,
        max_steps=300,
        steps=1_000_000,
    ),
    "suite-cliff-v0": SuiteEntry(
        "Conflict: a fall from a slippery cliff costs the manager 100, and the worker only time.",
        "CliffWalking-v1",
        {"is_slippery": True},
        {"design": "relative", "reach": 2, "period": 6, **_ON_ARRIVAL},
        max_steps=300,
        steps=4_000_000,
    ),
    "suite-commitment-v0": SuiteEntry(
        "Conflict: the manager earns more by committing than in the pure equilibrium.",
        "nash_not_stackelberg",
        {},
        {},
        max_steps=300,
        steps=1_000_000,
    ),
    "suite-mixed-v0": SuiteEntry(
        "Conflict: no pure pair is an equilibrium.",
        "no_pure_equilibrium",
        {},
        {},
        max_steps=300,
        steps=1_000_000,
    ),
}

SUITE: Mapping[str, SuiteEntry] = MappingProxyType(_ENTRIES)
"""Each game's definition, by name."""
