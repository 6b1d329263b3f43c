"""The manifest, which tells what kind of folder it is in."""

import json
import platform
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from hrl_games.core.errors import InputError
from hrl_games.storage.arrays import VERSION

MANIFEST, LOCK = "manifest.json", ".lock"
_PACKAGES = ("hrl-games", "numpy", "scipy", "numba", "gymnasium", "minigrid", "pettingzoo")


def versions() -> dict[str, str]:
    """Of Python, and of each package that could change a result."""
    found = {package: metadata.version(package) for package in _PACKAGES}
    return {"python": platform.python_version(), **found}


def new_manifest(kind: str, **facts: Any) -> dict[str, Any]:
    return {"format": f"hrl-games {kind}", "version": VERSION, **facts, "versions": versions()}


def read_manifest(folder: str | Path, *kinds: str) -> dict[str, Any]:
    """The manifest of a folder of one of these `kinds`, in a version that this release reads."""
    wanted = f"a {' or '.join(kinds)} folder"
    if not (path := Path(folder, MANIFEST)).is_file():
        reason = f"it has no {MANIFEST}" if path.parent.is_dir() else "there is no such folder"
        if (path.parent / LOCK).exists():
            reason = "nothing is saved there yet. If its command was stopped, give that again"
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
