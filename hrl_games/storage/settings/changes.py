"""Change settings that are held as nested tables, and drop what the changes outdate."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from hrl_games.core.errors import InputError
from hrl_games.game.game import PLAYERS
from hrl_games.storage.settings.own_defaults import learner_defaults, world_defaults
from hrl_games.storage.settings.schema import dotted

RIVALS = ({"epsilon", "temperature"}, {"initial", "optimism", "initial_from"})
"""Setting one of a group drops the others, so that a flag can override a file."""
_DECIDES = {
    "world.name": ("world", "game", *PLAYERS),
    **dict.fromkeys(
        ("game.design", "game.ends_on_arrival", "game.reach", "game.flat"), ("game", *PLAYERS)
    ),
    **{f"{player}.learner": (player, "training") for player in PLAYERS},
}
"""For each key, the tables whose chosen values are dropped when it changes."""
_ONE_DESIGN_ONLY = {"goals": "paper", "ends_on_arrival": "paper", "reach": "relative"}


def with_changes(data: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`data`, edited in place. `changes` have dotted keys, and `None` removes one."""
    _drop_own_defaults(data, changes)
    _drop_chosen(data, changes)
    _drop_other_designs(data, changes)
    _drop_other_unit(data, changes)
    for key, value in changes.items():
        *path, name = key.split(".")
        table = data
        for part in path:
            if not isinstance(table := table.setdefault(part, {}), dict):
                raise InputError(f"{key} is not a setting: {part} is not a table")
        table.pop(name, None)
        if value is not None:
            table[name] = value
            _drop_rivals(data, key, changes)
    return data


def _rivals(key: str) -> tuple[str, set[str]]:
    """The seat that `key` is in, and the keys there that cannot stand beside it."""
    player, name, *_ = *key.split("."), ""
    group = next((group for group in RIVALS if player in PLAYERS and name in group), set())
    return player, group - {name}


def has_rival(data: dict[str, Any], key: str) -> bool:
    player, rivals = _rivals(key)
    return any(rival in data[player] for rival in rivals)


def _drop_rivals(data: dict[str, Any], key: str, changes: Mapping[str, Any]) -> None:
    player, rivals = _rivals(key)
    for rival in rivals:
        if changes.get(f"{player}.{rival}") is None:
            data[player].pop(rival, None)


def _drop_chosen(data: dict[str, Any], changes: Mapping[str, Any]) -> None:
    """What was chosen for one world, design or learner is not imposed on another."""
    now, void = dotted(data), set[str]()
    for key, value in dotted(changes).items():
        if key in _DECIDES and value != now.get(key):
            void.update(_DECIDES[key])
    # A run chooses `all_allowed` only if it was given no design. New goals may then call for
    # another design, and naming one, even the same, brings back that design's bans on goals.
    unnamed = "all_allowed" in data.get("chosen", {}).get("game", {})
    if "world" in changes or (unnamed and changes.keys() & {"game.design", "game.goals"}):
        void.update(("game", *PLAYERS))
    for name, record in data.get("chosen", {}).items():
        for key in list(record):
            if name in void and data[name].get(key) == record[key]:
                data[name].pop(key, None)
            if name in void or name in changes or f"{name}.{key}" in changes:
                del record[key]


def _drop_other_designs(data: dict[str, Any], changes: Mapping[str, Any]) -> None:
    """A new design drops the earlier settings that only another design can have."""
    if (design := changes.get("game.design")) is None:
        return
    game = data["game"]
    for key, owner in _ONE_DESIGN_ONLY.items():
        if design != owner:
            game.pop(key, None)


def _drop_other_unit(data: dict[str, Any], changes: Mapping[str, Any]) -> None:
    """A length in steps replaces one in episodes, and the reverse, with its `check_every`."""
    training = data["training"]
    for unit, other in (("steps", "episodes"), ("episodes", "steps")):
        if changes.get(f"training.{unit}") is not None and other in training:
            del training[other]
            training.pop("check_every", None)
            training.pop("curve", None)


def _drop_own_defaults(data: dict[str, Any], changes: Mapping[str, Any]) -> None:
    """Drop the stored defaults of a learner or a world that is replaced.

    A world's matter only in settings with no `chosen` table, such as those that 0.1.0 stored.
    """

    def drop(table: dict[str, Any], old: dict[str, Any], kept: Iterable[str]) -> None:
        for key in old.keys() - kept:
            if table.get(key) == old[key]:
                del table[key]

    name, world = changes.get("world.name"), data["world"]
    if isinstance(name, str | Path) and len(world) > 1 and "chosen" not in data:
        old = world_defaults(world["name"])
        filled_in = old.keys() <= world.keys()
        drop(world, old, () if filled_in else world_defaults(str(name)))
    for player in PLAYERS:
        if f"{player}.learner" in changes and (options := data[player].get("options")):
            names = data[player].get("learner"), changes[f"{player}.learner"]
            drop(options, *(learner_defaults(str(name)) for name in names))
