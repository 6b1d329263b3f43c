"""A digest of an object, and of all of the user's own code and data that it uses.

Functions count as Python compiled them, so comments make no difference. A value that a module
computes counts by its source. Any other value, and each one in a notebook, counts by what it holds.
"""

import dataclasses
import dis
import functools
import hashlib
import importlib.util
import inspect
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import Enum
from numbers import Number
from pathlib import Path
from types import (
    CodeType,
    FunctionType,
    MappingProxyType,
    MethodType,
    ModuleType,
    NoneType,
)
from typing import Any, TypeAlias

import numpy as np

from hrl_games.storage.code_source import globals_read, instructions, source_of

Namespace: TypeAlias = dict[str, Any]

_PLAIN = (Number, str, bytes, range, slice, NoneType, Enum, np.generic)
_NAMED = (FunctionType, type(len), np.ufunc, type(np.mean))
_WRAPPED = ("py_func", "__wrapped__", "func", "registry")


@dataclasses.dataclass
class Variable:
    """A global variable of a module."""

    namespace: Namespace
    name: str


def digest_of(root: Any, package: str) -> str:
    """`package` is the user's own even if it is installed."""
    hashed, waiting = hashlib.sha256(), [root]
    seen: dict[object, tuple[int, object]] = {}
    while waiting:
        thing = waiting.pop()
        key: object = id(thing)
        if isinstance(thing, Variable):  # a spawned process has two copies of a script's globals
            key = thing.namespace.get("__file__", id(thing.namespace)), thing.name
        if isinstance(thing, _PLAIN):
            hashed.update(f"{thing!r}\0".encode())
        elif key in seen:
            hashed.update(f"as {seen[key][0]}\0".encode())
        else:
            if not isinstance(thing, tuple | frozenset | CodeType):  # shared as Python likes
                seen[key] = len(seen), thing
            parts = _parts(thing, package)
            hashed.update(f"{type(thing).__name__} {len(parts)}\0".encode())
            waiting += parts
    return hashed.hexdigest()[:32]


def _parts(thing: Any, package: str) -> list[Any]:
    """What decides how `thing` behaves. A library's function or class is known by its name."""
    match thing:
        case Variable(namespace, name):
            return _variable_parts(namespace, name, package)
        case tuple() | list():
            return [type(thing), *thing]
        case set() | frozenset():
            return sorted(repr(item) for item in thing if isinstance(item, (*_PLAIN, tuple)))
        case dict() | MappingProxyType():
            return [type(thing), getattr(thing, "default_factory", None), *thing.items()]
        case np.ndarray():
            return [thing.shape, thing.tolist() if thing.dtype.hasobject else _hex(thing.tobytes())]
        case CodeType():
            return [thing.co_varnames, *((s.opname, s.argval) for s in instructions(thing))]
        case MethodType():
            return [thing.__func__, thing.__self__]
        case classmethod() | staticmethod():
            return [thing.__func__]
        case property():
            return [thing.fget, thing.fset]
        case functools.partial():
            return [thing.func, thing.args, thing.keywords]
        case ModuleType():
            return [thing.__name__]  # code that uses it lists the members that it names
        case FunctionType() if _is_users(thing.__globals__, package):
            return _function_parts(thing, package)
        case type() if _is_users(namespace := _namespace(thing), package):
            members = [(k, v) for k, v in vars(thing).items() if k[:2] != "__" or callable(v)]
            definition = _definition(namespace, thing.__qualname__)
            return [thing.__bases__, *_not_computed(members, namespace), *definition]
        case type():
            return [thing.__qualname__]
    return _object_parts(thing, package)


def _object_parts(thing: Any, package: str) -> list[Any]:
    with suppress(Exception):  # what cannot be pickled is known by its type
        if _is_users(_namespace(type(thing)), package):
            return [type(thing), object.__getstate__(thing)]
        wrapped = [inspect.getattr_static(thing, each, None) for each in _WRAPPED]
        if isinstance(thing, _NAMED) or any(map(callable, wrapped)):
            return [thing.__name__ if isinstance(thing, _NAMED) else None, *wrapped]
        return [list(x) if isinstance(x, Iterator) else x for x in thing.__reduce_ex__(4)]
    return []


