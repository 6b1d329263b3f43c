"""Integer helpers that are plain Python when interpreted, and one instruction or none compiled."""

from typing import Any

from numba import types
from numba.extending import intrinsic, overload

from hrl_games.core.jit import INLINED


def unsigned(index: int) -> int:
    """`index`, which the caller promises is not negative.

    The promise spares compiled code the wrap-around of negative indices, a fifth of a step's time.
    """
    return index


def bit_length(number: int) -> int:
    """`int.bit_length` of a number that is not negative. Numba lacks it."""
    return int(number).bit_length()


@intrinsic  # type: ignore[untyped-decorator]
def _assume_unsigned(context: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.assume(builder.icmp_signed(">=", arguments[0], arguments[0].type(0)))
        return arguments[0]

    return types.int64(types.int64), emit


@intrinsic  # type: ignore[untyped-decorator]
def _leading_zeros(context: Any, number: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctlz(arguments[0], context.get_constant(types.boolean, False))

    return types.int64(types.int64), emit


overload(unsigned, INLINED)(lambda index: lambda index: _assume_unsigned(index))
overload(bit_length, INLINED)(lambda number: lambda number: 64 - _leading_zeros(number))
