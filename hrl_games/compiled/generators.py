"""`rng.integers(n)` and `rng.choice`, which Numba lacks, with the numbers that NumPy would draw.

Importing this module adds them. Neither allocates, so a learner that uses them stays quick.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import overload_method
from numba.np.random import generator_core, generator_methods, random_methods

from hrl_games.compiled.jit import inlined

_numbas_integers = generator_methods.NumPyRandomGeneratorType_integers
_SLACK = float(np.sqrt(np.finfo(np.float64).eps))  # how far from 1 NumPy lets chances sum


@inlined
def _below(rng: Any, count: int) -> int:
    """Lemire's method, on 32 bits where they suffice."""
    if count <= 0:
        raise ValueError("rng has nothing to draw from: the range or the array is empty")
    span, bits = np.uint64(count - 1), rng.bit_generator
    if span == 0:
        return 0
    if span < 0xFFFFFFFF:
        drawn = random_methods.buffered_bounded_lemire_uint32(bits, span)
    elif span == 0xFFFFFFFF:
        drawn = generator_core.next_uint32(bits)
    else:
        drawn = random_methods.bounded_lemire_uint64(bits, span)
    return int(np.int64(drawn))


@inlined
def _weighted(rng: Any, count: int, chances: Any) -> int:
    total, lowest = 0.0, 0.0
    for chance in chances:
        total, lowest = total + chance, min(lowest, chance)
    if len(chances) != count or lowest < 0 or not abs(total - 1) <= _SLACK:
        raise ValueError("p must hold a probability for each choice, and sum to 1")
    uniform, passed = rng.random(), 0.0
    for index in range(count - 1):
        passed += chances[index]
        if passed / total > uniform:
            return index
    return count - 1


def _integers(
    rng: Any,
    low: Any,
    high: Any = None,
    size: Any = None,
    dtype: Any = np.int64,
    endpoint: Any = False,
) -> Any:
    """Numba's own still serves every call that it knows."""
    if not _is_left_out(high):
        return lambda rng, low, high=None, size=None, dtype=np.int64, endpoint=False: (
            _numbas_integers(rng, low, high, size, dtype, endpoint)
        )
    if _is_left_out(size, dtype, endpoint) and isinstance(low, types.Integer):
        return lambda rng, low, high=None, size=None, dtype=np.int64, endpoint=False: _below(
            rng, types.int64(low)
        )
    return lambda rng, low, high=None, size=None, dtype=np.int64, endpoint=False: _numbas_integers(
        rng, 0, low, size, dtype, endpoint
    )


def _choice(rng: Any, a: Any, size: Any = None, replace: Any = True, p: Any = None) -> Any:
    """Only for one choice, from a range or a sequence."""
    if not _is_left_out(size, replace) or getattr(a, "ndim", 1) != 1:
        return None
    if not isinstance(a, types.Integer):
        return lambda rng, a, size=None, replace=True, p=None: a[rng.choice(len(a), p=p)]
    if _is_left_out(p):
        return lambda rng, a, size=None, replace=True, p=None: _below(rng, types.int64(a))
    return lambda rng, a, size=None, replace=True, p=None: _weighted(rng, types.int64(a), p)


def _is_left_out(*kinds: Any) -> bool:
    """Numba shows such an argument as its default value, or as one of two types."""
    return all(
        not isinstance(kind, types.Type) or isinstance(kind, types.NoneType | types.Omitted)
        for kind in kinds
    )


# A method for the target "cpu" comes before Numba's own, which are for any target.
overload_method(types.NumPyRandomGeneratorType, "integers", target="cpu", strict=False)(_integers)
overload_method(types.NumPyRandomGeneratorType, "choice", strict=False)(_choice)
