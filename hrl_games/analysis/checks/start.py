"""A player's value from the start."""

from dataclasses import replace

import numpy as np

from hrl_games.analysis.checks.tolerance import NoisyValues, round_off
from hrl_games.analysis.values.model import Model
from hrl_games.analysis.values.play import Play
from hrl_games.analysis.values.precision import TINY
from hrl_games.analysis.values.valuation import Valuation
from hrl_games.core.arrays import Bools, Floats
from hrl_games.game.game import Player


def from_start(model: Model, player: Player, valuation: Valuation) -> NoisyValues:
    """[1] The mean of `player`'s `valuation` over the start distribution."""
    value, size = float(model.start @ valuation.values), float(model.start @ valuation.sizes)
    return _noisy(value, size, round_off(model, player), valuation, model.start > 0)


class StartedEpochs:
    """The epochs that `play` starts, each weighted by the manager's discount at that time.

    A worker that sees no farther than an epoch's end is judged by its mean over them.
    """

    def __init__(self, play: Play) -> None:
        self._play = play
        self._weight = self._total(np.ones(len(play.visited)))

    def mean(self, valuation: Valuation) -> NoisyValues:
        """[1] Of the worker's values at an epoch's start."""
        model, values, sizes = self._play.model, valuation.values, valuation.sizes
        value = self._total(values) / self._weight
        same = valuation.problem.magnitude is None
        size = abs(value) if same else self._total(sizes) / self._weight
        share = max(round_off(model, "worker"), round_off(model, "manager"))
        return _noisy(value, size, share, valuation, self._play.visited)

    def _total(self, amounts: Floats) -> float:
        """What the manager would earn if it were paid `amounts` [S] as each epoch starts."""
        play = self._play
        reward = np.zeros((1, *play.worker.shape[1:]))
        reward[0, 0] = np.where(play.visited, amounts, 0.0)
        magnitude = np.abs(reward) if reward.min() < 0 < reward.max() else None
        played = play.model.problem("manager", play.manager, play.worker)
        paid = replace(played, reward=reward, magnitude=magnitude)
        return float(play.model.start @ paid.solve(play.visited))


def _noisy(
    value: float, size: float, share: float, valuation: Valuation, weighed: Bools
) -> NoisyValues:
    """A mean over the `weighed` [S] states. If it is tiny, any value in it may have been lost."""
    lost = size < TINY and bool(((valuation.sizes > 0) | valuation.lost)[weighed].any())
    return NoisyValues(np.array([value]), np.array([size]), share, np.array([lost]))
