"""The search for the commitment with the highest score."""

from hrl_games.analysis.commitment.objective import Objective
from hrl_games.analysis.commitment.reply import Reply


class Search:
    def __init__(self, objective: Objective, budget: int, first: Reply) -> None:
        self.best, self.closed = first, False
        self.lower = float(objective.at_least(first.values)[0])
        self.upper = self.mixed_upper = float(objective.at_most(objective.model.flat_values)[0])

    def run(self, target: float | None = None) -> None:
        """Both bounds are known from the outset."""
