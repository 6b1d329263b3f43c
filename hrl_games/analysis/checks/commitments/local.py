"""Local search over commitments. It proves nothing, but it finds the witnesses."""

from collections.abc import Callable, Iterator

import numpy as np

from hrl_games.analysis.checks.commitments.objective import Objective
from hrl_games.analysis.checks.commitments.reply import Reply
from hrl_games.analysis.checks.tolerance import better_goals
from hrl_games.analysis.values.epoch import BestOf, one_hot
from hrl_games.analysis.values.model import Model
from hrl_games.analysis.values.play import Play
from hrl_games.analysis.values.spread import Spread
from hrl_games.analysis.values.valuation import Valuation
from hrl_games.core.arrays import Bools, Floats, Ints
from hrl_games.game.backup import Indices

_EPOCHS = 12
_STRAYING = 0.6


def influence(play: Play, start: Floats, actions: Bools) -> Floats:
    """[S] A guess at how much each state's goal matters: how often play from `start` comes near.

    Both players sometimes stray, because the goals that wait off the path steer the worker too.
    The worker strays only to the `actions` [G, T, A, S] that may be a best response.
    """
    model, game = play.model, play.model.game
    manager = (1 - _STRAYING) * play.manager + _STRAYING * model.allowed / model.allowed.sum(axis=0)
    worker = (1 - _STRAYING) * play.worker + _STRAYING * actions / actions.sum(
        axis=2, keepdims=True
    )
    spread = Spread(model.dynamics, manager, worker, start / start.sum())
    total = np.full(game.n_states, 1e-9)
    for epoch in range(_EPOCHS):
        spread.play_epoch()
        total += game.epoch_discount**epoch * spread.waiting
    model.meter.work += 2 * _EPOCHS * model.sweep_size
    return np.asarray((total + 0.1 * start / start.sum()) * model.live)


def best_goals(reply: Reply, guess: Floats | None = None) -> Ints:
    """[S] The manager's best response to the worker's reply. `guess` [S] is for its values."""
    model = reply.model
    problem = reply.favourable(model.any_goal)
    values = problem.solve(model.live, reply.values if guess is None else guess)
    return model.any_goal.goals(problem.goal_values(values))


def safest_goals(reply: Reply, limit: float) -> tuple[Ints, Indices]:
    """The best goals [S] if the worker keeps its optimal actions, and picks the most harmful.

    This is a zero-sum game, solved by strategy iteration for the manager, or until the meter reads
    `limit`. Also returns the worker's picks [G, T, S].
    """
    model, goals, harm = reply.model, np.array(reply.goals), reply.unkind
    while True:
        better = better_goals(model, harm, harm.before(harm.problem, sign=-1.0), sign=-1.0)
        if not better.any():
            break
        goals = np.where(better.any(axis=0), BestOf(better).goals(-harm.goal_values), goals)
        problem = reply.adverse(one_hot(goals, model.game.n_goals))
        harm = Valuation.solve(problem, model.live, harm.values)
        if model.meter.work > limit:
            break
    return goals, harm.choice


def constant_goals(model: Model, reply: Reply) -> Iterator[Ints]:
    """[S] each: one goal wherever it is allowed, the likeliest to be a good commitment first."""
    promise = reply.favourable(reply.manager).goal_values(model.flat.values)[:, model.live]
    for goal in np.argsort(-promise.sum(axis=1), kind="stable"):
        yield model.as_allowed(goal)


class Walk:
    """A random walk over commitments that climbs, drifts along plateaus and escapes from peaks."""

    def __init__(self, objective: Objective, repeated: Callable[[int], Model]) -> None:
        self.objective, self._repeated = objective, repeated
        self._n_goals = objective.model.game.n_goals
        self._rng = np.random.default_rng(0)

    def restart(self, best: Reply, weights: Floats) -> None:
        """Go on from `best`, changing each state's goal in proportion to `weights` [S]."""
        self._home = self._goals = np.array(best.goals)
        self._home_score = self._score = float(self.objective.score(self.objective.values(best))[0])
        self._guess, self._weights, self._idle = best.worker_values, weights / weights.sum(), 0
        self._patience = int(10 * self._n_goals / (self._weights**2).sum())

    def step(self, count: int) -> tuple[Ints, float]:
        """Try `count` neighbours. Returns the best of them [S] and its score."""
        if self._idle > self._patience:
            if self._score >= self._home_score:
                self._home = self._goals
            self._goals = self._neighbours(self._home, 1, changes=self._patience / 40)[:, 0]
            self._score, self._idle = -np.inf, 0
        goals = self._neighbours(self._goals, count, changes=2.5)
        manager = one_hot(goals.ravel(), self._n_goals)
        reply = Reply(self._repeated(count), manager, np.repeat(self._guess, count))
        scores = self.objective.score(self.objective.values(reply))
        best = int(scores.argmax())
        level = 1e-9 * abs(scores[best])
        self._idle = 0 if scores[best] > self._score + level else self._idle + count
        if scores[best] >= self._score - level:
            self._goals, self._score = goals[:, best], float(scores[best])
            self._guess = reply.worker_values[best::count]
        return goals[:, best], float(scores[best])

    def _neighbours(self, goals: Ints, count: int, changes: float) -> Ints:
        """[S, count] Copies of `goals` [S], each changed in `changes` states on average."""
        rng, n_goals = self._rng, self._n_goals
        found = np.repeat(goals[:, None], count, axis=1)
        case = np.repeat(np.arange(count), rng.geometric(1 / max(changes, 2), count))
        state = rng.choice(len(goals), len(case), p=self._weights)
        other = (goals[state] + rng.integers(1, max(n_goals, 2), len(case))) % n_goals
        # Half of the moves give all their states one goal, as a goal often has to hold in a region.
        shared = np.where(rng.random(count) < 0.5, rng.integers(n_goals, size=count), -1)[case]
        drawn = np.where(shared >= 0, shared, other)
        found[state, case] = self.objective.model.as_allowed(drawn, state)
        return found
