"""Find out that Numba is compiling, and not loading code from disk."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from numba.core import event

from hrl_games.compiled.cache import is_kept_on_disk


def on_first_compile(
    action: Callable[[], object], kept: bool = False
) -> AbstractContextManager[Any]:
    """Within this block, call `action` as the first compile starts.

    With `kept`, only code that will go to disk counts.
    """
    watching: AbstractContextManager[Any] = event.install_listener(
        "numba:compile", _Listener(action, kept)
    )
    return watching


class _Listener(event.Listener):  # type: ignore[misc]
    def __init__(self, action: Callable[[], object], kept: bool) -> None:
        self._action, self._kept, self._done = action, kept, False

    def on_start(self, compiling: Any) -> None:
        if not self._done and (not self._kept or is_kept_on_disk(compiling.data["dispatcher"])):
            self._done = True
            self._action()

    def on_end(self, compiling: Any) -> None:
        pass
