"""The default settings of each seat, which follow a few features of the game.

A pair's step sizes have a power in (1/2, 1], and the manager's is the larger, so they meet
Assumption 4 in each entry's own count. Both epsilons decay to 0.
"""

from typing import NamedTuple

from hrl_games.learners.exploration import EpsilonGreedy
from hrl_games.learners.protocol import Seat
from hrl_games.learners.schedules import Schedule


class Defaults(NamedTuple):
    step_size: Schedule
    exploration: EpsilonGreedy
    optimism: float


# In a deterministic world one sample tells all, so optimism can do most of the exploring.
MANAGER = Defaults(Schedule(0.2, 100, 0.9), EpsilonGreedy(Schedule(0.2, 100, 1)), 1.05)
# The worker explores for long, to find the detours that the manager's stray goals reward.
WORKER = Defaults(Schedule(0.8, 1000, 0.6), EpsilonGreedy(Schedule(0.1, 50_000, 1)), 1.0)
ALL_GOALS = Defaults(Schedule(0.65, 1000, 0.6), EpsilonGreedy(Schedule(0.1, 3000, 1)), 0.67)
# A few bad outcomes can sink the best goal's value, and only exploration tries that goal again.
EXPLORING_MANAGER = Defaults(Schedule(1.0, 10, 0.9), EpsilonGreedy(Schedule(0.3, 10_000, 1)), 1.0)
# A worker that is paid on arrival needs only enough optimism to search near the goal.
ARRIVING = Defaults(Schedule(1.0, 1000, 0.6), EpsilonGreedy(Schedule(0.02, 3000, 1)), 0.15)
# The manager would be charged for random actions, so this worker explores by optimism instead.
FRUGAL = Defaults(Schedule(1.0, 1000, 0.6), EpsilonGreedy(Schedule(0.05, 30, 1)), 1.0)
HINDSIGHT = Defaults(Schedule(1.0, 1000, 0.9), EpsilonGreedy(Schedule(0.02, 1000, 1)), 1.0)
FLAT = Defaults(Schedule(1.0), EpsilonGreedy(Schedule(0.02)), 0.6)
FLAT_WITH_CHANCE = Defaults(Schedule(1.0, 20, 0.85), EpsilonGreedy(Schedule(0.2, 20_000, 1)), 0.3)


def seat_defaults(seat: Seat, deterministic: Defaults | None = None) -> Defaults:
    """The defaults for `seat`. A learner may bring its own for a `deterministic` world."""
    game, world = seat.game, seat.game.world
    if seat.player == "worker":
        return (
            (deterministic or WORKER) if world.deterministic else _averaging_worker(seat.discount)
        )
    # Costs that the worker runs up while it learns are bad outcomes too. But stray goals would lure
    # away a worker that looks past its epoch, which loses more.
    costly = game.worker_horizon == "epoch" and world.reward.min() < 0
    return (deterministic or MANAGER) if world.deterministic and not costly else EXPLORING_MANAGER


def all_goals_defaults(seat: Seat, has_features: bool) -> Defaults:
    if seat.game.worker_horizon == "game" and not has_features:
        return seat_defaults(seat, ALL_GOALS)
    return seat_defaults(seat, FRUGAL if seat.game.world.reward.min() < 0 else ARRIVING)


def _averaging_worker(discount: float) -> Defaults:
    """Step sizes that soon fall, to average out chance.

    The nearer the discount is to 1, the more large steps it takes to forget the initial values.
    """
    scale = min(max(round(0.2 / (1 - discount)), 20), 1000)
    return Defaults(Schedule(1.0, scale, 0.85), EpsilonGreedy(Schedule(0.2, 20_000, 1)), 1.0)
