"""A guess at an equilibrium, from fictitious play."""

import numpy as np

from hrl_games.analysis.checks.commitments.reply import Reply
from hrl_games.analysis.solvers.pivoting.slacks import Turns
from hrl_games.analysis.values.epoch import CALL_WORK, one_hot
from hrl_games.analysis.values.play import Play
from hrl_games.core.arrays import Floats

_RECENCY = 3
"""The mean of n greedy choices gives the latest about this many times the weight 1 / n."""


def round_work(turns: Turns) -> int:
    """The work of `Belief.respond`."""
    return 2 * turns.sweep_work + CALL_WORK


class Belief:
    """Policies `manager` [G, S] and `worker` [G, T, A, S], which start pure and at random."""

    def __init__(self, turns: Turns, rng: np.random.Generator) -> None:
        self.turns, self.model = turns, turns.model
        n_goals, period, n_actions, n_states = turns.shape
        self.manager = one_hot(self.model.as_allowed(rng.integers(n_goals, size=n_states)), n_goals)
        self.worker = one_hot(rng.integers(n_actions, size=(n_goals, period, n_states)), n_actions)
        self._managers = turns.epoch("manager", self.model.any_goal, self.worker)
        self._workers = turns.epoch("worker", self.manager)
        self._earned = self._worth = np.zeros(n_states)

    def respond(self, age: int) -> None:
        """Sweep each player's values once, and average its greedy choices with `age` others."""
        managers, workers = self._managers, self._workers
        goal_values = managers.goal_values(self._earned)
        self._earned = managers.values(goal_values)
        self._worth = workers.values(workers.goal_values(self._worth))
        actions = one_hot(workers.choice, self.model.game.n_actions)
        greedy = Play(self.model, managers.policy(goal_values), actions)
        self.move_towards(greedy, _RECENCY / (age + 1 + _RECENCY))
        self.model.meter.work += round_work(self.turns)

    def move_towards(self, play: Play, share: float) -> None:
        # In place, as each player's epoch holds the other's policy.
        self.manager += share * (play.manager - self.manager)
        self.worker += share * (play.worker - self.worker)

    def mode(self) -> Play:
        """The likeliest goals, and the likeliest of the worker's best responses to them."""
        model = self.model
        manager = one_hot(model.any_goal.goals(self.manager), model.game.n_goals)
        actions = np.where(Reply(model, manager).optimal, self.worker, -1).argmax(axis=2)
        return Play(model, manager, one_hot(actions, model.game.n_actions))

    def certainty(self) -> Floats:
        """[G, S] From 0.01 to 100: how sure it is that the mode's goal is better than each."""
        top = self.manager.max(axis=0)
        return np.asarray((top - self.manager) ** 2 / (1.01 - top) + 0.01)
