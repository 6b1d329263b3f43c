"""What a search maximises, as a function of the manager's values."""

import numpy as np

from hrl_games.analysis.checks.commitments.reply import Reply
from hrl_games.analysis.checks.tolerance import round_off
from hrl_games.analysis.values.model import Model
from hrl_games.analysis.values.precision import TINY
from hrl_games.core.arrays import Floats


class Objective:
    """The value from the start, or the largest excess over `targets` [S] in a reachable state.

    An excess is a share of the two magnitudes, so that every state counts on its own scale.
    """

    def __init__(self, model: Model, targets: Floats | None = None) -> None:
        self.model, self.targets = model, targets

    @property
    def origins(self) -> Floats:
        """[S] A weight for each state from which the values count."""
        return self.model.start if self.targets is None else self.model.live.astype(np.float64)

    def score(self, values: Floats) -> Floats:
        """[B] The scores of B commitments with `values` [S, B] or [S * B]. It rises with them."""
        values = values.reshape(self.model.game.n_states, -1)
        if self.targets is None:
            return self.model.start @ values
        return np.asarray(self.excess(values).max(axis=0))

    def excess(self, values: Floats) -> Floats:
        """[S, B] Each state's excess for `values` [S, B], from -1 to 1."""
        assert self.targets is not None
        targets = self.targets[:, None]
        shares = (values - targets) / np.maximum(np.abs(values) + np.abs(targets), TINY)
        return np.where(self.model.live[:, None], shares, -1.0)

    def at_most(self, ceilings: Floats) -> Floats:
        """[B] `score` for upper bounds on the values. It does not underflow to 0."""
        scores = self.score(ceilings)
        if self.targets is None and (small := np.abs(scores) < TINY).any():
            positive = ceilings.reshape(-1, len(scores))[self.model.start > 0] > 0
            scores[small & positive.any(axis=0)] = 2 * TINY
        return scores

    def to_beat(self, best: Reply) -> float:
        """The score that makes a commitment worth having, once `best` is known."""
        # Where rewards cancel, round-off is large, and must not hide a commitment that has none.
        share = 0.75 * round_off(self.model, "manager")
        margin = np.minimum(share * best.kind.sizes, 1e4 * share * np.abs(best.values))
        score = float(self.score(best.values + margin)[0])
        return score if self.targets is None else max(score, 0.0)
