"""How the library uses Numba. All compiler options are set here."""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import is_jitted, register_jitable

from hrl_games.core.fingerprint import fingerprint

Function = TypeVar("Function", bound=Callable[..., Any])

INLINED: dict[str, Any] = {"forceinline": True, "error_model": "numpy"}

NO_REFERENCE_COUNTS: dict[str, Any] = {"_nrt": False}
"""Halves the time of a training step, and forbids allocation. The option is private to Numba."""

_inlined: set[object] = set()


def inlined(function: Function) -> Function:
    """Leave `function` as plain Python, and let compiled code inline it. It may not allocate."""
    register_jitable(**INLINED, **NO_REFERENCE_COUNTS)(function)
    _inlined.add(function)
    return function


def kernel(function: Function) -> Function:
    """Compile `function` on first call, and cache it on disk.

    Ctrl-C waits for a kernel, so keep calls short. Each new dtype, layout or read-only flag of an
    argument costs another compile.
    """
    imported = [
        value
        for value in function.__globals__.values()
        if is_jitted(value) or isinstance(value, int | float) or any(value is f for f in _inlined)
    ]
    function.__qualname__ += "_" + fingerprint(function, imported)
    return cached(numba.njit(function, error_model="numpy", nogil=True))  # type: ignore[no-any-return]


def cached(dispatcher: Function) -> Function:
    """Turn the disk cache on. With no writable cache folder, each process compiles for itself."""
    with contextlib.suppress(RuntimeError):
        cast(Any, dispatcher).enable_caching()
    return dispatcher
