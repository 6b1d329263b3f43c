"""The learners to use where none is named: for each design, and for a flat agent."""

from hrl_games.core.arrays import instance
from hrl_games.game.game import FeudalGame, Player, check_player
from hrl_games.learners.all_goals import AllGoalsQ
from hrl_games.learners.defaults import FLAT, FLAT_WITH_CHANCE, Defaults
from hrl_games.learners.hindsight import HindsightQ
from hrl_games.learners.protocol import Seat
from hrl_games.learners.q_learning import QLearning


def default_learner(game: FeudalGame, player: Player) -> QLearning:
    """The learner that `train` gives `player` in `game`.

    Where the worker's task is to reach a goal and ends there, as in the designs "options" and
    "relative", both players can learn from goals that were not given. Elsewhere it is the paper's.
    """
    instance("game", game, FeudalGame)
    is_manager = check_player(player) == "manager"
    if game.goals is None or game.terms.ends is None or game.worker_horizon != "epoch":
        return QLearning()
    return HindsightQ() if is_manager else AllGoalsQ(features="no-clock")


def flat_learner() -> QLearning:
    """Q-learning for the worker's seat of `flat_game`, tuned to come near the optimum soon."""
    return FlatQ()


class FlatQ(QLearning):
    """`QLearning` with other defaults."""

    def defaults(self, seat: Seat) -> Defaults:
        return FLAT if seat.game.world.deterministic else FLAT_WITH_CHANCE
