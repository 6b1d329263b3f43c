"""A tighter test of which actions may be a best response, for games with few states.

Intervals are wide because an open goal moves all of the worker's values together, yet only the
differences between its actions matter. Here each Q-value is an affine function of the same few
unknowns, so what two actions share cancels.

A maximum over actions equals a fixed average of them plus a slack between 0 and a known bound.
Averaging over the allowed goals too gives a linear epoch operator with matrix M. The unknowns are
`x = v - M v`, where `v` holds the worker's values at an epoch's start. They lie in a small box,
and `v = inverse(I - M) x`. Each pass over the clock narrows the slacks and the box.

The inverse multiplies any error in the box by the horizon, so every bound is widened by its own
round-off.

B is the number of cases, which are handled together. A form is an array [..., S + 1, B] of the
coefficients of S unknowns and then a constant.
"""

from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from hrl_games.analysis.checks.commitments.dense import DenseMoves
from hrl_games.analysis.checks.commitments.intervals import Intervals
from hrl_games.analysis.checks.tolerance import round_off
from hrl_games.analysis.values.epoch import CALL_WORK
from hrl_games.analysis.values.model import Model
from hrl_games.analysis.values.precision import EPSILON, TINY
from hrl_games.analysis.values.valuation import Valuation
from hrl_games.core.arrays import Bools, Floats

PASSES = 2
SWEEPS = 10
_NOISE = 16 * EPSILON
"""The round-off of a sum, as a share of its terms' magnitudes."""


class Known(NamedTuple):
    """What holds for a set of manager policies, and so for each of its subsets."""

    lead: Floats
    """[T, A, A, S, G, B] The most by which one action's Q-value can exceed another's."""
    values: Floats
    """[S, 2, B] A lower and an upper bound on the worker's values at an epoch's start."""
    low: Floats
    high: Floats
    """[S, G, B] each: bounds on each goal's value to the worker, less a term shared in a state."""


