"""Take a folder for writing: one writer at a time, and never over what someone else put there."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from hrl_games.core.errors import InputError
from hrl_games.core.files import PARTIAL, Content, write_file, write_files
from hrl_games.storage.manifest import LOCK, MANIFEST, json_text, new_manifest, read_json

_PENDING = ".manifest.pending"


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


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Be the only writer in `folder`. The system lifts the lock if this process is killed."""
    from filelock import FileLock, Timeout

    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(folder / LOCK, timeout=0))
        except Timeout:
            raise InputError(
                f"{folder} is in use: another command is writing there. Wait for it to end"
            ) from None
        except OSError as error:
            raise InputError(f"cannot write to {folder}: {error.strerror}") from None
        yield


@contextmanager
def claimed(folder: Path, kind: str) -> Iterator[Callable[..., None]]:
    """Lock a new or empty `folder`, and give the function `fill(files, **facts)` that fills it.

    Until `fill` has returned, the folder still counts as empty, however this process ends.
    """
    _leftovers(folder)  # before the lock, whose file has no place among someone else's
    with locked(folder):
        for path in _leftovers(folder):
            (path.rmdir if path.is_dir() else path.unlink)()
        yield partial(_fill, folder, kind)


def _fill(folder: Path, kind: str, files: Mapping[str, Content], **facts: Any) -> None:
    # The manifest is written first, to say which files are ours, and gets its name last.
    write_file(folder / _PENDING, json_text(new_manifest(kind, **facts, files=list(files))))
    write_files(folder, files)
    (folder / _PENDING).replace(folder / MANIFEST)


def _leftovers(folder: Path) -> list[Path]:
    """What a `_fill` that was cut short left, in the order of removal. All else is refused."""
    pending = folder / _PENDING
    names = read_json(pending).get("files", []) if pending.is_file() else []
    ours = {folder / part for name in names for part in (name, *Path(name).parents)}
    found = []
    for path in folder.rglob("*") if folder.is_dir() else [folder] * folder.exists():
        if path.is_symlink() or not (path in ours or path.match(PARTIAL)):
            if path in (pending, folder / LOCK):
                continue
            raise InputError(
                f"{folder} is in use, and nothing is ever overwritten; choose a new or empty folder"
            )
        found.append(path)
    return sorted(found, reverse=True)
