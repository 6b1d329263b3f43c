"""A quick search for a mixed commitment that passes a target. It proves nothing.

While the worker's reply stays the same, the manager gains by moving toward its own best response.
So some trials are steps of many lengths in that direction, and the others are random mixtures that
reach other replies. Later rounds vary the best so far. Every trial meets the worker's exact reply,
so the search needs no temperature and no scale.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from hrl_games.analysis.checks.commitments import local
from hrl_games.analysis.checks.commitments.bounds import Bounds
from hrl_games.analysis.checks.commitments.objective import Objective
from hrl_games.analysis.checks.commitments.reply import Reply
from hrl_games.core.arrays import Floats, Ints

_ROUND = 192
"""How many trials share their parents."""
_TRIAL_WORK = 125_000
"""The least that a trial counts for, so that a small game is not searched at great length."""
_BATCH_NUMBERS = 2**16
_PARENTS = 8
_SHORTEST_STEP = 1e-4


class Mixtures:
    """Searches for a score of `objective` above `target`, until the meter reads `limit`."""

    def __init__(
        self, objective: Objective, target: float, bounds: Callable[[], Bounds], limit: int
    ) -> None:
        self.objective, self.model, self.target = objective, objective.model, target
        self._bounds, self.limit = bounds, limit

    def above(self, seeds: Sequence[Reply], adverse: bool) -> Iterator[Reply]:
        """Commitments that seem to pass, found by going on from `seeds`.

        With `adverse`, they do so even if the worker breaks ties against the manager.
        """
        model, first = self.model, seeds[0]
        game, meter = model.game, model.meter
        if not model.log_commitments or meter.work + 6 * first.work > self.limit:
            return

        def score(reply: Reply) -> Floats:
            return self.objective.score(reply.adverse_values if adverse else reply.values)

        size = model.sweep_size
        most = (self.limit - meter.work) // _TRIAL_WORK
        count = max(1, min(_BATCH_NUMBERS // size, _ROUND, most))
        copies, guess = model.repeated(count), np.repeat(first.worker_values, count)
        rng, (states, weights) = np.random.default_rng(0), self._relevant(first)
        allow = partial(model.as_allowed, states=states[:, None])
        pool = parents = np.stack([seed.manager[:, states] for seed in seeds], axis=-1)
        aims: Ints | None = np.stack([local.best_goals(seed)[states] for seed in seeds], axis=-1)
        scores = np.concatenate([score(seed) for seed in seeds])
        batch_work = 2 * first.work + 40 * count * size
        for tried in range(count, most + count // 2, count):
            if (before := meter.work) + batch_work > self.limit:
                return
            trials = np.repeat(first.manager[..., None], count, axis=-1)
            trials[:, states] = _varied(rng, parents, aims, weights, count, allow)
            found = score(Reply(copies, trials.reshape(game.n_goals, -1), guess))
            batch_work = meter.work - before
            if found.max() > self.target:
                yield Reply(model, np.ascontiguousarray(trials[..., found.argmax()]))
            pool, scores = np.dstack([pool, trials[:, states]]), np.append(scores, found)
            kept = np.unique(-scores, return_index=True)[1][:_PARENTS]
            pool, scores = pool[..., kept], scores[kept]
            if tried >= _ROUND:
                parents, aims = pool, None

    def _relevant(self, reply: Reply) -> tuple[Ints, Floats]:
        """The states that a best response to some policy may come to, and a chance for each."""
        model, origins, actions = self.model, self.objective.origins, self._bounds().actions
        reached = model.reached(model.allowed.astype(float), actions.astype(float), origins)
        states = np.flatnonzero(reached[:, 0].any(axis=0))
        influence = local.influence(reply.play(), origins, actions)[states]
        return states, (influence / influence.sum() + 1 / len(states)) / 2


def _varied(
    rng: np.random.Generator,
    parents: Floats,
    aims: Ints | None,
    weights: Floats,
    count: int,
    allow: Callable[[Ints], Ints],
) -> Floats:
    """[G, S, count] Trials that each move some states of one of `parents` [G, S, P] toward a goal.

    `aims` [S, P] are the parents' best responses, and `weights` [S] say which states matter.
    `allow` replaces the goals [S, count] that may not be given.
    """
    n_goals, n_states, n_parents = parents.shape
    parent = rng.integers(n_parents, size=count)
    # A short step in many states, any steps in many states, or any steps in one or two.
    kind = rng.choice(3, count, p=[0.25, 0.25, 0.5])
    goals = allow(rng.integers(n_goals, size=(n_states, count)))
    if aims is not None:
        goals = np.where(kind == 0, aims[:, parent], goals)
    steps = np.minimum(1.3 * rng.random((n_states, count)), 1)
    steps = np.where(kind == 0, _SHORTEST_STEP ** rng.random(count), steps)
    changes = np.where(kind == 2, 1.5, 3.0 * n_states * rng.random(count))
    steps *= rng.random((n_states, count)) < changes * weights[:, None]
    toward = goals == np.arange(n_goals)[:, None, None]
    return np.asarray((1 - steps) * parents[..., parent] + steps * toward)
