"""Tell whether the user's own code has changed since it gave a result.

A digest is taken from the loaded objects, not from files. So it is of the code that will really
run, in a notebook too, and comments and unrelated parts of a file make no difference.
"""

import dataclasses
import dis
import functools
import hashlib
import importlib
import importlib.util
import inspect
import pkgutil
import site
import sys
import sysconfig
from argparse import Namespace
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from enum import Enum
from numbers import Number
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType, NoneType, SimpleNamespace
from typing import Any, TypeAlias

import numpy as np

Digests: TypeAlias = dict[str, str]
"""By `module:Name`. What cannot be imported here has none."""

_PLAIN = (Number, str, bytes, range, slice, NoneType, Enum, np.generic)
_NAMED = (FunctionType, type(len), np.ufunc, type(np.mean))
_WRAPPED = ("py_func", "__wrapped__", "func")

_before_use: dict[str, str] = {}


@contextmanager
def in_use(names: Iterable[str]) -> Iterator[Digests]:
    """The digests of `names`, which are imported.

    What the code does to itself in this block, such as counting its calls, is no edit.
    """
    digests = digests_of(names)
    try:
        yield digests
    finally:
        for name, before in digests.items():
            _before_use[_digest(name)] = before


def digests_of(names: Iterable[str]) -> Digests:
    found = {name: _digest(name) for name in dict.fromkeys(names)}
    return {name: _before_use.get(digest, digest) for name, digest in found.items() if digest}


def edits(old: Mapping[str, Any], new: Digests) -> str | None:
    """In words, what differs between two sets of digests."""
    for name, digest in new.items():
        python = str(old.get(name, digest)).partition(" ")[0]
        if python != sys.implementation.cache_tag:
            return f"the code of {name} ran on another Python, {python}, and cannot be compared"
        if old.get(name, digest) != digest:
            return f"the code of {name} has changed"
    return None


def _digest(name: str) -> str:
    try:
        root = _resolve(name)
    except Exception:  # running it will report that
        return ""
    hashed, package = hashlib.sha256(), name.partition(":")[0].partition(".")[0]
    seen: dict[int, tuple[int, object]] = {}
    waiting = [root]
    while waiting:
        thing = waiting.pop()
        if isinstance(thing, _PLAIN):
            hashed.update(f"{thing!r}\0".encode())
        elif id(thing) in seen:
            hashed.update(f"as {seen[id(thing)][0]}\0".encode())
        else:
            if not isinstance(thing, tuple | frozenset):  # Python shares equal ones as it likes
                seen[id(thing)] = len(seen), thing
            parts = _parts(thing, package)
            hashed.update(f"{type(thing).__name__} {len(parts)}\0".encode())
            waiting += parts
    return f"{sys.implementation.cache_tag} {hashed.hexdigest()[:32]}"


def _resolve(name: str) -> Any:
    """The learner that `name` stands for, or the maker and the options of its environment."""
    with suppress(AttributeError, ValueError):
        if hasattr(found := pkgutil.resolve_name(name), "bind"):
            return found
    import gymnasium

    from hrl_games.worlds.environments import registered_id

    module, _, environment = name.partition(":")
    importlib.import_module(module)
    spec = gymnasium.spec(registered_id(environment) or environment)
    maker = spec.entry_point
    return [pkgutil.resolve_name(maker) if isinstance(maker, str) else maker, spec.kwargs]


def _parts(thing: Any, package: str) -> list[Any]:
    """What decides how `thing` behaves. A library's function or class is known by its name."""
    if isinstance(thing, tuple | list):
        named = [type(thing)] if hasattr(thing, "_fields") else []
        return [*named, *thing]
    if isinstance(thing, set | frozenset):
        return sorted(repr(item) for item in thing if isinstance(item, (*_PLAIN, tuple)))
    if isinstance(thing, dict):
        return list(thing.items())
    if isinstance(thing, np.ndarray):
        return [thing.shape, thing.tolist() if thing.dtype.hasobject else _hex(thing.tobytes())]
    if isinstance(thing, CodeType):
        steps = [(step.opname, step.argval) for step in dis.get_instructions(thing)]
        return [thing.co_varnames, *(step for step in steps if step[0] != "NOP")]
    if isinstance(thing, MethodType):
        return [thing.__func__, thing.__self__]
    if isinstance(thing, classmethod | staticmethod):
        return [thing.__func__]
    if isinstance(thing, property):
        return [thing.fget, thing.fset]
    if isinstance(thing, functools.partial):
        return [thing.func, thing.args, thing.keywords]
    if isinstance(thing, ModuleType):
        return [thing.__name__]  # a function that uses it lists the members that it names
    if isinstance(thing, FunctionType) and _is_users(thing.__globals__, package):
        return _function_parts(thing, package)
    if isinstance(thing, type):
        if not _is_users(_namespace(thing), package):
            return [thing.__qualname__]
        members = [(k, v) for k, v in vars(thing).items() if k[:2] != "__" or callable(v)]
        return [thing.__bases__, *members]
    record = dataclasses.is_dataclass(thing) or isinstance(thing, SimpleNamespace | Namespace)
    if record or _is_users(_namespace(type(thing)), package):
        return [type(thing), getattr(thing, "__dict__", None)]
    name = thing.__name__ if isinstance(thing, _NAMED) else None
    return [name, *(inspect.getattr_static(thing, each, None) for each in _WRAPPED)]


def _function_parts(function: FunctionType, package: str) -> list[Any]:
    steps = list(_steps(function.__code__))
    values = []
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # an empty cell
            values.append(cell.cell_contents)
    namespace = function.__globals__
    values += [namespace.get(s.argval) for s in steps if s.opname in ("LOAD_GLOBAL", "LOAD_NAME")]
    imported = [step.argval for step in steps if step.opname == "IMPORT_NAME"]
    names = sorted({step.argval for step in steps if step.opcode in dis.hasname})
    values += _imports(imported, names, namespace.get("__package__"), package)
    modules = []
    for value in values:  # grows as it goes, to follow `package.module.CONSTANT`
        if isinstance(value, ModuleType) and value not in modules:
            modules.append(value)
            if _is_users(members := vars(value), package):
                values += [members[name] for name in names if name in members]
    return [function.__code__, function.__defaults__, function.__kwdefaults__, values]


def _steps(code: CodeType) -> Iterator[dis.Instruction]:
    for step in dis.get_instructions(code):
        yield step
        if isinstance(step.argval, CodeType):
            yield from _steps(step.argval)


def _imports(modules: list[str], names: list[str], here: str | None, package: str) -> list[Any]:
    """The user's modules that a function imports in its body, by full or by relative name."""
    found = []
    for module in [*modules, *(f"{here}.{each}".rstrip(".") for each in modules if here)]:
        with suppress(Exception):  # the function may never get as far as this import
            spec = importlib.util.find_spec(top := module.partition(".")[0])
            if spec and _is_users({"__name__": top, "__file__": spec.origin}, package):
                found.append(__import__(module, fromlist=names))
    return found


def _namespace(kind: type) -> Mapping[str, Any]:
    """The globals of the module that defined `kind`."""
    return getattr(sys.modules.get(kind.__module__), "__dict__", {"__name__": kind.__module__})


def _is_users(namespace: Mapping[str, Any], package: str) -> bool:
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
