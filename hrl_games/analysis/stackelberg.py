"""The Stackelberg verdicts (Definition 2): is the worker optimal, and is any commitment better?"""

from functools import cached_property, partial

import numpy as np

from hrl_games.analysis.commitment.objective import Objective
from hrl_games.analysis.commitment.reply import Reply
from hrl_games.analysis.commitment.search import Search
from hrl_games.analysis.engine.problem import one_hot
from hrl_games.analysis.results import (
    BetterCommitment,
    Scope,
    Stackelberg,
    StackelbergFromStart,
    Verdict,
)
from hrl_games.analysis.seats import ManagerSeat, WorkerSeat, pair_of, place
from hrl_games.core.arrays import Bools

_REASONS: dict[str, tuple[Verdict, str]] = {
    "flat": ("proved", "the worker is optimal, and the manager earns the flat optimum"),
    "bound": ("proved", "the worker is optimal, and no commitment, pure or mixed, earns more"),
    "search": ("proved", "the worker is optimal, and no pure commitment earns more"),
    "worker": ("refuted", "the worker is not playing a best response"),
    "commitment": ("refuted", "the manager earns more by committing to other goals"),
    "ties": ("refuted", "the manager earns more if the worker breaks its ties another way"),
    "slip": ("refuted", "the manager earns more if the worker makes up a very small shortfall"),
    "lapse": (
        "undecided",
        "the worker falls short of optimal by more than round-off but less than the tolerance, "
        "and the manager may owe its value to that",
    ),
    "mixed": (
        "undecided",
        "no pure commitment earns more, but the manager mixes its goals and another mixture might",
    ),
    "round-off": ("undecided", "whether a commitment earns more depends on round-off"),
    "budget": ("undecided", "the budget ended with no better commitment found and none ruled out"),
}


class Judge:
    """Decides both scopes for one pair. Each search may spend `budget`."""

    def __init__(self, manager: ManagerSeat, worker: WorkerSeat, budget: int) -> None:
        self.manager, self.worker, self.budget = manager, worker, budget
        self.model = manager.model
        self._searches: dict[Scope, Search] = {}
        self._findings: dict[Scope, str] = {}

    def proved(self, scope: Scope) -> bool:
        """Whether the verdict is `proved`, with no search where the worker already rules it out."""
        return self._worker_is_optimal(scope) and _REASONS[self._finding(scope)][0] == "proved"

    def start(self) -> StackelbergFromStart:
        result, search = self._result("start"), self._search("start")
        search.run()
        adverse = self._own.adverse_value()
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
            if kept[self.model.live].all():
                finding = "ties" if self._worker_is_optimal(scope) else "slip"
            return Stackelberg(*_REASONS[finding], witness)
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
        if self._objective(scope).at_most(self.model.flat_values)[0] <= target:
            return "flat" if optimal else "lapse"
        search = self._search(scope)
        search.run(target)
        if search.lower > target:
            return "commitment"
        if not optimal:
            return "lapse"
        if search.mixed_upper <= target:
            return "bound"
        if search.upper > target:
            return "round-off" if search.closed else "budget"
        states = self.manager.path if scope == "start" else self.model.live
        return "mixed" if ((self.manager.policy > 0).sum(axis=0)[states] > 1).any() else "search"

    def _judged(self, scope: Scope) -> Bools:
        """[G, T, S] Where the worker must be optimal."""
        if scope == "start":
            return self.worker.path
        return np.broadcast_to(self.worker.reachable, self.worker.best.shape)

    def _worker_is_optimal(self, scope: Scope) -> bool:
        worker, judged = self.worker, self._judged(scope)
        lapse = np.where(judged, worker.lapses, 0.0).max()
        if lapse > worker.tie:
            return False
        # With a tolerance near 0, lapses that each tie can still add up to a gain beyond it.
        harmless = lapse <= worker.thresholds.gain * (1 - self.model.game.worker_discount)
        return bool(harmless or worker.gains[judged].max() <= worker.thresholds.gain)

    def _objective(self, scope: Scope) -> Objective:
        return Objective(self.model, None if scope == "start" else self.manager.values)

    def _search(self, scope: Scope) -> Search:
        if scope not in self._searches:
            self._searches[scope] = Search(self._objective(scope), self.budget, self._commitment)
        return self._searches[scope]

    @cached_property
    def _own(self) -> Reply:
        if np.count_nonzero(self.manager.policy) == self.model.game.n_states:
            return self._commitment
        solved = self.worker.best_values, self.worker.best_q
        return Reply(self.model, self.manager.policy, solved=solved)

    @cached_property
    def _commitment(self) -> Reply:
        """The manager's likeliest goals, which are its whole policy if that is pure."""
        policy = self.manager.policy
        pure = one_hot(policy.argmax(axis=0), len(policy))
        return Reply(self.model, pure, self.worker.best_values)

    def _better_commitment(self, scope: Scope) -> BetterCommitment:
        best = self._search(scope).best
        where, value, earned = None, best.value, self.manager.value
        if scope == "everywhere":
            state = int(
                np.where(self.model.live, best.values - self.manager.values, -np.inf).argmax()
            )
            where = place(self.model.game, state)
            value, earned = float(best.values[state]), float(self.manager.values[state])
        build = partial(pair_of, best.manager, best.play().worker > 0)
        return BetterCommitment(where, value, value - earned, best.goals, _build=build)
