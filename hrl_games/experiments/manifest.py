"""Claim an output folder, and tell later what kind of folder it is."""

import itertools
import json
import platform
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from hrl_games.core.errors import InputError
from hrl_games.experiments.storage import VERSION

MANIFEST = "manifest.json"
_PACKAGES = ("hrl-games", "numpy", "scipy", "numba", "gymnasium", "minigrid", "pettingzoo")


def versions() -> dict[str, str]:
    """Of Python, and of each package that could change a result."""
    found = {package: metadata.version(package) for package in _PACKAGES}
    return {"python": platform.python_version(), **found}


def fresh_folder(parent: str | Path, stem: str) -> Path:
    """A new folder `parent/stem-001`, or the next free number. No two callers get the same."""
    Path(parent).mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        try:
            (folder := Path(parent, f"{stem}-{number:03}")).mkdir()
        except FileExistsError:
            continue
        return folder
    raise AssertionError


def claim(folder: str | Path, kind: str, **facts: Any) -> Path:
    """Take a new or empty `folder` by writing its manifest. Of two claims at once, one fails."""
    folder = Path(folder)
    manifest = {"format": f"hrl-games {kind}", "version": VERSION, **facts, "versions": versions()}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise FileExistsError
        with (folder / MANIFEST).open("x", encoding="utf-8") as file:
            file.write(json_text(manifest))
    except FileExistsError:
        raise InputError(
            f"{folder} is in use, and nothing is ever overwritten; choose a new or empty folder"
        ) from None
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None
    return folder


def read_manifest(folder: str | Path, *kinds: str) -> dict[str, Any]:
    """The manifest of a folder of one of these `kinds`, in a version that this release reads."""
    wanted = f"a {' or '.join(kinds)} folder"
    if not (path := Path(folder, MANIFEST)).is_file():
        reason = f"it has no {MANIFEST}" if path.parent.is_dir() else "there is no such folder"
        raise InputError(f"{folder} is not {wanted}: {reason}")
    manifest = read_json(path)
    if (found := manifest.get("format")) not in [f"hrl-games {kind}" for kind in kinds]:
        raise InputError(f"{folder} is not {wanted}: its format is {found!r}")
    if (version := manifest.get("version")) != VERSION:
        raise InputError(f"{folder} has format version {version!r}; this release reads {VERSION}")
    return manifest


def read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{path} is damaged: {error}") from None


def json_text(data: Any) -> str:
    return json.dumps(data, indent=2, default=np.generic.item) + "\n"
