"""Array types, and the checks that turn users' numbers into clean ones."""

import math
from numbers import Integral, Real
from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hrl_games.core.errors import InputError, TooLargeError

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]
Kind = TypeVar("Kind")

ROUNDING = 1e-5
"""How far from 1 probabilities may sum and still count as rounded. Float32 stays well inside."""
_ROUND_OFF = 1e-14
"""How far from 1 float64 arithmetic alone may leave such a sum."""
NOT_CHOICES = "If its numbers are choices among n, write np.eye(n)[choices]"


def instance(name: str, value: object, kind: type[Kind]) -> Kind:
    """`value`, if it is a `kind`."""
    if not isinstance(value, kind):
        raise InputError(f"{name} must be a {kind.__name__}, got {type(value).__name__}")
    return value


def whole_number(name: str, value: object, least: int, most: float = math.inf) -> int:
    """`value` as an int from `least` to `most`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, got {value!r}")
    if int(value) > most:
        raise TooLargeError(f"{name} may be at most {most:,}, got {int(value):,}")
    return int(value)


def real_number(name: str, value: object, least: float = -math.inf) -> float:
    """`value` as a finite float of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"{name} must be a finite number, got {value!r}")
    if float(value) < least:
        raise InputError(f"{name} must be at least {least:g}, got {value!r}")
    return float(value)


def discount_factor(name: str, value: object) -> float:
    """`value` as a float strictly between 0 and 1."""
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise InputError(f"{name} must lie strictly between 0 and 1, got {value!r}")
    return float(value)


def finite_array(name: str, values: ArrayLike) -> Floats:
    """A C-ordered float64 copy of `values`, with no NaN or infinity."""
    array = float_array(name, values)
    require_finite(name, array)
    return array


def float_array(name: str, values: ArrayLike) -> Floats:
    """A C-ordered float64 copy of `values`."""
    try:
        return np.asarray(values).astype(np.float64, order="C", casting="same_kind")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a rectangular array of real numbers: {error}") from None


def indices(name: str, values: ArrayLike, limit: int) -> Ints:
    """`values` as whole numbers from 0 to `limit - 1`. It may be the same array."""
    whole = np.asarray(values) if isinstance(values, np.ndarray) else np.empty(0)
    if whole.dtype.kind in "biu" and whole.size and whole.min() >= 0 and whole.max() < limit:
        return whole.astype(np.int64, copy=False)
    array = finite_array(name, values)
    if (bad := array[(array < 0) | (array >= limit) | (array != np.floor(array))]).size:
        raise InputError(f"{name} holds {bad[0]:g}; expected whole numbers from 0 to {limit - 1}")
    return array.astype(np.int64)


def require_finite(name: str, array: Floats) -> None:
    if not np.isfinite(array).all():
        where = np.argwhere(~np.isfinite(array))[0].tolist()
        raise InputError(f"{name}{where} is {array[tuple(where)]}; every entry must be finite")


def require_shape(name: str, shape: tuple[int, ...], expected: tuple[int, ...], axes: str) -> None:
    if shape != expected:
        raise InputError(f"{name} has shape {shape}; expected {axes} = {expected}")


def distributions(name: str, values: ArrayLike) -> Floats:
    """A copy of `values` whose last axis holds probabilities, rescaled to undo rounding."""
    array = finite_array(name, values)
    if array.ndim == 0 or array.size == 0:
        raise InputError(f"{name} has shape {array.shape}; it must hold probabilities")
    if array.min() < 0:
        where = np.argwhere(array < 0)[0].tolist()
        raise InputError(f"{name}{where} is {array[tuple(where)]:g}, a negative probability")
    totals = np.einsum("...i->...", array)[..., None]
    if np.abs(totals - 1).max() > ROUNDING:
        where = np.argwhere(np.abs(totals - 1) > ROUNDING)[0].tolist()
        fault = f"{name}{where[:-1] or ''} sums to {totals[tuple(where)]:.9g}, not 1"
        choices = (array == np.round(array)).all() and (array.max() > 1 or array.ndim == 1)
        raise InputError(f"{fault}: it needs probabilities. {NOT_CHOICES}" if choices else fault)
    array /= rescaling(totals)
    return array


def rescaling(totals: Floats) -> Floats:
    """What to divide probabilities by. Round-off is left alone, so that a reload changes no bit."""
    return np.where(np.abs(totals - 1) > _ROUND_OFF, totals, 1.0)
