"""What float64 can tell about a value.

The *size* of a value is the discounted sum of the absolute rewards met from there. Round-off is a
share of that size, so a reward that is not met adds none.
"""

import numpy as np

EPSILON = float(np.finfo(np.float64).eps)

TINY = 1e-290
"""A value of a smaller size may have lost digits to underflow."""

UNDERFLOW = (
    f"some values are below {TINY:g}, where float64 cannot tell them apart. A reward is too far "
    "away for its discount, or too unlikely"
)

_E_FOLDS = 745
"""How many times a float can shrink by a factor of e before it is 0."""


def value_error(discount: float, n_states: int) -> float:
    """The error of a solved value as a share of its size, given the discount of one step.

    Each step on the way to a reward adds round-off, so it grows with the horizon and the world.
    """
    horizon = 1 / (1 - discount)
    return max(2.5e-12, EPSILON * (4 * horizon + min(n_states, _E_FOLDS * horizon)))
