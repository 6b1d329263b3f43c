"""The search for the best commitment: cheap bounds, local search, then branch and bound."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice

import numpy as np

from hrl_games.analysis.checks.commitments import local
from hrl_games.analysis.checks.commitments.bounds import Bounds
from hrl_games.analysis.checks.commitments.objective import Objective
from hrl_games.analysis.checks.commitments.reply import Reply
from hrl_games.analysis.checks.commitments.tree import Tree
from hrl_games.analysis.values.epoch import CALL_WORK, one_hot
from hrl_games.core.arrays import Ints, whole_number

_LOCAL_SHARE, _HOPELESS_SHARE = 0.07, 0.6
"""The local search's share of the work, where branch and bound might close and where it cannot."""
_MOST_WORK = 10**18
"""It would take decades. Sums of budgets must fit NumPy's integers."""


def work_budget(budget: float) -> int:
    """`budget` as an int. A float such as 1e9 is welcome."""
    whole = isinstance(budget, float) and budget.is_integer()
    return min(whole_number("budget", int(budget) if whole else budget, 0), _MOST_WORK)


class Search:
    """Maximises `objective` over commitments, starting from `first`, within `budget` work.

    `lower` and `upper` are valid bounds at all times. The steps do not depend on how often the
    search is paused, so a verdict and the bounds reported beside it agree. `bounds` is called only
    if the search gets as far as branch and bound.
    """

    def __init__(
        self, objective: Objective, budget: int, first: Reply, bounds: Callable[[], Bounds]
    ) -> None:
        self.objective, self.model, self.budget = objective, objective.model, budget
        self.best, self._bounds = first, bounds
        self.spent = 0
        ceiling = self.model.flat.ceiling
        self._same_reply = not self.model.horizon("worker").looks_ahead
        if not self.model.log_commitments:  # there is no other commitment
            ceiling = np.minimum(ceiling, objective.ceiling(first))
        elif self._same_reply:  # to every commitment, so the manager faces a plain MDP
            ceiling = np.minimum(ceiling, first.ceiling_of(self.model.any_goal))
        self.mixed_upper = float(objective.at_most(ceiling)[0])
        """A bound that covers mixed manager policies too."""
        self.lower = float(objective.score(objective.floor(first))[0])
        self._bar = objective.to_beat(first)
        self.underflows = first.underflows
        """Whether the bounds have met a reply that float64 cannot tell."""
        self._leaves = -np.inf
        self._tree: Tree | None = None
        self._repeated = lru_cache(4)(self.model.repeated)
        self._reply_work = 2 * first.work
        self._steps = self._plan()

    @property
    def upper(self) -> float:
        unseen = self._tree.upper if self._tree else self.mixed_upper
        return float(max(min(self.mixed_upper, max(unseen, self._leaves)), self.lower))

    @property
    def closed(self) -> bool:
        """Whether no commitment is left that might beat `best` by more than round-off."""
        return self.upper <= self._bar or (self._tree is not None and self._tree.closed)

    def run(self, target: float | None = None) -> None:
        """Search until closed or out of budget, or until `target` is outside the bounds."""
        while (target is None or self.lower <= target < self.upper) and self._step():
            pass

    def bound_mixtures(self, target: float) -> None:
        """As `run`, but only until `mixed_upper` is as low as it will get."""
        while self._tree is None and self.lower <= target < self.upper and self._step():
            pass

    def offer(self, reply: Reply | None) -> bool:
        """Make the commitment of `reply` the best, if it is pure and better."""
        objective = self.objective
        if reply is None or reply.mixed or objective.score(objective.values(reply))[0] <= self._bar:
            return False
        if (lower := float(objective.score(objective.floor(reply))[0])) <= self.lower:
            return False
        self.best, self.lower, self._bar = reply, lower, objective.to_beat(reply)
        return True

    def _step(self) -> bool:
        """Do the next piece of work, if there is one."""
        before = self.model.meter.work
        finished = self.closed or next(self._steps, True)
        self.spent += self.model.meter.work - before
        return not finished

    def _affords(self, replies: float) -> bool:
        return self.spent + replies * self._reply_work <= self.budget

    def _limit(self, share: float) -> float:
        """The meter's reading once a step has spent this `share` of the work that is left."""
        return self.model.meter.work + share * (self.budget - self.spent)

    def _plan(self) -> Iterator[None]:
        if self._same_reply:
            self._try(local.best_goals(self.best, self.model.flat.values))
            yield
            if self.objective.adverse:  # the manager faces a zero-sum game
                goals, harmful = local.safest_goals(self.best, self._limit(1))
                self._try(goals)
                ceiling = self.best.adverse_ceiling_of(self.model.any_goal, harmful)
                self.mixed_upper = min(self.mixed_upper, float(self.objective.at_most(ceiling)[0]))
                yield
        yield from self._openings(4)
        if not self._affords(6):
            return
        self._tree = tree = Tree(self.objective, self._bounds(), self._repeated)
        self.mixed_upper = min(self.mixed_upper, tree.root_bound)
        yield
        yield from self._openings(self.model.game.n_goals, skip=4)
        yield from self._alternate(tree)

    def _openings(self, constants: int, skip: int = 0) -> Iterator[None]:
        """Constant goals, then the manager's best responses for as long as they help."""
        if not self._affords(1) or skip >= constants:
            return
        for goals in islice(local.constant_goals(self.model, self.best), skip, constants):
            if not self._affords(1) or (skip and self.spent > self.budget / 3):
                break
            self._try(goals)
            yield
        improved = True
        while improved and self._affords(2):
            improved = self._try(local.best_goals(self.best))
            if self.objective.adverse and not improved:
                improved = self._try(local.safest_goals(self.best, self._limit(0.1))[0])
            yield

    def _alternate(self, tree: Tree) -> Iterator[None]:
        """Share the rest of the budget between a random walk and the tree, in batches that fit."""
        model = self.model
        origins, actions = self.objective.origins, self._bounds().actions
        hopeless = model.log_commitments > 20
        share = _HOPELESS_SHARE if hopeless else _LOCAL_SHARE
        walk = local.Walk(self.objective, self._repeated)
        local_work, tree_work, rounds, weighed = 0, 0, 0, None
        node_work = move_work = float(self._reply_work)
        while self._affords(3):
            before, left = model.meter.work, self.budget - self.spent
            if weighed is not self.best:
                weighed = self.best
                weights = local.influence(self.objective.play(self.best), origins, actions)
                walk.restart(self.best, weights)
            if local_work < share * (local_work + tree_work) - 200 * CALL_WORK:
                count = int(np.clip(left / move_work, 1, min(tree.batch, 64)))
                goals, score = walk.step(count)
                if score > self._bar:
                    self._try(goals)
                local_work += (work := model.meter.work - before)
                move_work = work / count
            else:
                count = int(np.clip(left / node_work / 2, 1, tree.batch))
                leaves, hints = tree.grow(count, self._bar, weights)
                # The tree's hints pay at first, and later seldom beat the best so far.
                self._settle(leaves, hints if rounds < 8 or rounds % 8 == 0 else hints[:, :0])
                rounds += 1
                tree_work += (work := model.meter.work - before)
                node_work = work / max(tree.tested, 1)
            yield

    def _settle(self, leaves: Ints, hints: Ints) -> None:
        """Evaluate the tree's commitments [S, B] exactly, and record the leaves' bounds."""
        goals = np.concatenate([leaves, hints], axis=1)
        if not goals.size:
            return
        reply = Reply(
            self._repeated(goals.shape[1]), one_hot(goals.ravel(), self.model.game.n_goals)
        )
        if leaves.size:
            self.underflows |= reply.underflows
            ceilings = self.objective.at_most(self.objective.ceiling(reply))[: leaves.shape[1]]
            self._leaves = max(self._leaves, float(ceilings.max()))
        scores = self.objective.score(self.objective.values(reply))
        if scores.max() > self._bar:
            self._try(goals[:, scores.argmax()])

    def _try(self, goals: Ints) -> bool:
        return self.offer(Reply(self.model, one_hot(goals, self.model.game.n_goals)))
