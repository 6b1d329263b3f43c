"""How the library uses Numba. All compiler options are set here."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import register_jitable

from hrl_games.compiled.cache import keep_on_disk
from hrl_games.compiled.fingerprint import fingerprint
from hrl_games.compiled.pipeline import Part, Whole

Function = TypeVar("Function", bound=Callable[..., Any])

_COMMON: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}

INLINED = {**_COMMON, "forceinline": True, "no_cpython_wrapper": True, "pipeline_class": Part}
"""For a function that only compiled code calls."""

CALLED_FROM_PYTHON = {**_COMMON, "pipeline_class": Whole}

NO_REFERENCE_COUNTS: dict[str, Any] = {"_nrt": False}
"""Halves the time of a training step, and forbids allocation. The option is private to Numba."""

REFERENCE_COUNTS: dict[str, Any] = {"_nrt": True}
"""Needed where the caller has them off, since a callee would inherit that."""

DISABLED = bool(numba.config.DISABLE_JIT)
"""Whether `NUMBA_DISABLE_JIT` is set, so that nothing is compiled."""

_compiled: set[object] = set()


def inlined(function: Function) -> Function:
    """Leave `function` as plain Python, and let compiled code inline it. It may not allocate."""
    register_jitable(**INLINED, **NO_REFERENCE_COUNTS)(function)
    _compiled.add(function)
    return function


def raising(function: Function) -> Function:
    """Let compiled code call `function`, which raises an error that holds numbers.

    Such an error is allocated, so code that is `inlined` cannot raise it itself.
    """
    register_jitable(**REFERENCE_COUNTS)(function)
    return function


def kernel(function: Function) -> Function:
    """Compile `function` on first call, and cache it on disk.

    Ctrl-C waits for a kernel, so keep calls short. Each new dtype, layout or read-only flag of an
    argument costs another compile.
    """
    imported = [
        value
        for value in function.__globals__.values()
        if isinstance(value, int | float) or any(value is f for f in _compiled)
    ]
    function.__qualname__ += "_" + fingerprint(function, imported)
    if DISABLED:
        runner = _interpreted(function)
    else:
        runner = numba.njit(function, nogil=True, **CALLED_FROM_PYTHON)
        keep_on_disk(runner)
    _compiled.add(runner)
    return cast(Function, runner)


def _interpreted(function: Callable[..., Any]) -> Any:
    """`function` as it acts when compiled: silent on overflow, and giving Python's own numbers."""

    @wraps(function)
    def run(*arguments: Any, **keywords: Any) -> Any:
        with np.errstate(all="ignore"):
            result = function(*arguments, **keywords)
        return result.item() if isinstance(result, np.generic) else result

    cast(Any, run).py_func = function  # as on a dispatcher, so that fingerprints are the same
    return run
