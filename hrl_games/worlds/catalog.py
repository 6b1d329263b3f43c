"""Any world by its name or its file."""

import codecs
import os
from functools import partial
from pathlib import Path
from typing import Any

from hrl_games.core.errors import InputError, blaming
from hrl_games.core.limits import require_memory
from hrl_games.core.npz import read_npz
from hrl_games.core.options import call_with_options, check_options, suggestion
from hrl_games.worlds.mazes import rooms_world
from hrl_games.worlds.npz import world_from_arrays
from hrl_games.worlds.world import World

FOUR_ROOMS, MAZE = "four-rooms", "rooms"
MAPS: dict[str, dict[str, Any]] = {"classic-four-rooms": {"slip": 1 / 3}}
"""The shipped maps, each with the options that differ from a map's defaults."""
BUILT_IN = (FOUR_ROOMS, MAZE, *MAPS)
_BYTES_A_TILE = 100
"""What reading a map takes, before its world is built."""


def load_world(name_or_path: str | Path, /, seed: int = 0, **options: Any) -> World:
    """The world of "four-rooms", "rooms", a shipped map, an `.npz` or map file, or a Gymnasium id.

    `seed` lays out a maze, a Minigrid environment or a random lake. `options` are those of
    `four_rooms_world`, `rooms_world`, `World.from_map` or the environment, or `order` for arrays.
    """
    if not isinstance(name_or_path, str | Path):
        raise InputError(f"a world is a name or a path, got {name_or_path!r}")
    if name_or_path == FOUR_ROOMS:
        from hrl_games.worlds.four_rooms import four_rooms_world

        return call_with_options(four_rooms_world, FOUR_ROOMS, **options)
    if name_or_path == MAZE:
        return call_with_options(rooms_world, MAZE, seed=seed, **options)
    name = str(name_or_path)
    if name_or_path in MAPS:
        text = (Path(__file__).with_name("maps") / f"{name}.txt").read_text(encoding="utf-8")
        return _map(text, MAPS[name] | options)
    if is_file_name(name_or_path):
        return _read(Path(name).expanduser(), options)

    from hrl_games.worlds.environments import gymnasium_world, known_ids, registered_id

    if registered_id(name) is None:
        if ":" in name:
            raise InputError(
                f"unknown world {name!r}. load_world imports nothing: import the module that "
                "registers the environment, and give the id alone"
            )
        raise InputError(
            f"unknown world {name!r}.{suggestion(name, [*BUILT_IN, *known_ids()])} A world "
            f"is {', '.join(BUILT_IN)}, a Gymnasium or Minigrid id, or a map or .npz file"
        )
    return gymnasium_world(World, name, seed, **options)


def is_file_name(name_or_path: str | Path) -> bool:
    """Whether `load_world` takes this as a file: a `Path`, a name with a suffix, or one on disk."""
    if isinstance(name_or_path, Path):
        return True
    if name_or_path in BUILT_IN:
        return False
    if "\n" in name_or_path:
        raise InputError("a world's name has one line; give a map's text to World.from_map")
    return Path(name_or_path).suffix[1:].isalpha() or os.path.isfile(name_or_path)  # noqa: PTH113


def _read(path: Path, options: dict[str, Any]) -> World:
    if path.suffix.lower() == ".npz":
        check_options("an .npz world", options, {"order": None})
        arrays = read_npz(path)
        with blaming(path):
            return world_from_arrays(arrays, **options)
    try:
        _require_text(path)
        require_memory(
            _BYTES_A_TILE * path.stat().st_size, f"The map in {path}", "Use a smaller map."
        )
        text = path.read_bytes().decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save the map as UTF-8") from None
    with blaming(path):
        return _map(text, options)


def _require_text(path: Path) -> None:
    """Refuse a file that no choice of encoding would make a map."""
    with path.open("rb") as file:
        head = file.read(1024)
    if head.startswith(b"\x93NUMPY"):
        raise InputError(
            f"{path} is an .npy file, which holds one array. Save a world with "
            'numpy.savez("world.npz", transitions=..., rewards=..., start=...)'
        )
    if head.startswith(b"PK\x03\x04"):
        raise InputError(f"{path} is a zip archive. If NumPy wrote it, end its name in .npz")
    if b"\0" in head and not head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InputError(f"{path} is a binary file. A world's file is a text map or an .npz")


def _map(text: str, options: dict[str, Any]) -> World:
    from hrl_games.worlds.text_map import map_world

    return call_with_options(partial(map_world, World), "a map", text, **options)
