"""The Stackelberg verdicts (Definition 2): is the worker optimal, and is any commitment better?"""

from functools import cache, cached_property, partial
from typing import get_args

import numpy as np

from hrl_games.analysis.checks.commitments.bounds import Bounds
from hrl_games.analysis.checks.commitments.objective import Objective
from hrl_games.analysis.checks.commitments.proof import may_prove
from hrl_games.analysis.checks.commitments.reply import Reply
from hrl_games.analysis.checks.commitments.search import Search
from hrl_games.analysis.checks.commitments.witness import Settled, Witnesses
from hrl_games.analysis.checks.results import (
    BetterCommitment,
    Deviation,
    Scope,
    Stackelberg,
    StackelbergFromStart,
    StackelbergScopes,
    Verdict,
)
from hrl_games.analysis.checks.sides import ManagerSide, WorkerSide, place
from hrl_games.analysis.checks.tolerance import NoisyValues, target
from hrl_games.analysis.values.epoch import one_hot
from hrl_games.analysis.values.play import pair_of
from hrl_games.analysis.values.precision import UNDERFLOW
from hrl_games.core.arrays import Bools, Floats

_REASONS: dict[str, tuple[Verdict, str]] = {
    "flat": ("proved", "the worker is optimal, and the manager earns the flat optimum"),
    "bound": ("proved", "the worker is optimal, and no commitment, pure or mixed, earns more"),
    "worker": ("refuted", "the worker is not playing a best response"),
    "commitment": ("refuted", "the manager earns more by committing to other goals"),
    "mixture": ("refuted", "the manager earns more by committing to a mixture of goals"),
    "ties": ("refuted", "the manager earns more if the worker breaks its ties another way"),
    "slip": (
        "refuted",
        "the manager earns more if the worker makes up a shortfall that is within the tolerance",
    ),
    "pure": (
        "undecided",
        "a manager that mixes its goals might earn more, though none was found. The worker is "
        "optimal, and no pure commitment earns more",
    ),
    "mistake": (
        "undecided",
        "the worker takes an action that is not surely optimal, though it loses less than the "
        "tolerance, and the manager may owe its value to that",
    ),
    "underflow": ("undecided", UNDERFLOW),
    "round-off": ("undecided", "whether a commitment earns more depends on round-off"),
    "budget": ("undecided", "the budget ended with no better commitment found and none ruled out"),
}

_WITNESS_SHARES = {"start": 0.25, "everywhere": 0.125}
"""The work that the search for a mixed or a robust witness may take, as a share of the budget."""


class StackelbergCheck:
    """Decides both scopes for one pair."""

    def __init__(self, manager: ManagerSide, worker: WorkerSide, budget: int) -> None:
        self.model, self._sides = manager.model, _Shared(manager, worker)
        self._cases = {scope: _Case(self._sides, scope, budget) for scope in get_args(Scope)}

    def proved(self, scope: Scope) -> bool:
        """Whether the verdict is `proved`, by no more search than a proof takes."""
        case = self._cases[scope]
        return case.fault is None and (case.bound is not None or case.settled.proved)

    def scopes(self) -> StackelbergScopes:
        start, own = self._cases["start"], self._sides.own
        search = start.search
        search.run()
        from_start, witness = start.result([])
        everywhere, other = self._cases["everywhere"].result([witness] if witness else [])
        if witness is None and other is not None and start.is_beaten_by(other):
            from_start, witness = start.result([other])
        search.offer(other)
        tried = [witness, other] if start.fault == "worker" else [witness, other, own]
        floors = (float(self.model.start @ reply.floor) for reply in tried if reply is not None)
        mixed_lower = max([search.lower, *floors])
        return StackelbergScopes(
            StackelbergFromStart(
                **vars(from_start),
                lower=search.lower,
                upper=search.upper,
                mixed_lower=mixed_lower,
                mixed_upper=max(start.mixed_upper, search.upper, mixed_lower),
                adverse_value=float(self.model.start @ own.adverse_values),
            ),
            everywhere,
        )


