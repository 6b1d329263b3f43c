"""Check the names and the kinds of options, which often come from a file or a command line.

pydantic does not fit: an environment's constructor has defaults to go by, but often no true types.
"""

import difflib
import inspect
from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from typing import Any, TypeVar

import numpy as np

from hrl_games.core.errors import InputError

Result = TypeVar("Result")


def call_with_options(
    function: Callable[..., Result], what: str, /, *arguments: Any, **options: Any
) -> Result:
    """Call `function`, whose options are its parameters that have a default."""
    check_options(what, options, defaults_of(function))
    return function(*arguments, **options)


def defaults_of(function: Callable[..., Any]) -> dict[str, Any]:
    parameters = inspect.signature(function).parameters.values()
    return {each.name: each.default for each in parameters if each.default is not each.empty}


def check_options(what: str, options: Mapping[str, Any], defaults: Mapping[str, Any]) -> None:
    """Refuse an unknown name, and a value such as the text "false", which would count as true."""
    for name, value in options.items():
        if name not in defaults:
            known = f"Its options are {', '.join(defaults)}" if defaults else "It takes none"
            raise InputError(f"{what} has no option {name!r}.{suggestion(name, defaults)} {known}")
        if isinstance(defaults[name], bool):
            true_or_false(name, value)
        elif isinstance(defaults[name], Real) and not isinstance(value, Real):
            raise InputError(f"{name} must be a number, got {value!r}")


def suggestion(name: str, known: Iterable[str]) -> str:
    """A question such as " Did you mean 'Taxi-v4'?", or nothing if no name is close."""
    spelling = {each.lower(): each for each in known}
    close = difflib.get_close_matches(name.lower(), spelling, n=1)
    return f" Did you mean {spelling[close[0]]!r}?" if close else ""


def true_or_false(name: str, value: object) -> None:
    if not (isinstance(value, Real | np.bool_) and value in (0, 1)):
        raise InputError(f"{name} must be true or false, got {value!r}")


def one_of(name: str, value: object, choices: Iterable[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, got {value!r}")
    return value
