"""All commitments, pure or mixed, as the solutions of one program.

The unknowns are the worker's values at an epoch's start, and the manager's *flows*: how often play
from the origins takes each action at each decision point, discounted. The manager's value is linear
in the flows. A switch for each action says whether it is the reply; if so it has no regret, and if
not it has no flow.

One kind of row is not linear. The worker's value in a state is the mean of its goals' values, so
the sum over goals of flow times advantage is 0. A state with no flow may mix its goals at will.

With the worker's values fixed, the manager faces an MDP whose choices in a state are the mixtures
that meet that one equation. So two goals in a state are enough, one on each side of the mean.

Arrays of forms are [T, S, G, ...] here.
"""

import math
from itertools import combinations

import numpy as np

from hrl_games.analysis.checks.commitments.dense import DenseMoves
from hrl_games.analysis.checks.commitments.leads import Leads
from hrl_games.analysis.checks.commitments.scip import Program
from hrl_games.analysis.checks.tolerance import round_off
from hrl_games.analysis.values.model import Model
from hrl_games.analysis.values.precision import TINY
from hrl_games.core.arrays import Floats
from hrl_games.game.backup import Indices

_SWEEPS = 40


class CommitmentProgram:
    """The program for play from the origins of `leads`."""

    def __init__(self, leads: Leads) -> None:
        model = self.model = leads.model
        actions = self._actions = leads.actions
        self.met, self._origins, self._noise = leads.met, leads.origins, leads.noise
        game = model.game
        self._live = np.asarray(self.met[:, 0].any(axis=0))
        self.program = Program(3 * int(actions.sum()) + game.n_states * (1 + 4 * game.n_goals))
        self._moves = _moves(model)
        self._add_flows()
        self._add_replies(leads)
        self._add_mixtures(leads)
        if game.manager_discount == game.worker_discount:
            # The flows then give the worker's value too. This adds nothing but speed.
            earned = np.tensordot(self._by_point(model.worker_pay), self._flows, 4)
            noise = self._noise / (1 - game.worker_discount)
            self.program.require(earned - leads.origins @ self._values, -noise, noise)

    def value(self, points: Floats, values: Floats) -> Floats:
        """The form of the manager's value, or a little more.

        Any `points` [G, T, S] and `values` [S] give the same: their mean at the origins, plus each
        flow times its advantage over them. With a good commitment's own values, the flows that it
        uses count for nothing, and so do their errors.
        """
        model, points = self.model, points.transpose(1, 2, 0) * self._actions.any(axis=-1)
        values = values * self._live
        pay, after = self._by_point(model.manager_pay), np.append(points, values)
        before = points.copy()
        before[0] = values[:, None]
        # Flows enter a goal's first point from its state, so both must have the same value.
        advantages = pay + self._moves @ after - before[..., None]
        sizes = np.abs(pay) + self._moves @ np.abs(after) + np.abs(before[..., None])
        if model.manager_magnitude is not None:
            sizes += self._by_point(model.manager_magnitude)
        advantages += round_off(model, "manager") * (1 - model.game.manager_discount) * sizes
        form = np.tensordot(advantages, self._flows, 4)
        form[-1] = self._origins @ (values + round_off(model, "manager") * np.abs(values)) + TINY
        return form

    def policies(self, solution: Floats) -> tuple[Floats, Indices]:
        """The mixture [G, S] and the reply [G, T, S] of a `solution`, where they are `met`."""
        allowed = self.model.allowed.T
        flows = np.maximum(self._flows[0] @ solution, 0).sum(axis=-1) * allowed
        advantages = self._advantages @ solution
        for state in np.flatnonzero(flows.sum(axis=1) < 1e-5):
            goals = np.flatnonzero(allowed[state])
            worst, best = goals[np.argsort(advantages[state, goals])[[0, -1]]]
            flows[state] = 0
            flows[state, worst] += max(advantages[state, best], 0) + TINY
            flows[state, best] += max(-advantages[state, worst], 0)
        manager = np.ascontiguousarray((flows / flows.sum(axis=1, keepdims=True)).T)
        choice = (self._switches @ solution).argmax(axis=-1)
        return manager, choice.transpose(2, 0, 1).astype(np.uint32)

    def _add_flows(self) -> None:
        """What leaves each decision point is what enters it."""
        program, actions = self.program, self._actions
        self._most = self._most_visits()
        self._flows = np.zeros((*actions.shape, len(program.one)))
        for entry in zip(*np.nonzero(actions), strict=True):
            self._flows[entry] = program.unknown(0, self._most[entry[:3]])
        leaving = self._flows.sum(axis=3)
        entering = np.tensordot(self._moves, self._flows, ([0, 1, 2, 3], [0, 1, 2, 3]))
        begun = entering[-len(self._origins) :] + np.outer(self._origins, program.one)
        inside = leaving - entering[: -len(self._origins)].reshape(leaving.shape)
        for form in (
            *(leaving[0].sum(axis=1) - begun),
            *inside[1:][self.met.transpose(1, 2, 0)[1:]],
        ):
            program.require(form, 0, 0)

    def _most_visits(self) -> Floats:
        """[T, S, G] A bound on each point's flow: value iteration from above, paid for visits."""
        model, actions = self.model, self._actions
        shape, n_states = actions.shape[:3], len(self._origins)
        paid = np.eye(math.prod(shape)).reshape(*shape, -1)
        horizon = 1 / (1 - model.horizon("manager").contraction)
        after = np.full((self._moves.shape[-1], paid.shape[-1]), horizon)
        points = after[:-n_states].reshape(paid.shape)
        for _ in range(_SWEEPS):
            best = (self._moves @ after).max(axis=3, where=actions[..., None], initial=0)
            np.minimum(points, paid + best, out=points)
            after[-n_states:] = points[0].max(axis=1, where=model.allowed.T[..., None], initial=0)
        most = (self._origins @ after[-n_states:]).reshape(shape)
        return np.asarray(np.maximum(most, 1e-3) * (1 + 1e-6))

    def _add_replies(self, leads: Leads) -> None:
        """Each point's value is its best Q-value, and only an action that has it carries flow."""
        model, program, noise = self.model, self.program, self._noise
        ranges = np.stack([leads.low - noise, leads.high + noise], axis=1) * self._live[:, None]
        self._values = np.array([program.unknown(low, high) for low, high in ranges])
        for one, other in combinations(np.flatnonzero(self._live), 2):
            low, high = -leads.states[other, one] - noise, leads.states[one, other] + noise
            program.require(self._values[one] - self._values[other], low, high)
        self._switches = np.zeros(self._flows.shape)
        moves, pay = DenseMoves(model, model.game.worker_discount), self._by_point(model.worker_pay)
        forms = ended = self._values[:, None]
        for clock in reversed(range(model.game.period)):
            q = np.moveaxis(moves.expect(forms, ended), 0, 2) + pay[clock, ..., None] * program.one
            forms = np.zeros((*q.shape[:2], len(program.one)))
            for state, goal in np.argwhere(self._actions[clock].any(axis=-1)):
                at = clock, state, goal
                actions = np.flatnonzero(self._actions[at])
                ahead = leads.by_action[at][np.ix_(actions, actions)]
                regrets = np.maximum(ahead.max(axis=0), 0) + noise
                self._switches[at][actions] = program.one_of(len(actions), priority=10)
                forms[state, goal] = q[state, goal, actions[0]]
                if len(actions) == 1:
                    continue
                forms[state, goal] += program.unknown(0, regrets[0])
                for action, most in zip(actions, regrets, strict=True):
                    regret = forms[state, goal] - q[state, goal, action]
                    switch = self._switches[at][action]
                    if action != actions[0]:  # the first one's regret is the unknown itself
                        program.require(regret, -noise, np.inf)
                    program.require(regret - most * (program.one - switch), -np.inf, noise)
                    program.switch_off(self._flows[at][action], switch)
        self._advantages = forms - self._values[:, None]

    def _add_mixtures(self, leads: Leads) -> None:
        """In each state, the goals' advantages to the worker have a mean of 0."""
        program, noise = self.program, self._noise
        for state in np.flatnonzero(self._live):
            goals = np.flatnonzero(self.model.allowed[:, state])
            if len(goals) == 1:
                program.require(self._advantages[state, goals[0]], -noise, noise)
                continue
            ahead = leads.by_goal[state][np.ix_(goals, goals)]
            np.fill_diagonal(ahead, 0)
            below, above = (program.one_of(len(goals), priority=0) for _ in range(2))
            products = []
            for index, goal in enumerate(goals):
                low, high = -ahead[:, index].max() - noise, ahead[index].max() + noise
                advantage = program.unknown(low, high)
                program.require(advantage - self._advantages[state, goal], -noise, noise)
                program.require(advantage - high * (program.one - below[index]), -np.inf, 0)
                program.require(advantage - low * (program.one - above[index]), 0, np.inf)
                flow = program.unknown(0, self._most[0, state, goal])
                program.require(flow - self._flows[0, state, goal].sum(axis=0), 0, 0)
                program.switch_off(flow, below[index] + above[index])
                products.append((flow, advantage))
            program.require(0 * program.one, 0, 0, products)

    def _by_point(self, reward: Floats) -> Floats:
        """[T, S, G, A] A `reward` [1 or G, 1 or T, A, S]."""
        return np.broadcast_to(reward.transpose(1, 3, 0, 2), self._actions.shape)


def _moves(model: Model) -> Floats:
    """[T, S, G, A, T * S * G + S] The manager's discounted chance of each next point or epoch."""
    game, moves = model.game, DenseMoves(model, model.game.manager_discount)
    shape = game.period, game.n_states, game.n_goals
    nodes = np.eye(math.prod(shape) + game.n_states)
    points, ended = nodes[: -game.n_states].reshape(*shape, -1), nodes[-game.n_states :, None]
    after = [*points[1:], np.broadcast_to(ended, points.shape[1:])]
    return np.stack([np.moveaxis(moves.expect(going, ended), 0, 2) for going in after])
