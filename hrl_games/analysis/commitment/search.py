"""The search for the commitment with the highest score."""

from functools import cached_property

from hrl_games.analysis.commitment.reply import Reply
from hrl_games.analysis.engine.model import Model
from hrl_games.analysis.engine.problem import one_hot
from hrl_games.core.arrays import Floats


class Search:
    """Bounds from the flat optimum and from committing to `manager` [G, S]."""

    def __init__(
        self, model: Model, budget: int, manager: Floats, baseline: Floats | None = None
    ) -> None:
        self.model, self.manager, self.baseline = model, manager, baseline
        self.best = Reply(model, one_hot(manager.argmax(axis=0), len(manager)))
        self.lower = self.score(self.best.values)
        self.upper = self.mixed_upper = max(self.lower, self.score(model.flat_values))

    @cached_property
    def own(self) -> Reply:
        return Reply(self.model, self.manager)

    def score(self, values: Floats) -> float:
        if self.baseline is None:
            return float(self.model.start @ values)
        return float((values - self.baseline)[self.model.live].max())

    def run(self, target: float | None = None) -> None:
        """Both bounds are known from the outset."""
