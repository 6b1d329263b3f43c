"""All commitments, pure or mixed, as the solutions of one program.

The unknowns are the chance of each goal, the worker's values at an epoch's start, and the manager's
*flows*: how often play from the origins takes each action at each decision point, discounted. The
manager's value is linear in the flows. A switch for each action says whether it is the reply; if so
it has no regret, and if not it has no flow.

Two kinds of row are not linear. A goal's flow is its chance times the state's visits. The worker's
value in a state is one goal's value, plus each other goal's chance times its lead over that one.
Visits and leads have narrow ranges, which keeps the solver's linear bounds on these products tight.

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
from hrl_games.core.arrays import Floats, Ints
from hrl_games.game.backup import Indices

_SWEEPS = 40
_RARE = 1e-3
"""No flow gets a narrower range, so that round-off in a small flow is small beside its range."""
_REFERENCES = 3
"""How many goals of a state serve as the one that others lead. One would do, but more slowly."""


class CommitmentProgram:
    """The program for play from the origins of `leads`."""

    def __init__(self, leads: Leads) -> None:
        model = self.model = leads.model
        actions = self._actions = leads.actions
        self.met, self._origins, self._noise = leads.met, leads.origins, leads.noise
        game = model.game
        self._live = np.asarray(self.met[:, 0].any(axis=0))
        by_state = 2 + (1 + _REFERENCES) * game.n_goals
        self.program = Program(3 * int(actions.sum()) + game.n_states * by_state)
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
        chances = np.maximum(self._chances @ solution, 0)
        manager = chances / np.maximum(chances.sum(axis=0), TINY)
        choice = (self._switches @ solution).argmax(axis=-1)
        return manager, choice.transpose(2, 0, 1).astype(np.uint32)

    def _add_flows(self) -> None:
        """What leaves each decision point is what enters it."""
        program, actions = self.program, self._actions
        points = np.eye(math.prod(actions.shape[:3])).reshape(*actions.shape[:3], -1)
        most = np.maximum(self._most_earned(points), _RARE).reshape(actions.shape[:3])
        self._flows = np.zeros((*actions.shape, len(program.one)))
        for entry in zip(*np.nonzero(actions), strict=True):
            self._flows[entry] = program.unknown(0, most[entry[:3]])
        leaving = self._flows.sum(axis=3)
        entering = np.tensordot(self._moves, self._flows, ([0, 1, 2, 3], [0, 1, 2, 3]))
        begun = entering[-len(self._origins) :] + np.outer(self._origins, program.one)
        inside = leaving - entering[: -len(self._origins)].reshape(leaving.shape)
        for form in (
            *(leaving[0].sum(axis=1) - begun),
            *inside[1:][self.met.transpose(1, 2, 0)[1:]],
        ):
            program.require(form, 0, 0)

    def _most_earned(self, paid: Floats) -> Floats:
        """[N] Bounds on the flows times `paid` [T, S, G, N], by value iteration from above.

        No epoch may pay more than 1.
        """
        model, actions, n_states = self.model, self._actions[..., None], len(self._origins)
        horizon, given = 1 / (1 - model.horizon("manager").contraction), actions[0].any(axis=2)
        after = np.full((self._moves.shape[-1], paid.shape[-1]), horizon * paid.max(initial=0))
        points, states = after[:-n_states].reshape(paid.shape), after[-n_states:]
        for _ in range(_SWEEPS):
            best = (self._moves @ after).max(axis=3, where=actions, initial=-horizon)
            np.minimum(points, paid + best, out=points)
            states[:] = points[0].max(axis=1, where=given, initial=-horizon)
        most = self._origins @ states
        return np.asarray(most + 1e-6 * np.abs(most))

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
                self._switches[at][actions] = program.one_of(len(actions))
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
        """The goals' chances share out each state's visits, and make up the worker's value."""
        program, n_states = self.program, len(self._origins)
        begun = np.zeros((*self._actions.shape[:3], n_states))
        begun[0] = np.eye(n_states)[:, None]
        least, most = -self._most_earned(-begun), self._most_earned(begun)
        self._chances = np.zeros((*self.model.allowed.shape, len(program.one)))
        for state in np.flatnonzero(self._live):
            goals = np.flatnonzero(self.model.allowed[:, state])
            if len(goals) == 1:
                self._chances[goals, state] = program.one
            else:
                self._chances[goals, state] = [program.unknown(0, 1) for _ in goals]
                program.require(self._chances[goals, state].sum(axis=0), 1, 1)
                visits = program.unknown(least[state], max(most[state], _RARE))
                flows = self._flows[0, state].sum(axis=1)
                program.require(visits - flows.sum(axis=0), 0, 0)
                for goal in goals:
                    program.require(-flows[goal], 0, 0, [(visits, self._chances[goal, state])])
            self._add_mean(int(state), goals, leads.by_goal[state])

    def _add_mean(self, state: int, goals: Ints, ahead: Floats) -> None:
        """The advantages of `goals` to the worker have a mean of 0. `ahead` [G, G] bounds leads."""
        program, noise, advantages = self.program, self._noise, self._advantages[state]
        leads: dict[tuple[int, int], Floats] = {}
        for index, one in enumerate(goals[:_REFERENCES]):
            for other in goals[index + 1 :]:
                lead = program.unknown(-ahead[one, other] - noise, ahead[other, one] + noise)
                program.require(advantages[other] - advantages[one] - lead, -noise, noise)
                leads[other, one], leads[one, other] = lead, -lead
            others = goals[goals != one]
            products = [(self._chances[other, state], leads[other, one]) for other in others]
            program.require(advantages[one], -noise, noise, products)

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
