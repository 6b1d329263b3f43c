"""Temporary folders that do not outlast a killed worker.

A killed process cannot tidy up. So a local worker makes its folders inside one that its parent
removes.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

_home: Path | None = None


def keep_scratch_in(folder: Path) -> None:
    """From now on, make each `scratch_folder` of this process inside `folder`."""
    global _home
    _home = folder


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A new folder, which is removed when the block ends."""
    with TemporaryDirectory(prefix="hrl-games-", dir=_home, ignore_cleanup_errors=True) as name:
        yield Path(name)
