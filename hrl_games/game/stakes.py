"""What a world's steps win or lose on the way to its best reward. None of it takes planning."""

import numpy as np

from hrl_games.core.arrays import Bools, Floats
from hrl_games.worlds.graph import live_outcomes
from hrl_games.worlds.world import World


def best_outcomes(world: World) -> Bools:
    """[N] The outcomes of play that pay most. If some of them end the episode, only those."""
    live = live_outcomes(world)
    best: Bools = live & (world.reward == world.reward[live].max())
    return best & world.terminated if world.terminated[best].any() else best


def stakes(world: World) -> Floats:
    """[N] How much better or worse than an ordinary step each outcome is, from -1 to 1.

    An ordinary step pays the median reward, so a cost of every step counts for nothing. The
    `best_outcomes` count for nothing either: it is for the manager to want them. Any other
    ending that pays no more than an ordinary step is -1.
    """
    best = best_outcomes(world)
    on_the_way = live_outcomes(world) & ~best
    if not on_the_way.any():
        return np.zeros(world.n_outcomes)
    going_on = world.reward[on_the_way & ~world.terminated]
    ordinary = np.quantile(going_on, 0.5, method="higher") if going_on.size else 0.0
    excess = np.where(on_the_way, world.reward - ordinary, 0.0)
    fails = on_the_way & world.terminated & (excess <= 0)
    return np.where(fails, -1.0, excess / (np.abs(excess).max() or 1.0))


def is_risky(world: World) -> bool:
    """Whether chance can decide that a step goes badly, as on a slippery way beside a cliff."""
    losses = np.minimum(stakes(world), 0)
    return bool(((np.diff(losses) != 0) & (np.diff(world.row) == 0)).any())
