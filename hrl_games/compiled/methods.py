"""Let compiled code call the ordinary methods of agents that are `NamedTuple`s."""

from collections.abc import Iterator
from functools import cache
from types import FunctionType
from typing import Any, Literal, TypeAlias, TypeVar

from numba import njit, types
from numba.core.compiler import Compiler
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate
from numba.extending import infer_getattr, lower_builtin

from hrl_games.compiled import generators  # noqa: F401  (for the methods of users)
from hrl_games.compiled.fingerprint import fingerprint
from hrl_games.compiled.jit import INLINED, NO_REFERENCE_COUNTS, REFERENCE_COUNTS

Kind = TypeVar("Kind", bound=type)

Mode: TypeAlias = Literal["lean", "allocating"]
MODES: tuple[Mode, ...] = ("lean", "allocating")
"""In the order to try them. Code that allocates must count references, which is slow."""

_USERS = {"boundscheck": True, "pipeline_class": Compiler}  # with Numba's own, they may print

_dispatchers: dict[type, dict[str, Any]] = {}
_twins: dict[tuple[str, Mode], type] = {}


def is_named_tuple(thing: object) -> bool:
    return isinstance(thing, tuple) and hasattr(thing, "_fields")


def classes(agent: object) -> Iterator[type]:
    """The classes of `agent` and of every `NamedTuple` inside it."""
    if isinstance(agent, tuple):
        if is_named_tuple(agent):
            yield type(agent)
        for part in agent:
            yield from classes(part)


def is_built_in(cls: type) -> bool:
    return cls.__module__.startswith("hrl_games.")


def allocating(cls: Kind) -> Kind:
    """Say that the methods of a built-in class create arrays or lists.

    A user's class need not say so, since it is tried in each of `MODES`. That would cost a built-in
    one a compile in every process, where it could have loaded its code from disk.
    """
    cls._allocates = True  # type: ignore[attr-defined]
    return cls


def allocates(cls: type) -> bool:
    """Whether `cls` or a base is marked `allocating`."""
    return getattr(cls, "_allocates", False)


def exposed(agent: Any, mode: Mode = "lean") -> Any:
    """`agent`, around the same arrays, with methods that compiled code can call.

    Numba tells classes apart by name and freezes their globals. So each user's class gives way to a
    twin named by its fingerprint, and an edited class never meets old code. The twins are compiled
    in `mode`, and their indices are checked.
    """
    if not isinstance(agent, tuple):
        return agent
    parts = [exposed(part, mode) for part in agent]
    if not is_named_tuple(agent):
        return tuple(parts)
    cls: type = type(agent)
    if built_in := is_built_in(cls):
        mode = "allocating" if allocates(cls) else "lean"
    else:
        digest = fingerprint(cls)
        if (digest, mode) not in _twins:
            _twins[digest, mode] = type(f"{cls.__name__}_{digest}_{mode}", (cls,), _methods(cls))
        cls = _twins[digest, mode]
    if cls not in _dispatchers:
        counting = REFERENCE_COUNTS if mode == "allocating" else NO_REFERENCE_COUNTS
        options = {**INLINED, **counting, **({"boundscheck": False} if built_in else _USERS)}
        _dispatchers[cls] = {}
        for name, method in _methods(cls).items():
            _lowering(name)
            _dispatchers[cls][name] = njit(method, **options)
    return tuple.__new__(cls, parts)


def _methods(cls: type) -> dict[str, Any]:
    members = {name: member for base in cls.__mro__[::-1] for name, member in vars(base).items()}
    return {
        name: member
        for name, member in members.items()
        if isinstance(member, FunctionType) and not name.startswith("__")
    }


@infer_getattr
class _Methods(AttributeTemplate):  # type: ignore[misc]
    """Types `agent.method(...)` as a call of that method's own dispatcher."""

    key = types.BaseNamedTuple

    def generic_resolve(self, agent: Any, name: str) -> Any:
        method = _dispatchers.get(agent.instance_class, {}).get(name)
        if method is None:
            return None

        class Call(AbstractTemplate):  # type: ignore[misc]
            key = _lowering(name)

            def generic(self, arguments: Any, keywords: Any) -> Any:
                function = types.Dispatcher(method)
                call = function.get_call_type(self.context, (agent, *arguments), keywords)
                return call.as_method()

        return types.BoundFunction(Call, agent)


@cache
def _lowering(name: str) -> object:
    """Register how to emit a call of any method with this name, and give its key."""
    key = (types.BaseNamedTuple, f"hrl_games.{name}")

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        method = _dispatchers[signature.args[0].instance_class][name]
        call = context.get_function(types.Dispatcher(method), signature)
        context.add_linking_libs(getattr(call, "libs", ()))
        return call(builder, arguments)

    lower_builtin(key, types.BaseNamedTuple, types.VarArg(types.Any))(emit)
    return key
