"""Value iteration that backs up only the states whose successors have changed.

The news of a far reward travels one epoch a sweep, and in a maze it changes only a thin front of
states at a time. Whole sweeps would then take time in proportion to the square of its length.
"""

from typing import NamedTuple

import numpy as np

from hrl_games.analysis.values.epoch import Epoch
from hrl_games.analysis.values.flows import mark_reached
from hrl_games.analysis.values.scouting import Arrivals, arrivals
from hrl_games.compiled.jit import inlined, kernel
from hrl_games.core.arrays import Bools, Floats, Ints
from hrl_games.game.backup import Dynamics, goal_row, row_mean

_CALL_WORK = 2**24
"""The most work in one call of the kernel, since Ctrl-C waits for it."""
_LEAST_CHANGE = 1e-305
_WIDE = 200
_NEWS = 0.01
"""A smaller share of all that a state has changed is left to the next evaluation."""
_VISITS = 60
"""A front may cost this many sweeps of the states that it has changed. Then it has stalled."""


class _Choices(NamedTuple):
    """How goals and actions are chosen; see `Epoch`. `shares` is empty if the best goal is."""

    given: Bools
    shares: Floats
    policy: Floats
    candidates: Bools
    met: Bools
    """[G, T, S] The decision points that they may lead to. No other is backed up."""


class _Front(NamedTuple):
    initial: Floats
    values: Floats
    """[S] each."""
    goal_values: Floats
    """[G, S]"""
    after: Floats
    """[groups, T, cells] The values that follow a step at each clock, for the goals met."""
    changed: Ints
    """[1 + S] How many of `values` the latest round changed, and then which."""


