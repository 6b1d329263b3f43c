"""What a world's steps win or lose on the way to its best reward. None of it takes planning."""

import numpy as np

from hrl_games.core.arrays import Bools, Floats
from hrl_games.worlds.graph import live_outcomes, steps_from
from hrl_games.worlds.world import World


def best_outcomes(world: World) -> Bools:
    """[N] The outcomes of play that pay most. If some of them end the episode, only those."""
    live = live_outcomes(world)
    best: Bools = live & (world.reward == world.reward[live].max())
    return best & world.terminated if world.terminated[best].any() else best


def steps_to_reward(world: World) -> int:
    """The fewest steps to the most that a step pays. If that is a cost, to the `best_outcomes`."""
    steps = steps_from(world, np.flatnonzero(world.start))[world.state]
    most = world.reward[np.isfinite(steps)].max()
    return int(steps[best_outcomes(world) if most < 0 else world.reward == most].min()) + 1


def stakes(world: World) -> Floats:
    """[N] How much better or worse than an ordinary step each outcome is, from -1 to 1.

    An ordinary step pays the median reward, so a cost of every step counts for nothing. The
    `best_outcomes` count for nothing either: it is for the manager to want them. Any other
    ending that pays no more than an ordinary step is -1.
    """
    excess = _excess(world)
    return np.where(failures(world), -1.0, excess / (np.abs(excess).max() or 1.0))


def failures(world: World) -> Bools:
    """[N] The outcomes of play that end the episode, and pay no more than an ordinary step."""
    return _on_the_way(world) & world.terminated & (_excess(world) <= 0)


def is_risky(world: World) -> bool:
    """Whether chance can decide that a step goes badly, as on a slippery way beside a cliff."""
    return _left_to_chance(world, np.minimum(stakes(world), 0))


def is_gamble(world: World) -> bool:
    """Whether episodes end in a prize or a failure, and chance can decide that a step fails."""
    best = best_outcomes(world)
    ends_in_prize = world.terminated[best].all() and world.reward[best].max() > 0
    return bool(ends_in_prize) and _left_to_chance(world, failures(world))


def _on_the_way(world: World) -> Bools:
    return live_outcomes(world) & ~best_outcomes(world)


def _excess(world: World) -> Floats:
    """[N] What each outcome on the way pays beyond an ordinary step."""
    on_the_way = _on_the_way(world)
    going_on = world.reward[on_the_way & ~world.terminated]
    ordinary = np.quantile(going_on, 0.5, method="higher") if going_on.size else 0.0
    return np.where(on_the_way, world.reward - ordinary, 0.0)


def _left_to_chance(world: World, by_outcome: Floats | Bools) -> bool:
    """Whether two outcomes of one action differ in this."""
    return bool(((np.diff(by_outcome) != 0) & (np.diff(world.row) == 0)).any())
