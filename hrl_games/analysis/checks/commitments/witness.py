"""Find a commitment that passes a target, and if possible one that does so under any tie-break."""

from collections.abc import Callable, Iterator
from itertools import islice

from hrl_games.analysis.checks.commitments import local
from hrl_games.analysis.checks.commitments.bounds import Bounds
from hrl_games.analysis.checks.commitments.mixtures import Mixtures
from hrl_games.analysis.checks.commitments.objective import Objective
from hrl_games.analysis.checks.commitments.reply import Reply
from hrl_games.analysis.values.epoch import one_hot


class Witnesses:
    """The commitments whose score is above `target`."""

    def __init__(self, objective: Objective, target: float) -> None:
        self.objective, self.model, self.target = objective, objective.model, target

    def passes(self, reply: Reply) -> bool:
        return bool(self.objective.score(reply.floor)[0] > self.target)

    def is_robust(self, reply: Reply) -> bool:
        """Whether `reply` passes even if the worker breaks its ties against the manager."""
        return self.passes(reply) and self.objective.score(reply.adverse_floor)[0] > self.target

    def find(self, known: list[Reply], bounds: Callable[[], Bounds], budget: int) -> Reply | None:
        """The first robust one among the `known` and those found in `budget` work, or else any."""
        mixtures = Mixtures(self.objective, self.target, bounds, self.model.meter.work + budget)
        passing = list(filter(self.passes, known))
        if not passing:
            found = mixtures.above(known, adverse=False)
            passing = list(islice(filter(self.passes, found), 1))
        if not passing:
            return None
        return next(filter(self.is_robust, self._alternatives(passing, mixtures)), passing[0])

    def _alternatives(self, passing: list[Reply], mixtures: Mixtures) -> Iterator[Reply]:
        """`passing`, then constant goals for half of the work that is left, then mixtures."""
        yield from passing
        model, first = self.model, passing[0]
        seeds, halfway = list(passing), (model.meter.work + mixtures.limit) // 2
        for goals in local.constant_goals(model, first):
            if model.meter.work + 2 * first.work > halfway:
                break
            yield (reply := Reply(model, one_hot(goals, model.game.n_goals)))
            if self.passes(reply):
                seeds.append(reply)
        yield from mixtures.above(seeds, adverse=True)