def propagated(epoch: Epoch, goals: Ints, live: Bools, values: Floats, noise: float) -> Floats:
    """[S] `values` after value iteration in the `live` [S] states, while its front is thin.

    Only `goals` are met. A change of less than the share `noise` of a value is not passed on.
    """
    dynamics, n_goals, n_states = epoch.dynamics, len(goals), len(values)
    group, period = dynamics.group, epoch.horizon.period
    points = np.empty((n_goals, period, n_states))
    goal_values = epoch.goal_values(values, goals, points=points)
    ends_early = dynamics.cell.max() >= group * n_states
    after = np.empty((n_goals // group, period, group + ends_early, n_states))
    after[:, :-1, :group] = points[:, 1:].reshape(len(after), group, -1, n_states).swapaxes(1, 2)
    after[:, :, group:] = after[:, -1] = values
    changed = np.concatenate([[n_states], np.arange(n_states)])
    front = _Front(
        values, values.copy(), goal_values, after.reshape(len(after), period, -1), changed
    )
    shares = np.empty((0, 0)) if epoch.picks_goals else epoch.manager
    met = np.zeros(epoch.choice.shape, bool)
    mark_reached(dynamics, live.astype(float), epoch.given.astype(float), epoch.worker, met)
    choices = _Choices(epoch.given, np.asarray(shares), epoch.worker, epoch.candidates, met)
    given = dynamics, arrivals(dynamics, n_states), epoch.reward, epoch.horizon.discount, choices
    sweep, spent, reached = epoch.sweep_work(goals), 0, 0.0
    epoch.meter.work += sweep + after.size + 5 * len(dynamics.target)
    while changed[0] and spent <= _VISITS * reached * sweep:
        spent += _advance(*given, goals, live, noise, min(sweep // 2 + 1, _CALL_WORK), front)
        reached = np.count_nonzero(front.values != values) / n_states + 0.02
    epoch.meter.work += spent
    return front.values


@kernel
def _advance(
    dynamics: Dynamics,
    ways: Arrivals,
    reward: Floats,
    discount: float,
    choices: _Choices,
    goals: Ints,
    live: Bools,
    noise: float,
    limit: int,
    front: _Front,
) -> int:
    """Play rounds, until none changes a value or they pass `limit` work. Returns their work.

    `front.changed` lists the states where some goal's value has changed.
    """
    initial, values, goal_values, after, changed = front
    n_states, group, period = len(values), dynamics.group, after.shape[1]
    n_blocks = after.shape[2] // n_states
    ended, moved, due = np.empty((3, n_states), np.int64)
    is_due, is_changed = np.zeros((2, n_states), np.bool_)
    work, point_work = 0, 3 * len(dynamics.target) // n_states
    while changed[0] and work < limit:
        n_ended = 0
        for state in changed[1 : 1 + changed[0]]:
            is_changed[state] = False
            value = _over_goals(choices, goal_values, state)
            is_news = abs(value - values[state]) > _NEWS * abs(value - initial[state])
            if live[state] and is_news and _differs(value, values[state], noise):
                values[state], ended[n_ended] = value, state
                n_ended += 1
        work, changed[0] = work + changed[0] * len(goal_values), 0
        if n_ended > max(n_states // 8, _WIDE):  # whole sweeps are now quicker
            break
        for place in range(len(after)):
            leader, n_moved = goals[place * group], 0
            for clock in range(period - 1, -1, -1):
                cells = after[place, clock]
                n_due = _list_origins(ways, moved[:n_moved], is_due, due, 0)
                if (first := 0 if clock == period - 1 else group) < n_blocks:
                    n_due = _list_origins(ways, ended[:n_ended], is_due, due, n_due)
                    for block in range(first, n_blocks):
                        for state in ended[:n_ended]:
                            cells[block * n_states + state] = values[state]
                work, n_moved = work + 1 + n_due * (group + 4), 0
                for state in due[:n_due]:
                    is_due[state] = differs = False
                    for goal in range(leader, leader + group):
                        if not choices.met[goal, clock, state]:
                            continue
                        work += point_work
                        value = _at_point(
                            dynamics, reward, discount, choices, cells, goal, clock, state
                        )
                        if clock:
                            at = place, clock - 1, (goal - leader) * n_states + state
                            if _differs(value, after[at], noise):
                                after[at], differs = value, True
                        else:
                            goal_values[goal, state] = value
                    if differs:
                        moved[n_moved] = state
                        n_moved += 1
                    elif clock == 0 and not is_changed[state]:
                        changed[0] += 1
                        is_changed[state], changed[changed[0]] = True, state
    return work


@inlined
def _differs(new: float, old: float, noise: float) -> bool:
    return abs(new - old) > noise * abs(new) + _LEAST_CHANGE


@inlined
def _list_origins(ways: Arrivals, states: Ints, is_due: Bools, due: Ints, count: int) -> int:
    """Add the states that lead to `states` to the `count` that are `due`. Returns the new count."""
    for state in states:
        outcome = ways.latest[state]
        while outcome >= 0:
            origin, outcome = ways.origin[outcome], ways.earlier[outcome]
            if not is_due[origin]:
                is_due[origin], due[count] = True, origin
                count += 1
    return count


@inlined
def _over_goals(choices: _Choices, goal_values: Floats, state: int) -> float:
    """A state's value before the goal is chosen."""
    mean, best = 0.0, -np.inf
    for goal in range(len(goal_values)):
        if choices.shares.size:
            mean += choices.shares[goal, state] * goal_values[goal, state]
        elif choices.given[goal, state]:
            best = max(best, goal_values[goal, state])
    return mean if choices.shares.size else best


@inlined
def _at_point(
    dynamics: Dynamics,
    reward: Floats,
    discount: float,
    choices: _Choices,
    after: Floats,
    goal: int,
    clock: int,
    state: int,
) -> float:
    """The value of one of the worker's decision points, given the values `after` it, by cell."""
    policy, candidates = choices.policy, choices.candidates
    n_goals, period, n_actions, n_states = reward.shape
    cell, mean, best = dynamics.cell[goal_row(dynamics, goal)], 0.0, -np.inf
    for action in range(n_actions):
        share = policy[goal, clock, action, state] if policy.size else 1.0
        if share and (not candidates.size or candidates[goal, clock, action, state]):
            row = action * n_states + state
            onward = row_mean(dynamics.offsets, dynamics.weight, cell, after, row)
            paid = reward[min(goal, n_goals - 1), min(clock, period - 1), action, state]
            value = paid + discount * onward
            mean, best = mean + share * value, max(best, value)
    return mean if policy.size else best
