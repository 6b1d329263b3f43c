"""A digest of everything that Numba freezes into compiled code.

Numba's cache watches only a function's own file, and it treats globals as constants. Naming
compiled code by this digest means that an edit anywhere below it gives new code.
"""

import hashlib
from collections.abc import Iterator
from enum import Enum
from numbers import Number
from types import CodeType, FunctionType, ModuleType

import numpy as np

# Numba has its own implementations of these, and its cache is keyed by its version.
_LIBRARIES = {"builtins", "collections", "llvmlite", "math", "numba", "numpy", "scipy", "typing"}


def fingerprint(*things: object) -> str:
    """A digest of functions, classes and values, and of all that their code refers to."""
    digest = hashlib.blake2b(digest_size=8)
    for piece in _pieces(things, {}):
        digest.update(piece + b"\0")
    return digest.hexdigest()


def _pieces(thing: object, seen: dict[int, object]) -> Iterator[bytes]:
    thing = getattr(thing, "py_func", getattr(thing, "_defn", thing))  # a dispatcher, an intrinsic
    if isinstance(thing, FunctionType | type):
        yield f"{thing.__module__}.{thing.__qualname__}".encode()
        if id(thing) not in seen and str(thing.__module__).partition(".")[0] not in _LIBRARIES:
            seen[id(thing)] = thing
            yield from _pieces(_parts(thing), seen)
    elif isinstance(thing, CodeType):
        yield thing.co_code
        yield from _pieces((thing.co_names, thing.co_consts), seen)
    elif isinstance(thing, tuple | list):
        yield f"{type(thing).__name__} {len(thing)}".encode()
        for item in thing:
            yield from _pieces(item, seen)
    elif isinstance(thing, np.ndarray):
        yield f"{thing.dtype}{thing.shape}".encode() + thing.tobytes()
    elif isinstance(thing, frozenset):
        yield repr(sorted(map(repr, thing))).encode()
    elif isinstance(thing, Enum | Number | np.generic | str | bytes):
        yield repr(thing).encode()
    else:
        yield type(thing).__name__.encode()


def _parts(thing: FunctionType | type) -> list[object]:
    if isinstance(thing, type):
        members = [item for base in thing.__mro__ for item in vars(base).items()]
        methods = [
            (name, member)
            for name, member in members
            if isinstance(getattr(member, "py_func", member), FunctionType) and name[:2] != "__"
        ]
        return [getattr(thing, "_fields", ()), methods]
    names = sorted(_names(thing.__code__))
    values = [cell.cell_contents for cell in thing.__closure__ or ()]
    values += [thing.__globals__[name] for name in names if name in thing.__globals__]
    modules: list[ModuleType] = []
    for value in values:  # grows as it goes, to follow `package.module.CONSTANT`
        if isinstance(value, ModuleType) and value not in modules:
            modules.append(value)
            if value.__name__.partition(".")[0] not in _LIBRARIES:
                values += [vars(value)[name] for name in names if name in vars(value)]
    return [thing.__code__, thing.__defaults__, values]


def _names(code: CodeType) -> set[str]:
    inner = [_names(item) for item in code.co_consts if isinstance(item, CodeType)]
    return set(code.co_names).union(*inner)
