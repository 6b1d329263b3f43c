"""What a search maximises, as a function of the manager's values."""

import numpy as np

from hrl_games.analysis.checks.commitments.reply import Reply
from hrl_games.analysis.checks.tolerance import round_off
from hrl_games.analysis.values.model import Model
from hrl_games.analysis.values.play import Play
from hrl_games.analysis.values.precision import TINY
from hrl_games.analysis.values.valuation import Valuation
from hrl_games.core.arrays import Floats


class Objective:
    """The value from the start, or the largest excess over `targets` [S] in a reachable state.

    An excess is a share of the two magnitudes, so that every state counts on its own scale. The
    worker breaks its ties for the manager, or against it if the objective is `adverse`.
    """

    def __init__(self, model: Model, targets: Floats | None = None, adverse: bool = False) -> None:
        self.model, self.targets, self.adverse = model, targets, adverse

    def values(self, reply: Reply) -> Floats:
        """[S] What the manager earns from `reply`."""
        return reply.adverse_values if self.adverse else reply.values

    def floor(self, reply: Reply) -> Floats:
        """[S] A lower bound on `values`."""
        return reply.adverse_floor if self.adverse else reply.floor

    def ceiling(self, reply: Reply) -> Floats:
        """[S] An upper bound on `values`."""
        return reply.adverse_ceiling if self.adverse else reply.ceiling

    def valuation(self, reply: Reply) -> Valuation:
        """The valuation that has the sizes of `values`."""
        return reply.unkind if self.adverse else reply.kind

    def play(self, reply: Reply) -> Play:
        """The two policies that earn `values`."""
        return reply.completed(reply.unkind.choice) if self.adverse else reply.play()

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
        values = self.values(best)
        margin = np.minimum(share * self.valuation(best).sizes, 1e4 * share * np.abs(values))
        score = float(self.score(values + margin)[0])
        return score if self.targets is None else max(score, 0.0)
