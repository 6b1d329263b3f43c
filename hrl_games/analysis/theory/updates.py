"""Synchronous sampled updates (Eq. 10): each iteration gives every entry one sample of Eq. 8."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from hrl_games.analysis.theory.fields import MeanField
from hrl_games.analysis.theory.ode import solve_ode
from hrl_games.analysis.theory.trajectory import Trajectory, require_trajectory_room
from hrl_games.compiled.jit import inlined, kernel
from hrl_games.core.arrays import Floats, Ints, whole_number
from hrl_games.core.errors import InputError
from hrl_games.core.random import stream
from hrl_games.game.pair import Pair
from hrl_games.game.rules import (
    Rules,
    advance,
    at_point,
    draw,
    epoch_ended,
    is_allowed,
    make_rules,
    manager_discount,
    needs_goal,
    worker_discount,
)
from hrl_games.learners.schedules import Schedule, as_schedule

MANAGER_STEP = Schedule(0.01, 1000, 0.9)
WORKER_STEP = Schedule(0.1, 1000, 0.6)
MOST_ITERATIONS = 10**7
_TRACKING_TOLERANCE = 1e-6
"""For the ODE that sampled updates are compared with. Their own noise is far larger."""


def synchronous_updates(
    field: MeanField,
    iterations: int = 10_000,
    *,
    manager_step: Schedule | float = MANAGER_STEP,
    worker_step: Schedule | float = WORKER_STEP,
    initial: Pair | None = None,
    seed: int = 0,
    records: int = 200,
) -> Trajectory:
    """Iterate Eq. 10 from the tables of `initial`, or from 0.

    The step sizes are beta(n) and alpha(n). The result holds the initial tables, the last ones, and
    others evenly spread over the manager's time: at most `records + 1` in all.
    """
    beta, alpha, times = _step_sizes(iterations, manager_step, worker_step)
    kept = _recorded(times, whole_number("records", records, 1))
    require_trajectory_room(field.game, len(kept))
    rules, rng = make_rules(field.game, field.game.period), stream(seed, "world")
    x, y = field.initial_tables(initial)
    xs, ys = np.empty((len(kept), *x.shape)), np.empty((len(kept), *y.shape))
    xs[0], ys[0] = x, y
    x_targets, y_targets = np.empty_like(x), y.copy()  # a forbidden goal's target stays put
    for record in range(1, len(kept)):
        for n in range(kept[record - 1], kept[record]):
            manager, worker = field.policy("manager", y), field.policy("worker", x)
            _worker_targets(rules, x.max(axis=-1), manager.cumsum(axis=-1), rng, x_targets)
            best = y.max(axis=-1, where=field.game.allowed, initial=-np.inf)
            _manager_targets(rules, best, worker.cumsum(axis=-1), rng, y_targets)
            x += alpha[n] * (x_targets - x)
            y += beta[n] * (y_targets - y)
        xs[record], ys[record] = x, y
    return Trajectory(times[kept], ys, xs)


@dataclass(frozen=True, eq=False)
class Tracking:
    """Sampled updates and the ODE that they should track, at the same times."""

    field: MeanField
    sampled: Trajectory
    ode: Trajectory


def track(
    field: MeanField,
    iterations: int = 10_000,
    *,
    manager_step: Schedule | float = MANAGER_STEP,
    worker_step: Schedule | float = WORKER_STEP,
    initial: Pair | None = None,
    seed: int = 0,
    records: int = 200,
) -> Tracking:
    """`synchronous_updates`, and Eq. 11 from the same tables with epsilon = beta(n) / alpha(n)."""
    beta, alpha, times = _step_sizes(iterations, manager_step, worker_step)
    ratios = beta / alpha
    ode = solve_ode(
        field,
        times[_recorded(times, whole_number("records", records, 1))],
        lambda time: float(np.interp(time, times[:-1], ratios)),
        initial=initial,
        tolerance=_TRACKING_TOLERANCE,
    )
    sampled = synchronous_updates(
        field,
        iterations,
        manager_step=manager_step,
        worker_step=worker_step,
        initial=initial,
        seed=seed,
        records=records,
    )
    return Tracking(field, sampled, ode)


def _step_sizes(
    iterations: int, manager_step: Schedule | float, worker_step: Schedule | float
) -> tuple[Floats, Floats, Floats]:
    """beta [N], alpha [N], and the manager's time after each number of iterations [N + 1]."""
    n = np.arange(whole_number("iterations", iterations, 1, MOST_ITERATIONS))
    beta, alpha = (
        np.asarray(as_schedule(name, step, most=1).at(n))  # type: ignore[arg-type]
        for name, step in (("manager_step", manager_step), ("worker_step", worker_step))
    )
    if min(beta[-1], alpha[-1]) == 0:
        raise InputError("manager_step and worker_step must stay above 0")
    return beta, alpha, np.concatenate([[0], np.cumsum(beta)])


def _recorded(times: Floats, records: int) -> Ints:
    """The iteration counts, from 0 to the last, nearest after evenly spread times."""
    wanted = np.linspace(0, times[-1], min(records, MOST_ITERATIONS) + 1)[:-1]
    counts = np.unique(np.searchsorted(times, wanted))
    return np.append(counts[times[counts] < times[-1]], len(times) - 1)


@inlined
def _choose(cumulative: Floats, rng: Generator) -> int:
    return draw(cumulative, 0, len(cumulative) - 1, rng)


@kernel
def _worker_targets(
    rules: Rules, best: Floats, manager: Floats, rng: Generator, out: Floats
) -> None:
    """Eq. 8b's targets [S, G, T, A], from values `best` [S, G, T] and a cumulative policy."""
    for state, goal, clock, action in np.ndindex(out.shape):
        after = advance(rules, at_point(state, goal, clock), action, rng)
        next_goal = _choose(manager[after.state], rng) if needs_goal(after) else after.goal
        next_value = best[after.state, next_goal, after.clock]
        out[state, goal, clock, action] = (
            after.last_pay + worker_discount(rules, after) * next_value
        )


@kernel
def _manager_targets(
    rules: Rules, best: Floats, worker: Floats, rng: Generator, out: Floats
) -> None:
    """Eq. 8a's targets [S, G] of allowed goals, from values `best` [S] and a cumulative policy."""
    for state, goal in np.ndindex(out.shape):
        if not is_allowed(rules, state, goal):
            continue
        now = at_point(state, goal, 0)
        while now.steps == 0 or not epoch_ended(now):
            now = advance(rules, now, _choose(worker[now.state, now.goal, now.clock], rng), rng)
        out[state, goal] = now.epoch_reward + manager_discount(rules, now) * best[now.state]
