"""Helpers that are plain Python when interpreted, and an instruction or none when compiled."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload
from numpy.typing import NDArray

from hrl_games.compiled.jit import INLINED, NO_REFERENCE_COUNTS

Fields = TypeVar("Fields", bound=tuple[Any, ...])
Array = TypeVar("Array", bound=NDArray[Any])

BODIES: list[Callable[..., Any]] = []
"""What the helpers are compiled from, for the fingerprint of code that calls them."""


def unsigned(index: int) -> int:
    """`index`, which the caller promises is not negative.

    Compiled, it clears the sign bit, which spares later uses the wrap-around of negative indices.
    """
    return index


def prefetch(array: Any, index: Any) -> None:
    """Hint that `array[index]`, of a contiguous vector, is needed soon. Any index is harmless."""


def as_index(number: Any) -> int:
    """`number` if it is an integer, and otherwise -1."""
    try:
        return operator.index(number)
    except TypeError:
        return -1


def detached(array: Array) -> Array:
    """A copy of `array` to keep. Compiled code, which may not allocate, gets `array` itself."""
    return array.copy()


def if_given(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function(optional, value, ...)`, or just `value` where `optional` is `None`.

    Compiled, the type decides. So `None` costs nothing, and the two results may differ in type.
    """

    def call(optional: Any, *rest: Any) -> Any:
        return rest[0] if optional is None else function(optional, *rest)

    def body_for(optional: Any, *rest: Any) -> Any:
        if isinstance(optional, types.NoneType):
            return lambda optional, *rest: rest[0]
        return lambda optional, *rest: function(optional, *rest)

    # Not among the `BODIES`, or fingerprints would depend on which modules have been imported.
    _overload(call, body_for)
    return call


def bit_length(number: int) -> int:
    """`int.bit_length` of a number that is not negative. Numba lacks it."""
    return int(number).bit_length()


def power(base: float, exponent: int) -> float:
    """`base ** exponent`, for an exponent that is not negative, rounded as compiled code does.

    Numba multiplies by repeated squaring, which differs from Python's `**` in the last bits.
    """
    if exponent > 0x10000:
        return base**exponent
    result = 1.0
    while exponent:
        if exponent & 1:
            result *= base
        base, exponent = base * base, exponent >> 1
    return result


def quick_constructor(cls: type[Fields]) -> Callable[[tuple[Any, ...]], Fields]:
    """Makes the `NamedTuple` from a plain tuple, in half the time of its own constructor."""
    construct = partial(tuple.__new__, cls)
    _compile_as(construct, lambda fields: cls(*fields))
    return construct


@intrinsic  # type: ignore[untyped-decorator]
def _leading_zeros(context: Any, number: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctlz(arguments[0], context.get_constant(types.boolean, False))

    return types.int64(types.int64), emit


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(context: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        # LLVM's flags: for reading, into every level of the cache, and data rather than code.
        given = [address, *map(cgutils.int32_t, (0, 3, 1))]
        kind = cgutils.ir.FunctionType(cgutils.ir.VoidType(), [each.type for each in given])
        builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), given
        )

    return types.none(array, types.int64), emit


def _as_index_for(kind: Any) -> Any:
    if isinstance(kind, types.Integer):
        return lambda number: types.int64(number)
    return lambda number: -1


def _overload(function: Any, body_for: Any) -> None:
    """Compiled, `function` is what `body_for` gives for the types of the arguments."""
    overload(function, {**INLINED, **NO_REFERENCE_COUNTS}, strict=False)(body_for)


def _compile_by_type(function: Any, body_for: Any) -> None:
    _overload(function, body_for)
    BODIES.append(body_for)


def _compile_as(function: Any, body: Any) -> None:
    _compile_by_type(function, lambda *_: body)


BODIES.append(if_given)
_compile_by_type(as_index, _as_index_for)
_compile_as(detached, lambda array: array)
_compile_as(unsigned, lambda index: types.int64(index) & 0x7FFF_FFFF_FFFF_FFFF)
_compile_as(bit_length, lambda number: 64 - _leading_zeros(number))
_compile_as(prefetch, lambda array, index: _prefetch(array, types.int64(index)))
_compile_as(power, lambda base, exponent: base**exponent)
