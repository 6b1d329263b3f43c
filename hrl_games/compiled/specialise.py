"""Compile a function for the classes that it is given, and say in a line why that failed."""

import re
from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any, NamedTuple

import numba
from numba.core.errors import NumbaError, UnsupportedBytecodeError

from hrl_games.compiled import machine
from hrl_games.compiled.cache import keep_on_disk
from hrl_games.compiled.callbacks import holds_objects
from hrl_games.compiled.fingerprint import fingerprint
from hrl_games.compiled.jit import CALLED_FROM_PYTHON, INLINED, NO_REFERENCE_COUNTS
from hrl_games.compiled.methods import allocates, classes, is_built_in


class Attempt(NamedTuple):
    """What came of compiling a function."""

    failure: str | None
    """Why it does not compile, or `None` if it does."""
    returns: str = ""
    """The type of its result, in Numba's words."""
    returns_integer: bool = False


def specialised(function: Callable[..., Any], agents: tuple[Any, ...]) -> Callable[..., Any]:
    """`function` compiled for calls that pass `agents`, whose methods are already `exposed`."""
    return _dispatcher(function, numba.typeof(agents), tuple(classes(agents)))


def can_pass(value: object) -> bool:
    """Whether compiled code can take `value` as it is, and change it in place."""
    if isinstance(value, list | set | dict):
        return False
    try:
        numba.typeof(value)
    except (ValueError, NumbaError):
        return False
    return True


def attempt(function: Callable[..., Any], *arguments: object) -> Attempt:
    """Compile `function` for the types of `arguments`, without running it."""
    return _attempt(function, tuple(map(numba.typeof, arguments)))


@cache
def _dispatcher(function: Any, agents: Any, kinds: tuple[type, ...]) -> Callable[..., Any]:
    """A dispatcher for one set of agent types, named by all the code that goes into it.

    Each has its own cache files, so two first runs at once cannot mix up their code. Only built-in
    agents go to disk: a user's class in the cache would break it once that module is gone.
    """
    copy = FunctionType(function.__code__, function.__globals__)
    code = fingerprint(function, kinds, list(map(allocates, kinds)), str(agents), machine.BODIES)
    copy.__qualname__ = f"{function.__name__}_{code}"
    dispatcher: Callable[..., Any] = numba.njit(
        copy, nogil=not holds_objects(agents), **CALLED_FROM_PYTHON, **NO_REFERENCE_COUNTS
    )
    if all(map(is_built_in, kinds)):
        keep_on_disk(dispatcher)
    return dispatcher


@cache
def _attempt(function: Callable[..., Any], signature: tuple[Any, ...]) -> Attempt:
    try:
        compiled = numba.njit(signature, **INLINED, **NO_REFERENCE_COUNTS)(function)
    except (NumbaError, UnsupportedBytecodeError) as error:
        return Attempt(_cause(error))
    result = compiled.nopython_signatures[0].return_type
    return Attempt(None, str(result), isinstance(result, numba.types.Integer))


def _cause(error: Exception) -> str:
    """The innermost reason in one of Numba's long messages, and the user's line."""
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    reason = re.split(r"Failed in nopython mode pipeline.*\n|raised a specific error:\n", text)[-1]
    place = re.search(r'File "(.+)", line (\d+)', reason)
    return reason.strip().splitlines()[0][:200] + (f" ({place[1]}:{place[2]})" if place else "")
