"""A bounded amount of value iteration, for designing rewards. No verdict rests on it."""

import numpy as np

from hrl_games.core.arrays import Floats, Ints
from hrl_games.game.backup import q_values, world_dynamics
from hrl_games.worlds.graph import steps_to
from hrl_games.worlds.world import World

_MOST_SWEEPS, _MOST_WORK = 5000, 2 * 10**9
"""Work counts outcomes, over all sweeps."""
_CONVERGED = 1e-11
"""The relative change in a sweep at which the iteration stops."""
_DECIMALS = 5
"""The steps lost are rounded to these, so that ties are exact."""


def steps_lost(world: World, states: Ints, discount: float) -> Floats:
    """[S, A] How many steps later than the best action each one arrives in `states`, or infinity.

    Where chance plays a part, a way whose mean of `discount ** steps` is `discount ** n` counts as
    n steps. Where no action leads there, none loses anything.
    """
    fewest, arrives = steps_to(world, states), np.isin(world.next_state, states, kind="table")
    onward = np.where(world.terminated & ~arrives, np.inf, fewest[world.next_state])
    least = np.minimum.reduceat(onward, world.offsets[: -1 : world.n_actions])
    # Each state's mean is held as a share of its luckiest way's, so that far ones do not vanish.
    detour = onward - np.where(np.isinf(least), 0, least)[world.state]
    dynamics = world_dynamics(world, world.probability * discount**detour)
    shares, unpaid = np.ones(world.n_states), np.zeros((1, 1, world.n_actions, world.n_states))
    for _ in range(min(_MOST_SWEEPS, 1 + _MOST_WORK // world.n_outcomes)):
        by_action = q_values(dynamics, unpaid, 1.0, shares[None, None], shares)[0, 0]
        best = by_action.max(axis=0)
        shares, before = np.where(fewest == 0, 1, best), shares
        if (before - shares <= _CONVERGED * shares).all():
            break
    ratio = np.divide(by_action, best, np.ones_like(by_action), where=best > 0).T
    with np.errstate(divide="ignore"):
        return np.asarray(np.round(np.log(ratio) / np.log(discount), _DECIMALS))
