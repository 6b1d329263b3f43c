"""The Stackelberg verdicts (Definition 2): is the worker optimal, and is any commitment better?"""

from functools import cached_property

import numpy as np

from hrl_games.analysis.commitment.search import Search
from hrl_games.analysis.results import (
    BetterCommitment,
    Scope,
    Stackelberg,
    StackelbergFromStart,
    Verdict,
)
from hrl_games.analysis.seats import ManagerSeat, WorkerSeat, place
from hrl_games.core.arrays import Bools, Floats

_REASONS: dict[str, tuple[Verdict, str]] = {
    "flat": ("proved", "the worker is optimal, and the manager earns the flat optimum"),
    "bound": ("proved", "the worker is optimal, and no commitment, pure or mixed, earns more"),
    "search": ("proved", "the worker is optimal, and no pure commitment earns more"),
    "worker": ("refuted", "the worker is not playing a best response"),
    "commitment": ("refuted", "the manager earns more by committing to other goals"),
    "ties": ("refuted", "the manager earns more if the worker breaks its ties another way"),
    "lapse": (
        "undecided",
        "the worker falls short of optimal by more than round-off but less than the tolerance, "
        "and the manager may owe its value to that",
    ),
    "mixed": (
        "undecided",
        "no pure commitment earns more, but the manager mixes its goals and another mixture might",
    ),
    "budget": ("undecided", "the budget ended with no better commitment found and none ruled out"),
}


class Judge:
    """Decides both scopes for one pair. Each search may spend `budget`."""

    def __init__(self, manager: ManagerSeat, worker: WorkerSeat, budget: int) -> None:
        self.manager, self.worker, self.budget = manager, worker, budget
        self.model = manager.model
        self._findings: dict[Scope, str] = {}

    def proved(self, scope: Scope) -> bool:
        """Whether the verdict is `proved`, with no search where the worker already rules it out."""
        return self._worker_is_optimal(scope) and _REASONS[self._finding(scope)][0] == "proved"

    def start(self) -> StackelbergFromStart:
        result, search = self._result("start"), self._from_start
        search.run()
        adverse = search.own.adverse_value()
        return StackelbergFromStart(
            result.verdict, result.reason, result.witness, search.lower, search.upper, adverse
        )

    def everywhere(self) -> Stackelberg:
        return self._result("everywhere")

    def _result(self, scope: Scope) -> Stackelberg:
        finding = self._finding(scope)
        if finding == "worker":
            return Stackelberg(*_REASONS[finding], self.worker.deviation(self._judged(scope)))
        if finding == "commitment":
            witness = self._better_commitment(scope)
            kept = self.manager.policy[witness.goals, np.arange(len(witness.goals))] == 1
            return Stackelberg(
                *_REASONS["ties" if kept[self.model.live].all() else finding], witness
            )
        return Stackelberg(*_REASONS[finding], None)

    def _finding(self, scope: Scope) -> str:
        if scope not in self._findings:
            self._findings[scope] = self._decide(scope)
        return self._findings[scope]

    def _decide(self, scope: Scope) -> str:
        optimal = self._worker_is_optimal(scope)
        if (
            not optimal
            and self.worker.gains[self._judged(scope)].max() > self.worker.thresholds.gain
        ):
            return "worker"
        target = self.manager.thresholds.gain + (self.manager.value if scope == "start" else 0.0)
        score = self._start_score if scope == "start" else self._largest_excess
        if score(self.model.flat_values) <= target:
            return "flat" if optimal else "lapse"
        search = self._from_start if scope == "start" else self._from_anywhere
        search.run(target)
        if search.lower > target:
            return "commitment"
        if not optimal:
            return "lapse"
        if search.mixed_upper <= target:
            return "bound"
        if search.upper > target:
            return "budget"
        states = self.manager.path if scope == "start" else self.model.live
        return "mixed" if ((self.manager.policy > 0).sum(axis=0)[states] > 1).any() else "search"

    def _judged(self, scope: Scope) -> Bools:
        """[G, T, S] Where the worker must be optimal."""
        if scope == "start":
            return self.worker.path
        return np.broadcast_to(self.worker.reachable, self.worker.best.shape)

    def _worker_is_optimal(self, scope: Scope) -> bool:
        return not ((self.worker.lapses > self.worker.tie) & self._judged(scope)).any()

    def _start_score(self, values: Floats) -> float:
        return float(self.model.start @ values)

    def _largest_excess(self, values: Floats) -> float:
        return float((values - self.manager.values)[self.model.live].max())

    @cached_property
    def _from_start(self) -> Search:
        return Search(self.model, self.budget, self.manager.policy)

    @cached_property
    def _from_anywhere(self) -> Search:
        return Search(self.model, self.budget, self.manager.policy, self.manager.values)

    def _better_commitment(self, scope: Scope) -> BetterCommitment:
        best = (self._from_start if scope == "start" else self._from_anywhere).best
        where, value, earned = None, best.value, self.manager.value
        if scope == "everywhere":
            state = int(
                np.where(self.model.live, best.values - self.manager.values, -np.inf).argmax()
            )
            where = place(self.model.game, state)
            value, earned = float(best.values[state]), float(self.manager.values[state])
        goals = tuple(best.manager.argmax(axis=0).tolist())
        return BetterCommitment(where, value, value - earned, goals, best.play().pair())
