"""The default settings of each seat.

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
    "worker": Defaults(Schedule(1, 1000, 0.6), EpsilonGreedy(Schedule(0.2, 1000, 1)), 1.05),
}
ALL_GOALS = DEFAULTS["worker"]
