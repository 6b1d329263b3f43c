"""Refuse a job that cannot fit in memory, before anything is allocated."""

import sys
from pathlib import Path

import psutil

from hrl_games.core.errors import TooLargeError

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
_SURELY_FITS = 2**26
"""Bytes. For a smaller job, the system is not asked."""


def memory_limit() -> int:
    """The most bytes that this process may use: the machine's, its container's or its `ulimit`."""
    limits = [psutil.virtual_memory().total]
    if sys.platform == "linux":
        limits.append(psutil.Process().rlimit(psutil.RLIMIT_AS)[0])
        if _CONTAINER_LIMIT.exists() and (text := _CONTAINER_LIMIT.read_text().strip()).isdigit():
            limits.append(int(text))
    return min(limit for limit in limits if limit > 0)


def require_memory(size: int, what: str, advice: str) -> None:
    """Raise `TooLargeError` if `what` needs `size` bytes and the process may not have them."""
    if size > _SURELY_FITS and size > (limit := memory_limit()):
        raise TooLargeError(
            f"{what} would need {size / 1e9:,.1f} GB of memory, and this process may use "
            f"{limit / 1e9:,.1f} GB. {advice}"
        )
