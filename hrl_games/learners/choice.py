"""The learners to use where none is named, which follow the game's design."""

import numpy as np

from hrl_games.core.arrays import instance
from hrl_games.game.game import FeudalGame, Player, check_player
from hrl_games.learners.all_goals import AllGoalsQ
from hrl_games.learners.hindsight import HindsightQ
from hrl_games.learners.q_learning import QLearning


def default_learner(game: FeudalGame, player: Player) -> QLearning:
    """The learner that `train` gives `player` in `game`.

    Where the worker's task is to reach a goal and ends there, as in the designs "options" and
    "relative", both players can learn from goals that were not given. Where every goal ends the
    episode, the worker can. Elsewhere both use the paper's Q-learning.
    """
    instance("game", game, FeudalGame)
    is_manager, world = check_player(player) == "manager", game.world
    if game.goals is None:
        return QLearning()
    if game.terms.ends is not None and game.worker_horizon == "epoch":
        return HindsightQ() if is_manager else AllGoalsQ(features="no-clock")
    in_goal = np.isin(world.next_state, np.concatenate(game.goals))
    endings = game.n_goals > 1 and world.terminated[in_goal].all()
    return AllGoalsQ(features="no-clock") if endings and not is_manager else QLearning()
