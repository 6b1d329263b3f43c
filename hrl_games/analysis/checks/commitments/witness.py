"""Find a commitment that passes a target, if possible under any tie-break, or rule them all out."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from hrl_games.analysis.checks.commitments import local
from hrl_games.analysis.checks.commitments.mixtures import Mixtures
from hrl_games.analysis.checks.commitments.objective import Objective
from hrl_games.analysis.checks.commitments.proof import Proof
from hrl_games.analysis.checks.commitments.reply import Reply
from hrl_games.analysis.values.epoch import one_hot
from hrl_games.core.arrays import Floats


class Settled(NamedTuple):
    proved: bool = False
    """Whether no commitment passes."""
    upper: float = np.inf
    """A bound on the value from the start, if that is the objective."""
    found: Reply | None = None
    """One that does pass."""


class Witnesses:
    """The commitments whose score is above `target`."""

    def __init__(self, objective: Objective, target: float) -> None:
        self.objective, self.model, self.target = objective, objective.model, target

    def passes(self, reply: Reply) -> bool:
        return bool(self.objective.score(reply.floor)[0] > self.target)

    def is_robust(self, reply: Reply) -> bool:
        """Whether `reply` passes even if the worker breaks its ties against the manager."""
        return self.passes(reply) and self.objective.score(reply.adverse_floor)[0] > self.target

    def find(self, known: list[Reply], budget: int) -> Reply | None:
        """The first robust one among the `known` and those found in `budget` work, or else any."""
        limit = self.model.meter.work + budget
        passing = list(filter(self.passes, known))
        if not passing:
            found = Mixtures(self.objective, budget).candidates(known)
            passing = list(islice(filter(self.passes, found), 1))
        if not passing:
            return None
        return next(filter(self.is_robust, self._alternatives(passing, limit)), passing[0])

    def settle(self, near: Reply, ceilings: Floats, budget: int) -> Settled:
        """Prove that none passes, or find one, in `budget` work. `ceilings` [S, 1] bound them all.

        Where any state will do, each state that the ceilings leave open takes a proof of its own.
        """
        model, targets = self.model, self.objective.targets
        limit, upper = model.meter.work + budget, np.inf
        questions = [(model.start, self.target)]
        if targets is not None:
            states = np.flatnonzero(model.live & (ceilings[:, 0] > targets))
            questions = [(np.eye(len(targets))[state], targets[state]) for state in states]
        for origins, cutoff in questions:
            proof = Proof(near, origins, cutoff)
            for reply in proof.run(limit):
                if reply is not None and self.passes(reply):
                    return Settled(found=reply)
            upper = float(proof.upper) if targets is None else np.inf
            if not proof.upper <= cutoff:
                return Settled(upper=upper)
        return Settled(True, upper)

    def _alternatives(self, passing: list[Reply], limit: int) -> Iterator[Reply]:
        """`passing`, then constant goals for half of the work that is left, then mixtures."""
        yield from passing
        model, first = self.model, passing[0]
        seeds, halfway = list(passing), (model.meter.work + limit) // 2
        for goals in local.constant_goals(model, first):
            if model.meter.work + 2 * first.work > halfway:
                break
            yield (reply := Reply(model, one_hot(goals, model.game.n_goals)))
            if self.passes(reply):
                seeds.append(reply)
        adverse = Objective(model, self.objective.targets, adverse=True)
        yield from Mixtures(adverse, limit - model.meter.work).candidates(seeds)
