"""The default settings of each seat, tuned on the default game.

Both step sizes have a power in (1/2, 1], and the manager's is the larger, so they meet Assumption 4
in each entry's own count. Both epsilons decay to 0.
"""

from typing import NamedTuple

from hrl_games.game.game import Player
from hrl_games.learners.exploration import EpsilonGreedy
from hrl_games.learners.schedules import Schedule


class Defaults(NamedTuple):
    step_size: Schedule
    exploration: EpsilonGreedy
    optimism: float


DEFAULTS: dict[Player, Defaults] = {
    "manager": Defaults(Schedule(0.2, 100, 0.9), EpsilonGreedy(Schedule(0.2, 100, 1)), 1.05),
    # The worker explores for long, to find the detours that the manager's stray goals reward.
    "worker": Defaults(Schedule(0.8, 1000, 0.6), EpsilonGreedy(Schedule(0.1, 50_000, 1)), 1.0),
}
ALL_GOALS = Defaults(Schedule(0.65, 1000, 0.6), EpsilonGreedy(Schedule(0.1, 3000, 1)), 0.67)
