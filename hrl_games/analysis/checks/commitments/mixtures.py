"""The search for a good mixed commitment. It proves nothing, and works at any size.

While the worker's reply stays the same, the manager gains by moving toward its own best response,
so steps of many lengths in that direction come first. Other replies are reached by climbs from
random mixtures and from the best so far. Every candidate meets the worker's exact reply.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from hrl_games.analysis.checks.commitments import ascent, local
from hrl_games.analysis.checks.commitments.objective import Objective
from hrl_games.analysis.checks.commitments.polish import Region, polish_work
from hrl_games.analysis.checks.commitments.proof import may_prove
from hrl_games.analysis.checks.commitments.reply import Reply
from hrl_games.analysis.values.epoch import one_hot
from hrl_games.analysis.values.precision import TINY
from hrl_games.core.arrays import Floats

_BATCH_NUMBERS, _MOST_COPIES = 2**15, 24
_SHORTEST_STEP = 1e-4
_FEWEST_STEPS, _FIRST_STEPS, _MOST_STEPS = 8, 24, 200
_COOLEST, _HOTTEST = 0.02, 0.5
"""The range of a climb's first temperature, as a share of a typical gap between two actions."""
_ROUND_WORK = 200_000_000
"""Each round after the first needs this much budget, so that a small game is soon done."""
_MOST_IF_PROVABLE = 1_000_000_000
"""Climbs never know that they are done. A proof does, so it must not wait long for them."""


class Mixtures:
    """Searches for a high score of `objective`, with `budget` work."""

    def __init__(self, objective: Objective, budget: int) -> None:
        self.objective, self.model = objective, objective.model
        if may_prove(self.model, budget):
            budget = min(budget, _MOST_IF_PROVABLE)
        self._limit = self.model.meter.work + budget
        self._rounds = 1 + budget // _ROUND_WORK
        self._count = int(np.clip(_BATCH_NUMBERS // self.model.sweep_size, 1, _MOST_COPIES))
        self._rng = np.random.default_rng(0)

    def candidates(self, seeds: Sequence[Reply], polished: bool = False) -> Iterator[Reply]:
        """Commitments that may be better than `seeds`. If `polished`, they are local optima."""
        if not self.model.log_commitments or self._left < 6 * seeds[0].work:
            return
        best, copies = max(seeds, key=self._score), None
        for reply in self._toward_responses(seeds):
            yield reply
            best = max(best, reply, key=self._score)
        if polished:
            yield from (found := list(self._polished(best)))
            best = max([best, *found], key=self._score)
        for done in range(self._rounds):
            if (steps := self._steps(best, done)) < _FEWEST_STEPS:
                return
            copies = copies or self.model.repeated(self._count)
            play = ascent.SoftPlay(copies, self._origins(), best)
            ends = ascent.climb(play, *self._starts(best), steps)
            self.model.meter.work += (steps + 3) * ascent.step_work(self.model, self._count)
            yield (reply := self._best_of(ends.reshape(*best.manager.shape, -1), best))
            yield from (found := list(self._polished(reply)) if polished else [])
            best = max([best, reply, *found], key=self._score)

    @property
    def _left(self) -> int:
        return self._limit - self.model.meter.work

    def _score(self, reply: Reply) -> float:
        return float(self.objective.score(self.objective.values(reply))[0])

    def _toward_responses(self, seeds: Sequence[Reply]) -> Iterator[Reply]:
        """For each seed, the best step toward the manager's best response to its reply."""
        lengths = np.geomspace(_SHORTEST_STEP, 1, max(self._count, 4), endpoint=False)
        for seed in seeds:
            aim = one_hot(local.best_goals(seed), self.model.game.n_goals)
            change = (aim - seed.manager) * self.model.live
            for some in np.split(lengths, range(self._count, len(lengths), self._count)):
                if change.any() and self._left >= self._batch_work(seed):
                    yield self._best_of(seed.manager[..., None] + change[..., None] * some, seed)

    def _best_of(self, managers: Floats, near: Reply) -> Reply:
        """The best of `managers` [G, S, B]."""
        count, best = managers.shape[-1], 0
        if count > 1:
            guess = np.repeat(near.worker_values, count)
            replies = Reply(self.model.repeated(count), managers.reshape(len(managers), -1), guess)
            best = int(self.objective.score(self.objective.values(replies)).argmax())
        return Reply(self.model, np.ascontiguousarray(managers[..., best]), near.worker_values)

    def _batch_work(self, near: Reply) -> int:
        return 4 * near.work + 40 * self._count * self.model.sweep_size

    def _steps(self, best: Reply, done: int) -> int:
        """The length of the next climb. Later ones are longer, and each leaves work for others."""
        spare = self._left - self._batch_work(best)
        affordable = spare // ascent.step_work(self.model, self._count)
        share = affordable // 2 if affordable > 2 * _FIRST_STEPS else affordable - 3
        return min(_FIRST_STEPS * 2 ** min(done, 8), _MOST_STEPS, share)

    def _origins(self) -> Floats:
        """[S * B] Where each climb counts its value from. Where any state will do, they differ."""
        origins = np.repeat(self.objective.origins[:, None], self._count, axis=1)
        if self.objective.targets is not None:
            states = np.resize(self._rng.permutation(np.flatnonzero(self.model.live)), self._count)
            origins[:, 1:] = one_hot(states[1:], len(origins))
        return origins.ravel()

    def _starts(self, best: Reply) -> tuple[Floats, Floats]:
        """Mixtures [G, S * B] from `best` to wholly random, and a temperature [S * B] for each."""
        model, rng, shape = self.model, self._rng, (*best.manager.shape, self._count)
        drawn = rng.exponential(size=shape) ** 2 * model.allowed[..., None]
        share = np.clip(rng.uniform(-0.3, 1.7, self._count), 0, 1)
        starts = (1 - share) * best.manager[..., None] + share * drawn / drawn.sum(axis=0)
        q = model.problem("worker", best.manager).table(best.worker_values, np.arange(shape[0]))
        gaps = (q.max(axis=2, keepdims=True) - q) * model.reachable[:, :, None]
        gaps = gaps[gaps > 1e-9 * np.abs(q) + TINY]
        typical = np.median(gaps) if gaps.size else np.abs(q).max() or 1.0
        heat = typical * _COOLEST * (_HOTTEST / _COOLEST) ** rng.random(self._count)
        return starts.reshape(shape[0], -1), np.tile(heat, shape[1])

    def _polished(self, reply: Reply) -> Iterator[Reply]:
        """The best mixture nearby that gets the same reply, with no ties but those that must be."""
        if self._left > polish_work(self.model):
            region = Region(self.model, self.objective.valuation(reply).choice)
            manager = region.best(reply.manager, self.objective.origins, 0.2, True, self._limit)
            yield Reply(self.model, manager, reply.worker_values)
