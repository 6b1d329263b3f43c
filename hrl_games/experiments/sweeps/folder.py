"""Take a folder for a sweep, and refuse one whose results the sweep would mix with others."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hrl_games.core.errors import InputError
from hrl_games.core.files import write_files
from hrl_games.experiments.sweeps.tasks import RunKey
from hrl_games.storage.claims import claimed, locked
from hrl_games.storage.manifest import MANIFEST, read_manifest, versions
from hrl_games.storage.settings.file import (
    SETTINGS,
    settings_text,
)
from hrl_games.storage.settings.grid import seeds_of
from hrl_games.storage.settings.model import DEFAULT_SEEDS, Settings
from hrl_games.storage.settings.schema import dotted
from hrl_games.storage.sweep_folder import SavedSweep
from hrl_games.storage.user_code import Digests, edits


@contextmanager
def folder_for(settings: Settings, inputs: dict[str, bytes], out: Path) -> Iterator[SavedSweep]:
    """Claim `out`, or lock it to go on if only the number of seeds has changed."""
    text = versions()["hrl-games"] + _text(settings, DEFAULT_SEEDS)
    identity = hashlib.sha256(text.encode()).hexdigest()
    if not (out / MANIFEST).exists():
        with claimed(out, "sweep") as fill:
            fill(
                {**inputs, SETTINGS: _text(settings, len(seeds_of(settings)))},
                settings=identity,
                settles=True,
            )
            yield SavedSweep(out)
        return
    if read_manifest(out, "sweep").get("settings") != identity:
        old, new = dotted(SavedSweep(out).settings.given()), dotted(settings.given())
        keys = [key for key in old | new if old.get(key) != new.get(key) and key != "sweep.seeds"]
        raise InputError(
            f"{out} holds a sweep that differs in {', '.join(keys) or 'its release or its order'}, "
            "and results are never mixed; choose another folder"
        )
    for path in out.rglob("*"):
        if path.is_symlink() and path.is_dir():
            raise InputError(f"{path} is a link, and a sweep writes only inside its own folder")
    with locked(out):
        write_files(out, {name: inputs[name] for name in inputs if not (out / name).exists()})
        yield SavedSweep(out)


@contextmanager
def aiming_at(saved: SavedSweep, settings: Settings, runs: list[RunKey]) -> Iterator[None]:
    """Save the number of seeds that covers `runs`, and put the old back if the backend refuses."""
    before = (saved.folder / SETTINGS).read_bytes()
    seeds = max(seed for _, seed in runs) - settings.seed + 1
    write_files(saved.folder, {SETTINGS: _text(settings, seeds)})
    try:
        yield
    except InputError:
        write_files(saved.folder, {SETTINGS: before})
        raise


def _text(settings: Settings, seeds: int) -> str:
    return settings_text(settings.changed({"sweep.seeds": seeds}))


def require_no_edits(saved: SavedSweep, code: Digests) -> None:
    for run in saved.ended:
        if edit := edits(saved.code(*run), code):
            raise InputError(
                f"{saved.folder} holds finished runs, but {edit}, and results are never mixed. "
                "Undo the change, or choose another folder with --out. If it changes no result, "
                "pass --accept-edits (in Python, accept_edits=True)"
            )
