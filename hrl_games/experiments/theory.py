"""Training settings that stay as close to the paper's assumptions as a finite run can."""

from typing import Any

from hrl_games.learners.exploration import Boltzmann
from hrl_games.learners.q_learning import QLearning
from hrl_games.learners.schedules import Schedule


def preset() -> dict[str, Any]:
    """Keyword arguments for `train` and `audit`.

    Both players explore by Boltzmann (Assumption 3) and cool slowly (5). Their step sizes share
    one clock, on which the manager's fall faster (4). Episodes start anywhere (toward 6).
    """
    exploration = Boltzmann(Schedule(1, 100, 1))
    return {
        "manager": QLearning(
            step_size=Schedule(0.1, 1000, 0.9), count="episode", exploration=exploration
        ),
        "worker": QLearning(
            step_size=Schedule(0.5, 1000, 0.6), count="episode", exploration=exploration
        ),
        "exploring_starts": True,
    }
