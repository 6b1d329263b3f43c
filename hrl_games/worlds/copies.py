"""A private copy of an environment, as it is now.

`copy.deepcopy` will not do. It lets a class rebuild itself from its constructor's arguments, as
`EzPickle` does, which loses later edits. And it shares functions, so one that refers to the
environment would go on reading and changing the original. A pickler lets us decide both; its bytes
never leave this module.
"""

import functools
import gc
import io
import pickle
import threading
from collections.abc import Hashable, Iterator
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any
from weakref import ReferenceType

import gymnasium
from gymnasium.utils import EzPickle

from hrl_games.core.errors import InputError

_SHARED = (type, ModuleType, CodeType, ReferenceType, property)
_FUNCTIONS = (FunctionType, type(functools.cache(abs)))
_LOCKS = (type(threading.Lock()), type(threading.RLock()))


def private_copy(env: Any) -> Any:
    """A copy of `env` that draws nothing, and that can be played without touching `env`."""
    stream = io.BytesIO()
    writer = _Writer(stream, env)
    try:
        writer.dump(env)
        private = _Reader(io.BytesIO(stream.getvalue()), writer.kept).load()
    except (TypeError, ValueError, RuntimeError, AttributeError, pickle.PickleError) as error:
        raise InputError(f"it cannot be copied: {error}") from None
    private.render_mode = None
    return private


class _Writer(pickle.Pickler):
    def __init__(self, stream: io.BytesIO, env: Any) -> None:
        super().__init__(stream)
        self.kept: dict[int, Any] = {}
        """What the copy holds in place of each object that is not copied."""
        held = vars(env).values()
        self._drawn = {id(value) for value in held if _drawn(value)}
        self._parts = {id(env), *(id(value) for value in held if _changeable(value))}

    def persistent_id(self, value: Any) -> int | None:
        if id(value) in self._drawn:
            stand_in: Any = None
        elif isinstance(value, _LOCKS):
            stand_in = threading.RLock()
        elif isinstance(value, io.IOBase) and (value.closed or not value.readable()):  # a log
            stand_in = io.StringIO() if isinstance(value, io.TextIOBase) else io.BytesIO()
        elif isinstance(value, _Shared):
            stand_in = value.value
        elif isinstance(value, _SHARED) or (
            isinstance(value, _FUNCTIONS) and not self._leads_to_env(value)
        ):
            stand_in = value
        else:
            return None
        self.kept[id(stand_in)] = stand_in
        return id(stand_in)

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, gymnasium.Env | EzPickle):
            state = object.__getstate__(value)  # all attributes, whatever the class would save
            return _blank, (type(value),), state, None, None, _fill
        if isinstance(value, MethodType):
            return MethodType, (value.__func__, value.__self__)
        if isinstance(value, CellType):
            return CellType, (), gc.get_referents(value), None, None, _fill_cell
        if isinstance(value, FunctionType):
            cells = [self._copied_if_needed(cell) for cell in value.__closure__ or ()]
            names = {name: self._copied_if_needed(item) for name, item in _globals(value)}
            arguments = value.__code__, _Shared(value.__globals__), tuple(cells)
            rest = names, value.__defaults__, value.__kwdefaults__, vars(value)
            return _function, arguments, rest, None, None, _fill_function
        return NotImplemented

    def _copied_if_needed(self, value: Any) -> Any:
        return value if self._leads_to_env(value) else _Shared(value)

    def _leads_to_env(self, value: Any) -> bool:
        waiting, seen = [value], set()
        while waiting:
            if id(value := waiting.pop()) in self._parts:
                return True
            if id(value) in seen or isinstance(value, _SHARED):
                continue
            seen.add(id(value))
            if isinstance(value, FunctionType):
                waiting += [value.__closure__, value.__defaults__, value.__kwdefaults__]
                waiting += [item for _, item in _globals(value)]
            else:
                waiting += gc.get_referents(value)
        return False


class _Reader(pickle.Unpickler):
    def __init__(self, stream: io.BytesIO, kept: dict[int, Any]) -> None:
        super().__init__(stream)
        self._kept = kept

    def persistent_load(self, key: int) -> Any:
        return self._kept[key]


class _Shared:
    """Marks a value that the copy shares with the original."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _drawn(value: Any) -> bool:
    """Whether `value` is a window or holds images, which cannot be copied."""
    if isinstance(value, list | tuple | dict) and value:
        return _drawn(next(iter(value.values() if isinstance(value, dict) else value)))
    return type(value).__module__.startswith("pygame")


def _changeable(value: Any) -> bool:
    has_attributes = hasattr(value, "__dict__") and not callable(value)
    return has_attributes or not isinstance(value, Hashable)


def _globals(function: FunctionType) -> Iterator[tuple[str, Any]]:
    """The global variables that `function` may use."""
    codes = [function.__code__]
    for code in codes:  # grows as it goes, since functions nest
        codes += [each for each in code.co_consts if isinstance(each, CodeType)]
        for name in code.co_names:
            if name in function.__globals__:
                yield name, function.__globals__[name]


def _blank(kind: type) -> Any:
    return object.__new__(kind)


def _fill(blank: Any, state: Any) -> None:
    attributes, slots = state if isinstance(state, tuple) else (state, {})
    vars(blank).update(attributes or {})
    for name, value in slots.items():
        object.__setattr__(blank, name, value)


def _fill_cell(cell: CellType, contents: list[Any]) -> None:
    (cell.cell_contents,) = contents


def _function(code: CodeType, names: dict[str, Any], cells: tuple[CellType, ...]) -> FunctionType:
    return FunctionType(code, dict(names), closure=cells)


def _fill_function(function: FunctionType, rest: tuple[Any, ...]) -> None:
    names, function.__defaults__, function.__kwdefaults__, function.__dict__ = rest
    function.__globals__.update(names)
