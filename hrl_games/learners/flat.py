"""The baseline: Q-learning with no hierarchy."""

from hrl_games.learners.defaults import FLAT, FLAT_WITH_CHANCE, Defaults
from hrl_games.learners.protocol import Seat
from hrl_games.learners.q_learning import QLearning


def flat_learner() -> QLearning:
    """Q-learning for the worker's seat of `flat_game`, tuned to come near the optimum soon."""
    return FlatQ()


class FlatQ(QLearning):
    """`QLearning` with other defaults."""

    def defaults(self, seat: Seat) -> Defaults:
        return FLAT if seat.game.world.deterministic else FLAT_WITH_CHANCE
