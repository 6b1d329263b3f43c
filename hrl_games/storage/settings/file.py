"""Experiment files, and the other files that they name."""

import hashlib
import os
import re
import tomllib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import tomli_w

from hrl_games.core.errors import InputError, blaming
from hrl_games.game.gallery import GALLERY
from hrl_games.game.suite.entries import SUITE
from hrl_games.storage.manifest import MANIFEST
from hrl_games.storage.settings.model import Settings
from hrl_games.storage.settings.own_defaults import RANDOM
from hrl_games.storage.settings.schema import dotted
from hrl_games.worlds.catalog import BUILT_IN, is_file_name

SETTINGS, GAME, PAIR, INPUTS = "settings.toml", "game.npz", "pair.npz", "inputs"

Source: TypeAlias = Settings | Mapping[str, Any] | str | Path | None
"""Settings, their nested tables, an experiment file, a folder with one, or the defaults."""
Trust: TypeAlias = bool | Iterable[str]
"""Whether settings may import the modules that they name, or the names that may be imported."""

_PATH_KEYS = ("world.name", "manager.initial_from", "worker.initial_from")


def load_settings(source: Source = None, changes: Mapping[str, Any] | None = None) -> Settings:
    """Validated settings, with `changes` such as `{"game.period": 3}` on top.

    Paths in a file are relative to that file. Nothing that the settings name is imported.
    """
    if isinstance(source, str | Path):
        settings = anchored(read_settings(Path(source)), _file(Path(source)).parent)
    else:
        settings = source if isinstance(source, Settings) else Settings.from_dict(source or {})
    return anchored(settings.changed(changes or {}), Path())


def settings_text(settings: Settings) -> str:
    return tomli_w.dumps({key: value for key, value in settings.given().items() if value != {}})


def require_trust(settings: Settings, trust: Trust) -> None:
    """Refuse settings that would import a module without the user's consent."""
    allowed = settings.code() if trust is True else list(trust or ())
    if names := [name for name in settings.code() if name not in allowed]:
        raise InputError(
            f"these settings would import and run {' and '.join(map(repr, names))}. "
            "If you trust that code, pass --trust (in Python, trust=True)"
        )


def anchored(settings: Settings, folder: Path) -> Settings:
    """`settings` with an absolute path for each file, which is looked for in `folder`."""

    def anchor(key: str, name: str) -> str:
        path = (folder / os.path.expanduser(name)).absolute()  # noqa: PTH111  # this never raises
        if key != "world.name":
            return str(path / PAIR if path.is_dir() else path)
        built_in = name in (*BUILT_IN, RANDOM, *GALLERY, *SUITE)
        return str(path) if not built_in and (is_file_name(name) or path.is_file()) else name

    return _with_paths(settings, anchor)


def bundled(settings: Settings) -> tuple[Settings, dict[str, bytes]]:
    """Anchored `settings` that name copies of their files, and those copies by relative path.

    A copy's path holds a digest of its content, so equal settings mean equal inputs.
    """
    files: dict[str, bytes] = {}

    def copy(key: str, name: str) -> str:
        if not (path := Path(name)).is_absolute():
            return name
        if not path.is_file():
            raise InputError(f"{key}: there is no file {name}")
        content = path.read_bytes()
        folder = f"{INPUTS}/{hashlib.sha256(content).hexdigest()[:16]}"
        if key != "world.name" and (game := game_beside(path)):
            files[f"{folder}/{GAME}"] = game.read_bytes()
        files[name := f"{folder}/{path.name}"] = content
        return name

    return _with_paths(settings, copy), files


def named_inputs(settings: Settings, inputs: Mapping[str, bytes]) -> dict[str, bytes]:
    """Those of the `bundled` copies that `settings` need."""
    values = dotted(settings.given()).values()
    folders = {value.rpartition("/")[0] for value in values if isinstance(value, str)}
    return {name: inputs[name] for name in inputs if name.rpartition("/")[0] in folders}


def game_beside(pair_file: Path) -> Path | None:
    """The file of the game in which a pair was found, if the pair is in one of our folders."""
    folder = pair_file.parent
    ours = (folder / MANIFEST).is_file() or folder.parent.name == INPUTS
    return folder / GAME if ours and (folder / GAME).is_file() and pair_file.name != GAME else None


def read_settings(path: Path) -> Settings:
    """The settings in a file or a folder, with their paths as written."""
    path = _file(path)
    try:
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not a TOML file in UTF-8") from None
    with blaming(path):
        try:
            tables = tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            # Quoting the line shows what an editor hides, such as a no-break space.
            place = re.search(r"at line (\d+)", str(error))
            line = repr(text.split("\n")[int(place[1]) - 1][:100]) if place else ""
            raise InputError(f"not valid TOML: {error} {line}") from None
        if not tables:
            raise InputError("the file holds no settings")
        return Settings.from_dict(tables)


def _file(path: Path) -> Path:
    return path / SETTINGS if path.is_dir() else path


def _with_paths(settings: Settings, convert: Callable[[str, str], str]) -> Settings:
    """Convert every setting that may be a path, in a sweep's grid and cases too."""

    def walk(key: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: walk(f"{key}.{name}", part) for name, part in value.items()}
        if isinstance(value, list):
            return [walk(key, part) for part in value]
        ending = next((ending for ending in _PATH_KEYS if key.endswith(f".{ending}")), None)
        return convert(ending, value) if ending and isinstance(value, str) else value

    return Settings.from_dict(walk("", settings.given()))