def _variable_parts(namespace: Namespace, name: str, package: str) -> list[Any]:
    value = namespace.get(name)
    if not (_is_users(namespace, package) and (source := source_of(namespace))):
        return [value]
    statements = [_code_parts(code, namespace, package) for code in source.statements(name, value)]
    return [None if source.computes(name, value) else value, *statements]


def _function_parts(function: FunctionType, package: str) -> list[Any]:
    code, namespace, held = function.__code__, function.__globals__, []
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # an empty cell
            held.append(cell.cell_contents)
    names, values = code.co_varnames[: code.co_argcount], function.__defaults__ or ()
    defaults = dict(zip(names[::-1], values[::-1], strict=False)) | (function.__kwdefaults__ or {})
    return [
        *_code_parts(code, namespace, package, held),
        *_not_computed(defaults.items(), namespace),
        *_definition(namespace, code.co_qualname),
    ]


def _code_parts(
    code: CodeType, namespace: Namespace, package: str, held: Iterable[Any] = ()
) -> list[Any]:
    """`code`, the values `held` in its closure, and the variables that it may read."""
    steps = list(instructions(code))
    names = sorted({step.argval for step in steps if step.opcode in dis.hasname})
    # A script's `__name__` is another in a spawned process, and `__file__` moves with its folder.
    used = [Variable(namespace, name) for name in globals_read(steps) if name[:2] != "__"]
    modules, values = [], [*held, *_imports(steps, names, namespace, package)]
    values += [namespace.get(each.name) for each in used]
    for value in values:  # grows as it goes, to follow `package.module.CONSTANT`
        if isinstance(value, ModuleType) and value not in modules:
            modules.append(value)
            if _is_users(members := vars(value), package):
                named = [name for name in names if name in members and name[:2] != "__"]
                used += [Variable(members, name) for name in named]
                values += [members[name] for name in named]
    return [code, *held, *used]


def _definition(namespace: Namespace, qualified_name: str) -> list[Variable]:
    """The variable whose source holds that function or class, unless a function made it."""
    in_source = "<" not in qualified_name and source_of(namespace)
    return [Variable(namespace, qualified_name.partition(".")[0])] if in_source else []


def _not_computed(items: Iterable[tuple[str, Any]], namespace: Namespace) -> list[Any]:
    source = source_of(namespace)
    return [item for item in items if not (source and source.computes(*item))]


def _imports(
    steps: list[dis.Instruction], names: list[str], namespace: Namespace, package: str
) -> Iterator[ModuleType]:
    """The user's modules that `steps` import."""
    for level, step in zip(steps, steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            with suppress(Exception):  # the code may never get as far as this import
                name = "." * level.argval + step.argval
                name = importlib.util.resolve_name(name, namespace.get("__package__"))
                spec = importlib.util.find_spec(top := name.partition(".")[0])
                if spec and _is_users({"__name__": top, "__file__": spec.origin}, package):
                    yield __import__(name, fromlist=names)


def _namespace(kind: type) -> Namespace:
    """The globals of the module that defined `kind`."""
    return getattr(sys.modules.get(kind.__module__), "__dict__", {"__name__": kind.__module__})


def _is_users(namespace: Namespace, package: str) -> bool:
    """Whether a module is in the named `package`, or else is no installed library."""
    top, file = str(namespace.get("__name__")).partition(".")[0], namespace.get("__file__")
    if top in (package, "__main__", "__mp_main__"):
        return top != "hrl_games"
    if top == "hrl_games" or top in sys.stdlib_module_names:
        return False
    return Path(file).suffix == ".py" and not _installed(file) if file else "__path__" in namespace


@functools.cache
def _installed(file: str) -> bool:
    homes = [sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()]
    return any(map(Path(file).is_relative_to, homes))


def _hex(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
