"""Call compiled code again and again on the same arguments, for a microsecond a call.

An ordinary call finds the type of each array and generator, and unpacks it. For the rules and two
agents that takes longer than a thousand steps of play. Here it is done once.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numba
from numba.experimental import structref

from hrl_games.compiled import jit, machine
from hrl_games.compiled.cache import keep_on_disk
from hrl_games.compiled.fingerprint import fingerprint
from hrl_games.compiled.methods import allocates, classes, is_built_in


@structref.register
class _PackedType(numba.types.StructRef):  # type: ignore[misc]
    pass


class _Packed(structref.StructRefProxy):  # type: ignore[misc]
    """Arguments in the form that compiled code reads, around the same arrays."""


structref.define_proxy(_Packed, _PackedType, ["arguments"])


def bound(function: Callable[..., int], *arguments: Any) -> Callable[[], int]:
    """`partial(function, *arguments)`, compiled. Change the arguments in place between calls.

    `function` is `inlined`, and any agents among the arguments are already `exposed`.
    """
    if jit.DISABLED:
        return partial(function, *arguments)
    pack, call = _compile(function, numba.typeof(arguments), tuple(classes(arguments)))
    result = partial(call, pack(arguments))
    vars(result)["arguments"] = arguments  # packing does not keep every Python object alive
    return result


@cache
def _compile(function: Any, kind: Any, kinds: tuple[type, ...]) -> tuple[Any, Any]:
    def pack(arguments: Any) -> Any:
        return _Packed(arguments)

    def call(packed: Any) -> Any:
        return function(*packed.arguments)

    code = fingerprint(function, kinds, list(map(allocates, kinds)), str(kind), machine.BODIES)

    def entry_point(wrapper: Any, argument: Any) -> Any:
        wrapper.__qualname__ = f"{wrapper.__name__}_{function.__name__}_{code}"
        dispatcher = numba.njit(wrapper, **jit.CALLED_FROM_PYTHON)
        if all(map(is_built_in, kinds)):
            keep_on_disk(dispatcher)
        return dispatcher.compile((argument,))

    return entry_point(pack, kind), entry_point(call, _PackedType([("arguments", kind)]))