class _Shared:
    """What both scopes need to know about the pair."""

    def __init__(self, manager: ManagerSide, worker: WorkerSide) -> None:
        self.manager, self.worker, self.model = manager, worker, manager.model
        self.bounds = cache(partial(Bounds, self.model))

    @cached_property
    def own(self) -> Reply:
        """The pair's manager, with the worker's exact reply."""
        known = self.worker.best, self.worker.ties
        return Reply(self.model, self.manager.policy, known=known)

    @cached_property
    def likeliest(self) -> Reply:
        """The manager's likeliest goals, which are its whole policy if that is pure."""
        policy = self.manager.policy
        pure = one_hot(policy.argmax(axis=0), len(policy))
        if np.array_equal(pure, policy):
            return self.own
        return Reply(self.model, pure, self.worker.best.values)


class _Case:
    """The question in one scope. Each part is computed on first use."""

    def __init__(self, sides: _Shared, scope: Scope, budget: int) -> None:
        self.sides, self.scope, self.budget, self.model = sides, scope, budget, sides.model
        self._proved_upper = np.inf

    @cached_property
    def fault(self) -> str | None:
        """What keeps the pair itself from a proof, whatever other commitments earn."""
        worker, judged = self.sides.worker, self._judged
        if (worker.everywhere.failing & judged).any():
            return "worker"
        unknown = (worker.everywhere.unknown | worker.ties.unknown) & judged
        if unknown.any() or self._earned.lost.any():
            return "underflow"
        regrets = ((worker.policy > 0) & ~worker.ties.optimal).any(axis=2)
        return "mistake" if (regrets & judged).any() else None

    @cached_property
    def bound(self) -> str | None:
        """Which bound rules out every better commitment, pure or mixed, if one does."""
        objective, goal = self._witnesses.objective, self._witnesses.target
        if objective.at_most(self.model.flat.ceiling)[0] <= goal:
            return "flat"
        self.search.bound_mixtures(goal)
        return "bound" if max(self.search.mixed_upper, self.search.lower) <= goal else None

    @cached_property
    def search(self) -> Search:
        """Among pure commitments."""
        return Search(
            self._witnesses.objective, self.budget, self.sides.likeliest, self.sides.bounds
        )

    @cached_property
    def settled(self) -> Settled:
        """What a proof about mixtures finds, if the game is small and no pure commitment wins."""
        if self.fault is None and may_prove(self.model, self.budget):
            self.search.run(self._witnesses.target)
            if self._pure_finding() == "pure":
                ceilings = self.sides.bounds().root.nodes.values
                return self._witnesses.settle(self.sides.own, ceilings, self.budget)
        return Settled()

    @property
    def mixed_upper(self) -> float:
        """The lowest bound on all commitments that `result` has come to."""
        return min(self.search.mixed_upper, self._proved_upper)

    def is_beaten_by(self, reply: Reply) -> bool:
        return self._witnesses.passes(reply)

    def result(self, hints: list[Reply]) -> tuple[Stackelberg, Reply | None]:
        """The verdicts, and the better commitment if there is one. `hints` may be such."""
        if self.fault == "worker":
            return self._result("worker", witness=self.sides.worker.deviation(self._judged)), None
        if self.bound is not None:
            return self._result(self.fault or self.bound), None
        search, goal = self.search, self._witnesses.target
        search.run(goal)
        known = list(dict.fromkeys([search.best, self.sides.own, *hints]))
        budget = int(_WITNESS_SHARES[self.scope] * self.budget)
        if (better := self._witnesses.find(known, budget)) is None:
            proved, self._proved_upper, found = self.settled
            if proved:
                return self._result("bound"), None
            better = self._witnesses.find([found], budget) if found else None
        for reply in (*hints, better):
            search.offer(reply)
        pure = self._pure_finding()
        if better is None:
            return self._result(pure, "proved" if pure == "pure" else None), None
        finding = "mixture" if better.mixed else "commitment"
        if (better.manager == self.sides.own.manager)[:, self.model.live].all():
            finding = "slip" if self.fault == "mistake" else "ties"
        pure_verdict = "proved" if pure == "pure" else _REASONS[pure][0]
        return self._result(finding, pure_verdict, self._shown(better), better), better

    def _pure_finding(self) -> str:
        search, goal = self.search, self._witnesses.target
        if search.lower > goal:
            return "commitment"
        if self.fault or search.upper <= goal:
            return self.fault or "pure"
        if not search.closed:
            return "budget"
        lost = self.model.flat.lost[search.objective.origins > 0].any()
        return "underflow" if lost or search.underflows else "round-off"

    def _result(
        self,
        finding: str,
        pure_verdict: Verdict | None = None,
        witness: Deviation | BetterCommitment | None = None,
        better: Reply | None = None,
    ) -> Stackelberg:
        verdict, reason = _REASONS[finding]
        pure_verdict = pure_verdict or verdict
        if finding in ("flat", "bound", "pure") and not self._is_exact(finding):
            reason += ", to within the tolerance and round-off"
        if better is not None:
            rests_on_ties = not self._witnesses.is_robust(better)
        else:
            rests_on_ties = pure_verdict == "proved" and self._loses_by_ties()
        return Stackelberg(verdict, pure_verdict, reason, rests_on_ties, witness)

    def _is_exact(self, finding: str) -> bool:
        """Whether the bound behind `finding` is known to equal the pair's value, to many digits."""
        earned = self._earned
        exact = self._above(earned.values + 1e-9 * np.abs(earned.values))
        if finding == "flat":
            return bool(exact.objective.at_most(self.model.flat.ceiling)[0] <= exact.target)
        bound = self.search.upper if finding == "pure" else self.search.mixed_upper
        return self.scope == "start" and bound <= exact.target

    def _loses_by_ties(self) -> bool:
        """Whether the manager earns less than the pair's value if ties are broken against it."""
        adverse, earned = self.sides.own.adverse_values, self._earned
        if self.scope == "start":
            adverse = self.model.start[None] @ adverse
        else:
            adverse = np.where(self.model.live, adverse, earned.values)
        return bool((earned.values - adverse > earned.negligible).any())

    def _shown(self, better: Reply) -> BetterCommitment:
        origin, where, earned = self.model.start, None, self.sides.manager.value
        if self.scope == "everywhere":
            floor = better.adverse_floor if self._witnesses.is_robust(better) else better.floor
            state = int(self._witnesses.objective.excess(floor[:, None]).argmax())
            origin, where = np.arange(len(origin)) == state, place(self.model.game, state)
            earned = float(self._earned.values[state])
        value = float(origin @ better.values)
        return BetterCommitment(
            where=where,
            value=value,
            adverse_value=min(float(origin @ better.adverse_values), value),
            gain=value - earned,
            mixed=better.mixed,
            goals=better.goals,
            _build=partial(pair_of, better.manager, better.play().worker > 0),
        )

    @cached_property
    def _judged(self) -> Bools:
        """[1 or G, T, S] Where the worker must be optimal."""
        return self.sides.worker.path if self.scope == "start" else self.model.reachable

    @cached_property
    def _earned(self) -> NoisyValues:
        manager = self.sides.manager
        return manager.earned_from_start if self.scope == "start" else manager.earned

    @cached_property
    def _witnesses(self) -> Witnesses:
        return self._above(target(self._earned, self.sides.manager.tolerance))

    def _above(self, targets: Floats) -> Witnesses:
        """The commitments that earn more than `targets`, [1] from the start or [S] somewhere."""
        if self.scope == "start":
            return Witnesses(Objective(self.model), float(targets[0]))
        return Witnesses(Objective(self.model, targets), 0.0)
