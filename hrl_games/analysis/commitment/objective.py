"""What a search maximises, as a function of the manager's values."""

import numpy as np

from hrl_games.analysis.engine.model import Model
from hrl_games.analysis.tolerance import round_off, value_error
from hrl_games.core.arrays import Floats


class Objective:
    """The value from the start, or the largest excess over `baseline` [S] in a reachable state.

    Each method takes the values [S, B] or [S * B] of B commitments and gives B numbers.
    """

    def __init__(self, model: Model, baseline: Floats | None = None) -> None:
        self.model, self.baseline = model, baseline

    def score(self, values: Floats) -> Floats:
        values = values.reshape(self.model.game.n_states, -1)
        if self.baseline is None:
            return self.model.start @ values
        return np.asarray((values - self.baseline[:, None])[self.model.live].max(axis=0))

    def at_most(self, values: Floats) -> Floats:
        """The score plus the error that `values` may carry."""
        return self.score(values) + value_error(self._discount) * self._scale(values)

    def at_least(self, values: Floats) -> Floats:
        """The score less the error that `values` may carry."""
        return self.score(values) - value_error(self._discount) * self._scale(values)

    def to_beat(self, values: Floats) -> Floats:
        """The score past which another commitment is better by more than round-off."""
        return self.score(values) + 0.75 * round_off(self._discount) * self._scale(values)

    @property
    def _discount(self) -> float:
        return self.model.game.manager_discount

    def _scale(self, values: Floats) -> Floats:
        live = self.model.live
        return np.asarray(np.abs(values.reshape(len(live), -1)[live]).max(axis=0))
