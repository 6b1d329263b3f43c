"""Write files whole or not at all."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TypeAlias

Content: TypeAlias = bytes | str | Callable[[IO[bytes]], object]
"""What a file holds, or a function that writes it."""

PARTIAL = ".*.partial"
"""Matches the temporary files that a crash may leave."""


def write_file(path: str | Path, content: Content) -> None:
    """Write one file. If this is cut short, the file at `path` stays as it was."""
    _replace({Path(path): content}, ())


def write_files(folder: Path, files: Mapping[str, Content], outdated: Iterable[str] = ()) -> None:
    """Write `files` under `folder`, and remove those that they make `outdated`.

    Nothing is touched until all are whole and on disk. They then take their places in order.
    """
    for name in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
    _replace({folder / name: files[name] for name in files}, [folder / name for name in outdated])


def _replace(files: Mapping[Path, Content], outdated: Iterable[Path]) -> None:
    partials = {path: path.with_name(f".{path.name}.{os.getpid()}.partial") for path in files}
    try:
        for path, partial in partials.items():
            with _naming(path, partial):
                _write(partial, files[path])
        for path in outdated:
            path.unlink(missing_ok=True)
        for path, partial in partials.items():
            with _naming(path, partial):
                partial.replace(path)
    finally:
        for partial in partials.values():
            with suppress(OSError):
                partial.unlink()


def _write(path: Path, content: Content) -> None:
    path.unlink(missing_ok=True)  # a link left under this name must not be written through
    with path.open("xb") as file:
        if callable(content):
            content(file)
        else:
            file.write(content.encode() if isinstance(content, str) else content)
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def _naming(path: Path, partial: Path) -> Iterator[None]:
    """Put the user's path in an error. One from a full disk has none of its own."""
    try:
        yield
    except OSError as error:
        if error.errno is None or error.filename not in (None, str(partial)):
            raise
        raise OSError(error.errno, error.strerror, str(path)) from None
