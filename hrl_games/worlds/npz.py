"""A world as plain arrays, for `.npz` files. Nothing here is pickled."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hrl_games.core.arrays import Ints, indices, instance, require_shape
from hrl_games.core.errors import InputError
from hrl_games.core.npz import write_npz
from hrl_games.core.options import one_of, suggestion
from hrl_games.worlds.array_order import ORDERS
from hrl_games.worlds.layout import FLOOR, HEADINGS, HIDDEN, LAVA, TARGET, WALL, Layout, Scenes
from hrl_games.worlds.world import World

Arrays = Mapping[str, NDArray[Any]]

_DENSE = ("transitions", "rewards", "start")
_OUTCOMES = ("state", "action", "probability", "next_state", "reward", "terminated", "start")
_FORMS = f"A world holds {', '.join(_DENSE)}; or {', '.join(_OUTCOMES)}, n_actions"
_LAYOUT = ("map", "tiles", "headings", "marks", "scenes", "scene_objects", "scene_words")
_KEYS = {
    "dense": (*_DENSE, "terminated", "action_names", "order"),
    "outcome": (*_OUTCOMES, "n_actions", "action_names", *_LAYOUT),
}
WORLD_KEYS = (*_KEYS["dense"], *_KEYS["outcome"])
_NEEDS = dict.fromkeys(_LAYOUT, "map") | {"scene_objects": "scenes", "scene_words": "scenes"}
"""The arrays that are read only beside another."""
_CODES = (10, 6, 3)  # how many types (the agent aside), colours and states Minigrid encodes


def save_world(world: World, path: str | Path) -> None:
    """Write `world` as an `.npz` file that `load_world` reads back exactly."""
    write_npz(path, world_arrays(instance("world", world, World)))


def world_arrays(world: World) -> dict[str, NDArray[Any]]:
    """All of `world`, its layout included."""
    arrays = {name: getattr(world, name) for name in (*_OUTCOMES, "n_actions", "action_names")}
    if layout := world.layout:
        arrays |= {"map": layout.rows, "tiles": layout.tiles, "headings": layout.headings}
        arrays["marks"] = layout.marks or None
        if scenes := layout.scenes:
            arrays["scenes"], arrays["scene_objects"] = scenes.index, scenes.objects
            arrays["scene_words"] = scenes.words
    return {name: np.asarray(array) for name, array in arrays.items() if array is not None}


def world_from_arrays(arrays: Arrays, *, order: str | None = None) -> World:
    """The world that `world_arrays` gave, or one from the arguments of `World.from_arrays`."""
    names = _texts(arrays, "action_names") if "action_names" in arrays else None
    if "transitions" not in arrays and arrays.keys() & {"probability", "next_state"}:
        _require_all_read(arrays, "outcome")
        if order is not None:
            raise InputError("order is an option of the dense form, and this is a list of outcomes")
        return World(
            **{name: _get(arrays, name) for name in _OUTCOMES},
            n_actions=_get(arrays, "n_actions").tolist(),
            action_names=names,
            layout=_layout(arrays) if "map" in arrays else None,
        )
    _get(arrays, "transitions")
    _require_all_read(arrays, "dense")
    transitions, rewards, start = (_get(arrays, name) for name in _DENSE)
    if "order" in arrays:
        stored = one_of("order", _get(arrays, "order").tolist(), ORDERS)
        if order not in (None, stored):
            raise InputError(f"the file says that its order is {stored!r}, not {order!r}")
        order = stored
    ends = arrays.get("terminated")
    return World.from_arrays(transitions, rewards, start, ends, action_names=names, order=order)


def _require_all_read(arrays: Arrays, form: str) -> None:
    """An array that was meant to count, and was ignored, would silently give another world."""
    known = _KEYS[form]
    for name in sorted(arrays.keys() - known):
        other = any(name in keys for keys in _KEYS.values())
        fault = (
            f"the array {name!r} belongs to the other form" if other else f"unknown array {name!r}"
        )
        raise InputError(
            f"{fault}.{suggestion(name, set(known) - set(arrays))} A world in the {form} form may "
            f"hold only {', '.join(known)}"
        )
    for name, needed in _NEEDS.items():
        if name in arrays and needed not in arrays:
            raise InputError(f"the array {name!r} means nothing without the array {needed!r}")


def _get(arrays: Arrays, name: str) -> NDArray[Any]:
    if name not in arrays:
        raise InputError(f"no array {name!r} among {', '.join(arrays) or 'none'}. {_FORMS}")
    return np.asarray(arrays[name])


def _texts(arrays: Arrays, name: str) -> tuple[str, ...]:
    array = _get(arrays, name)
    if array.dtype.kind != "U" or array.ndim != 1 or not array.size:
        raise InputError(f"{name} must be a list of texts, got {array.dtype} {array.shape}")
    return tuple(array.tolist())


def _layout(arrays: Arrays) -> Layout:
    rows, n_states = _texts(arrays, "map"), _get(arrays, "start").size
    if len(set(map(len, rows))) > 1 or set("".join(rows)) - {WALL, FLOOR, TARGET, LAVA}:
        raise InputError(f"map must be a rectangle of {WALL}, {FLOOR}, {TARGET} and {LAVA}")
    size = (len(rows[0]), len(rows))

    def by_state(name: str, limit: int) -> Ints:
        require_shape(name, _get(arrays, name).shape, (n_states,), "[S]")
        return indices(name, arrays[name], limit)

    scenes = None
    if "scenes" in arrays:
        words = _texts(arrays, "scene_words")
        objects = _columns(arrays, "scene_objects", 3, (*size, *_CODES), (HIDDEN, HIDDEN, 0, 0, 0))
        require_shape("scene_objects", objects.shape, (len(words), *objects.shape[1:]), "[K, O, 5]")
        scenes = Scenes(by_state("scenes", len(words)), objects, words)
    marks = _columns(arrays, "marks", 2, size).tolist() if "marks" in arrays else []
    return Layout(
        rows,
        _columns(arrays, "tiles", 2, size),
        by_state("headings", len(HEADINGS)) if "headings" in arrays else None,
        scenes,
        tuple((x, y) for x, y in marks),
    )


def _columns(arrays: Arrays, name: str, ndim: int, limits: tuple[int, ...], least: Any = 0) -> Ints:
    """An integer array whose last axis runs from `least` to below `limits`."""
    array = _get(arrays, name)
    shaped = array.dtype.kind in "iu" and array.ndim == ndim and array.shape[-1] == len(limits)
    if not shaped or ((array < least) | (array >= limits)).any():
        raise InputError(f"{name} must have {ndim} axes, and rows of whole numbers below {limits}")
    return array.astype(np.int64)
