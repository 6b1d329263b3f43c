"""The search for the best commitment among mixtures: the best pure one, climbs, then a proof."""

from collections.abc import Callable

from hrl_games.analysis.checks.commitments.mixtures import Mixtures
from hrl_games.analysis.checks.commitments.objective import Objective
from hrl_games.analysis.checks.commitments.proof import Proof, may_prove
from hrl_games.analysis.checks.commitments.reply import Reply
from hrl_games.analysis.checks.commitments.search import Search
from hrl_games.analysis.checks.tolerance import DEFAULT_TOLERANCE
from hrl_games.analysis.values.model import Model

_PURE_SHARE, _CLIMBING_SHARE = 0.1, 0.25


class Record:
    """The commitment with the highest score of `objective` so far."""

    def __init__(self, objective: Objective, first: Reply) -> None:
        self.objective, self.best = objective, first

    @property
    def lower(self) -> float:
        return float(self.objective.score(self.objective.floor(self.best))[0])

    def near(self, bound: float, share: float = DEFAULT_TOLERANCE) -> bool:
        """Whether `bound` is at most a `share` above the record, but for round-off."""
        return bound <= self.objective.to_beat(self.best) + share * abs(self.lower)

    def offer(self, reply: Reply | None) -> None:
        if reply is not None and not self.near(Record(self.objective, reply).lower, 0):
            self.best = reply


class MixedSearch:
    """A finished search within `budget`, for a worker whose ties are `adverse` or not.

    `pure(budget, adverse)` searches the pure commitments.
    """

    def __init__(
        self, model: Model, budget: int, adverse: bool, pure: Callable[[int, bool], Search]
    ) -> None:
        self.model, self._budget = model, budget
        self._limit = model.meter.work + budget
        first = pure(self._share(_PURE_SHARE), adverse)
        self.upper = max(first.mixed_upper, first.upper)
        """A bound on every commitment."""
        self.kind = Record(Objective(model), first.best)
        self.safe = Record(Objective(model, adverse=True), first.best)
        """The best under favourable ties, and under adverse ones."""
        self._wanted = self.safe if adverse else self.kind

        self._climb(self._wanted, self._share(_CLIMBING_SHARE))
        if may_prove(model, budget // 2) and not self._wanted.near(self.upper):
            self._prove()
        if not adverse and not self.safe.near(self.kind.lower):
            self._offer(pure(self._share(_PURE_SHARE), True).best)
            self._climb(self.safe, self._share(_PURE_SHARE))
        if not (first.closed or self._wanted.best.mixed or self._wanted.near(self.upper)):
            # Mixing has not helped, so what is left is better spent on pure commitments.
            self._offer(pure(self._share(1), adverse).best)

    def _share(self, share: float) -> int:
        return max(min(int(share * self._budget), self._limit - self.model.meter.work), 0)

    def _offer(self, reply: Reply | None) -> None:
        self.kind.offer(reply)
        self.safe.offer(reply)

    def _climb(self, record: Record, budget: int) -> None:
        seeds = list(dict.fromkeys([record.best, self.kind.best]))
        candidates = Mixtures(record.objective, budget).candidates(seeds, polished=True)
        while not record.near(self.upper) and (reply := next(candidates, None)):
            self._offer(reply)

    def _prove(self) -> None:
        """Bound the favourable value, which is no less than the adverse one."""
        kind = self.kind
        cutoff = kind.lower + DEFAULT_TOLERANCE / 2 * abs(kind.lower)
        proof = Proof(kind.best, self.model.start, cutoff)
        rests_on_ties = not self.safe.near(kind.lower)
        for reply in proof.run(self._limit - rests_on_ties * self._share(2 * _PURE_SHARE)):
            self._offer(reply)
            if reply is None and kind.near(proof.upper):
                break
        self.upper = min(self.upper, proof.upper)
