"""Read a Minigrid environment's map and objects, in the terms of a `Layout`."""

from typing import Any

from minigrid.core.constants import IDX_TO_COLOR, IDX_TO_OBJECT, STATE_TO_IDX
from minigrid.core.world_object import Floor, Goal, Lava, Wall

from hrl_games.worlds.layout import CARRIED, FLOOR, HIDDEN, LAVA, TARGET, WALL, Layout

SCENERY = (Floor, Goal, Lava, Wall)
_LETTERS = {"wall": WALL, "goal": TARGET, "lava": LAVA}
_DOOR_STATES = {number: word for word, number in STATE_TO_IDX.items()}


def map_rows(env: Any) -> tuple[str, ...]:
    letters = "".join(_LETTERS.get(getattr(cell, "type", ""), FLOOR) for cell in env.grid.grid)
    width = env.grid.width
    return tuple(letters[first : first + width] for first in range(0, len(letters), width))


def find_objects(env: Any) -> list[Any]:
    """All but the scenery, in reading order, and then what is carried or in boxes."""
    cells = [*env.grid.grid, env.carrying]
    objects = [cell for cell in cells if cell is not None and type(cell) not in SCENERY]
    for each in objects:  # grows as it goes, since a box may hold a box
        if each.contains is not None:
            objects.append(each.contains)
    return objects


def encode_objects(env: Any, objects: list[Any]) -> list[list[int]]:
    """[O, 5] Where `objects` are now, as in `Scenes.objects`."""
    encoded = []
    for each in objects:
        try:
            y, x = divmod(env.grid.grid.index(each), env.grid.width)
        except ValueError:
            x = y = CARRIED if each is env.carrying else HIDDEN
        encoded.append([x, y, *each.encode()])
    return encoded


def scene_words(encoded: list[list[int]]) -> str:
    """Such as "carrying the yellow key, yellow door at (2, 1) locked"."""
    parts: list[str] = []
    for x, y, kind, colour, state in encoded:
        name = f"{IDX_TO_COLOR[colour]} {IDX_TO_OBJECT[kind]}"
        if x == CARRIED:
            parts.insert(0, f"carrying the {name}")
        elif x != HIDDEN:
            door = f" {_DOOR_STATES[state]}" if IDX_TO_OBJECT[kind] == "door" else ""
            parts.append(f"{name} at {(x, y)}{door}")
    return ", ".join(parts) or "no objects"


def shows(env: Any, objects: list[Any], layout: Layout, state: int) -> bool:
    """Whether the agent and `objects` in `env` are as `layout` has them in `state`."""
    return (
        layout.headings is not None
        and (*env.agent_pos, env.agent_dir) == (*layout.tile(state), layout.headings[state])
        and encode_objects(env, objects) == layout.objects(state).tolist()
    )