class Differences:
    """Narrows what is `Known` as goals are ruled out. `root` holds for every policy."""

    def __init__(self, model: Model, root: Intervals) -> None:
        game, self.meter = model.game, model.meter
        sizes = _largest_sizes(model, root.actions)
        points = sizes.points.transpose(1, 2, 0)[..., None]
        self.margin = 2 * (round_off(model, "worker") * points + TINY)
        """[T, S, G, 1] Covers the width of a tie under any policy, and the leads' round-off."""
        self.sizes = (sizes.values * model.live)[:, None]
        """[S, 1] Bounds the magnitudes of the worker's values at an epoch's start."""
        self.noise = _NOISE * game.period * points[0]
        """[S, G, 1] The round-off of one backup of those values."""
        self.moves = DenseMoves(model, game.worker_discount)
        # Unreachable points are left with no reward and no slack, so that they add no round-off.
        self.reachable = model.reachable.transpose(1, 2, 0)[..., None]
        self.pay = model.worker_pay.transpose(1, 2, 3, 0)[..., None] * self.reachable[:, None]
        high, low = (table.transpose(1, 2, 3, 0)[..., None] for table in (root.high, root.low))
        lead = (high[:, :, None] - low[:, None]) * self.reachable[:, None, None]
        lead[:, range(game.n_actions), range(game.n_actions)] = 0
        given = self.reachable[0]
        self.root = Known(
            lead,
            root.values.T[..., None] * model.live[:, None, None],
            low[0].max(axis=0) * given,
            high[0].max(axis=0) * given,
        )

    @staticmethod
    def size(model: Model) -> int:
        """How many numbers one case holds at once."""
        game = model.game
        rows = game.n_actions * game.n_states * game.n_goals
        return rows * (game.n_states + game.period * game.n_actions + DenseMoves.extra_work(game))

    def narrow(self, allowed: Bools, known: Known) -> tuple[Known, Floats]:
        """What holds within `allowed` [G, S, B], given what is `known` of a larger set.

        Also returns roughly what each goal is worth to the worker [G, S, B].
        """
        lead, low, high = known.lead.copy(), known.low, known.high
        allowed = allowed.transpose(1, 0, 2)
        n_states, _, n_cases = allowed.shape
        share = allowed / allowed.sum(axis=1, keepdims=True)
        identity = np.eye(n_states, n_states + 1)[:, :, None]

        bounds, lowest, highest = self._intervals(allowed, known.values, lead)
        worth = (lowest + highest).transpose(1, 0, 2) / 2
        goal_values, slack = self._pass(identity, self.sizes, lead, tighten=False)
        mean = np.einsum("sgb,sgkb->skb", share, goal_values)
        inverse = _inverse((identity - mean)[:, :-1].transpose(2, 0, 1)).transpose(1, 2, 0)
        mean_slack = (share * slack).sum(axis=1)
        low, high = _less_mean(low, high, share)
        lowest, highest = _less_mean(lowest, highest, share)
        low, high = np.maximum(low, lowest), np.minimum(high, highest)
        least = mean[:, -1] - mean_slack + np.where(allowed, low, np.inf).min(axis=1)
        most = mean[:, -1] + mean_slack + np.where(allowed, high, -np.inf).max(axis=1)

        for _ in range(PASSES):
            # The box, as forms in unknowns that each run from -1 to 1.
            middle, radius = (most + least) / 2, np.abs(most - least) / 2
            sizes = np.einsum("skb,kb->sb", np.abs(inverse), np.abs(middle) + radius)
            radius = radius + _NOISE * sizes
            box, values = identity * radius[:, None], np.empty(mean.shape)
            box[:, -1] = middle
            values[:, :-1], values[:, -1] = (
                inverse * radius,
                np.einsum("skb,kb->sb", inverse, middle),
            )
            goal_values, slack = self._pass(values, sizes, lead, tighten=True)
            goal_values -= (values - box)[:, None]
            centre, reach = (
                goal_values[:, :, -1],
                _reach(goal_values) + slack + _NOISE * sizes[:, None],
            )
            least = np.maximum(least, np.where(allowed, centre - reach, np.inf).min(axis=1))
            most = np.minimum(most, np.where(allowed, centre + reach, -np.inf).max(axis=1))

        n_actions, width = len(self.moves.matrix), self.moves.matrix.shape[-1]
        work = len(lead) * n_actions * goal_values.size * (n_actions + width // 16)
        self.meter.work += (PASSES + 1) * (work + 4 * len(lead) * CALL_WORK) + n_cases * n_states**3
        middle, radius = values[:, -1], _reach(values) + _NOISE * sizes
        np.maximum(bounds[:, 0], middle - radius, out=bounds[:, 0])
        np.minimum(bounds[:, 1], middle + radius, out=bounds[:, 1])
        return Known(lead, bounds, centre - reach, centre + reach), worth

    def actions(self, known: Known) -> Bools:
        """[G, T, A, S, B] The actions that may be a best response."""
        possible = known.lead.min(axis=2) >= -self.margin[:, None]
        return np.asarray(possible).transpose(3, 0, 1, 2, 4)

    def _intervals(
        self, allowed: Bools, bounds: Floats, lead: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Narrow `bounds` [S, 2, B] by value iteration, and `lead` in place.

        Where few actions share a next state, plain intervals are what gets the forms started.
        Returns the new bounds, and lower and upper bounds on each goal's value [S, G, B].
        """
        barred = np.where(allowed, 0.0, np.inf)
        for sweep in range(SWEEPS):
            goal_values = ended = bounds[:, None]
            for clock in range(len(lead) - 1, -1, -1):
                q = self.moves.expect(goal_values, ended) + self.pay[clock][:, :, :, None]
                if sweep == SWEEPS - 1:
                    gaps = q[:, None, :, :, 1] - q[None, :, :, :, 0]
                    np.minimum(lead[clock], gaps, out=lead[clock], where=self.reachable[clock])
                goal_values = q.max(axis=0)
            lowest, highest = goal_values[:, :, 0] - self.noise, goal_values[:, :, 1] + self.noise
            least, most = (lowest + barred).min(axis=1), (highest - barred).max(axis=1)
            bounds = np.stack(
                [np.maximum(least, bounds[:, 0]), np.minimum(most, bounds[:, 1])], axis=1
            )
        return bounds, lowest, highest

    def _pass(
        self, values: Floats, sizes: Floats, lead: Floats, tighten: bool
    ) -> tuple[Floats, Floats]:
        """Carry the forms `values` [S, S + 1, B], whose terms sum to `sizes` [S, B], over an epoch.

        Returns each goal's form [S, G, S + 1, B], and how far its value may be from that form
        [S, G, B]. With `tighten`, the unknowns run from -1 to 1 and `lead` is narrowed in place.
        """
        moves, n_actions = self.moves, len(self.moves.matrix)
        forms, slack = values[:, None], np.zeros(lead.shape[3:])
        noise = end_noise = _NOISE * sizes[:, None]
        no_slack = np.zeros_like(end_noise)
        for clock in range(len(lead) - 1, -1, -1):
            pay, ahead = self.pay[clock], lead[clock]
            q = moves.expect(forms, values[:, None])
            constant = q[..., -1, :] + pay
            noise = moves.expect(noise, end_noise) + _NOISE * np.abs(pay)
            for one, other in combinations(range(n_actions), 2) if tighten else ():
                reach = _reach(q[one] - q[other]) + noise[one] + noise[other]
                reach = reach + moves.expect(slack, no_slack, between=(one, other))
                gap = constant[one] - constant[other]
                for pair, bound in (((one, other), reach + gap), ((other, one), reach - gap)):
                    np.minimum(ahead[pair], bound, out=ahead[pair], where=self.reachable[clock])
            # Any weights are valid. For two actions these give the smallest slack.
            chance = np.where(np.eye(n_actions, dtype=bool)[..., None, None, None], np.inf, ahead)
            chance = np.clip(chance.min(axis=1) + self.margin[clock], 0.0, 1e300)
            chance += chance.sum(axis=0) == 0
            chance /= chance.sum(axis=0)
            half = np.maximum((ahead * chance).sum(axis=1).max(axis=0), 0.0) / 2
            forms = np.einsum("asgb,asgkb->sgkb", chance, q)
            forms[:, :, -1] = (chance * constant).sum(axis=0) + half
            noise = (chance * noise).sum(axis=0) + _NOISE * half
            slack = (chance * moves.expect(slack, no_slack)).sum(axis=0) + half + noise
        return forms, slack


def _largest_sizes(model: Model, actions: Bools) -> Valuation:
    """The largest size that the worker's values can have, with any goals and these `actions`."""
    magnitude = (
        np.abs(model.worker_pay) if model.worker_magnitude is None else model.worker_magnitude
    )
    problem = model.problem("worker", model.any_goal)
    problem = replace(problem, reward=magnitude, magnitude=None, candidates=actions)
    return Valuation(problem, model.live, problem.solve(model.live, rough=True))


def _inverse(matrices: Floats) -> Floats:
    """[B, S, S] Right inverses, in which no state's round-off spreads to one that cannot reach it.

    Inverting the transpose swaps no rows. That gives a left inverse, which one step refines.
    """
    inverse = np.linalg.inv(matrices.swapaxes(1, 2)).swapaxes(1, 2)
    return np.asarray(inverse + inverse @ (np.eye(matrices.shape[1]) - matrices @ inverse))


def _reach(forms: Floats) -> Floats:
    """How far `forms` can move from their constants."""
    return np.asarray(np.abs(forms[..., :-1, :]).sum(axis=-2))


def _less_mean(low: Floats, high: Floats, share: Floats) -> tuple[Floats, Floats]:
    """Bounds on each goal's value less the mean of all under `share`; all are [S, G, B]."""
    noise = _NOISE * (np.abs(low) + np.abs(high))
    low, high = low - noise, high + noise
    own = share * (high - low)
    mean_low, mean_high = ((share * bound).sum(axis=1, keepdims=True) for bound in (low, high))
    return low - mean_high + own, high - mean_low - own
