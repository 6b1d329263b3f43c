"""The two-timescale ODE (Eq. 11) and its slow limit (Eq. 15), through SciPy."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from hrl_games.analysis.theory.fields import MeanField
from hrl_games.analysis.theory.trajectory import Trajectory, require_trajectory_room
from hrl_games.core.arrays import Floats, finite_array, real_number
from hrl_games.core.errors import InputError
from hrl_games.game.pair import Pair

_MOST_DENSE = 500
"""LSODA copes with a small epsilon, but holds a dense Jacobian, so larger systems get RK45."""


def solve_ode(
    field: MeanField,
    times: ArrayLike,
    epsilon: float | Callable[[float], float] = 0.0,
    *,
    initial: Pair | None = None,
    tolerance: float = 1e-8,
) -> Trajectory:
    """The solution of dx/dt = h / epsilon, dy/dt = g at increasing `times` [K], from time 0.

    `epsilon` may be a function of time. At 0 the worker's table is always lambda(y), which is
    Eq. 15. The tables start as those of `initial`, or at 0.
    """
    grid = finite_array("times", times)
    if grid.ndim != 1 or not grid.size or grid[0] < 0 or grid[-1] == 0 or any(np.diff(grid) <= 0):
        raise InputError("times must be a list that increases from 0 or later, and ends after 0")
    if 0 in field.temperatures.values():
        raise InputError("the ODE needs temperatures above 0: a greedy mean field has jumps")
    if real_number("tolerance", tolerance, 1e-13) >= 1:
        raise InputError(f"tolerance must be below 1, got {tolerance!r}")
    require_trajectory_room(field.game, len(grid))
    x, y = field.initial_tables(initial)

    def slow_limit(time: float, flat: Floats) -> Floats:
        now = flat.reshape(y.shape)
        return field.g(field.fast_equilibrium(now), now).ravel()

    def both(time: float, flat: Floats) -> Floats:
        tables = flat[: x.size].reshape(x.shape), flat[x.size :].reshape(y.shape)
        ratio = real_number("epsilon", epsilon(time) if callable(epsilon) else epsilon, 1e-300)
        return np.concatenate([field.h(*tables).ravel() / ratio, field.g(*tables).ravel()])

    # An error in a table matters once it is large beside the temperature, whatever the rewards.
    fast = np.full(x.size, tolerance * field.temperatures["worker"])
    slow = np.full(y.size, tolerance * field.temperatures["manager"])
    if not callable(epsilon) and real_number("epsilon", epsilon, 0) == 0:
        ys = _integrate(slow_limit, y.ravel(), grid, tolerance, slow).reshape(-1, *y.shape)
        return Trajectory(grid, ys, np.stack([field.fast_equilibrium(each) for each in ys]))
    start = np.concatenate([x.ravel(), y.ravel()])
    flat = _integrate(both, start, grid, tolerance, np.concatenate([fast, slow]))
    xs, ys = np.split(flat, [x.size], axis=1)
    return Trajectory(grid, ys.reshape(-1, *y.shape), xs.reshape(-1, *x.shape))


def _integrate(
    slope: Callable[[float, Floats], Floats],
    start: Floats,
    times: Floats,
    relative: float,
    absolute: Floats,
) -> Floats:
    """[K, len(start)] The solution at `times`."""
    from scipy.integrate import solve_ivp

    solution = solve_ivp(
        slope,
        (0, times[-1]),
        start,
        method="LSODA" if len(start) <= _MOST_DENSE else "RK45",
        t_eval=times,
        rtol=relative,
        atol=absolute,
    )
    if not solution.success:
        raise InputError(f"SciPy could not solve the ODE: {solution.message}")
    return np.ascontiguousarray(solution.y.T)
