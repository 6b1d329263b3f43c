"""The best mixture nearby, among those to which the worker gives one fixed reply.

With the reply fixed, both players' values are smooth in the mixture. Each step solves a linear
program in a shrinking box: earn most, while each action of the reply keeps its lead over the
others. The best mixture usually lies where some leads are 0, and the steps converge on that edge
as Newton's method does.

A form is an array [..., S + 1] of the coefficients of the S values after an epoch, then a constant.
"""

import numpy as np

from hrl_games.analysis.checks.commitments.dense import DenseMoves
from hrl_games.analysis.checks.tolerance import round_off
from hrl_games.analysis.values.model import Model
from hrl_games.core.arrays import Floats
from hrl_games.game.backup import Indices
from hrl_games.game.game import Player

_STRICT_LEAD = 100
"""The lead that makes an action strictly best, in widths of a tie."""
_SHRINK, _SMALLEST_BOX = 0.4, 1e-7
_PROGRAM_WORK = 1_500_000
"""What it takes to set up a linear program, however small."""
_MOST_NUMBERS = 2**23


def polish_work(model: Model) -> float:
    """About what it takes to polish one mixture. It is infinite if the forms would be too large."""
    game = model.game
    numbers = game.n_goals * max(game.period, game.n_goals + 1) * game.n_actions * game.n_states**2
    if numbers > _MOST_NUMBERS:
        return np.inf
    return 4 * _PROGRAM_WORK + numbers * (20 + game.n_states // 4)


class Region:
    """The mixtures to which `choice` [G, T, S] is a best response."""

    def __init__(self, model: Model, choice: Indices) -> None:
        self.model = model
        self._own, _ = _forms(model, "manager", choice)
        self._workers, (taken, other) = _forms(model, "worker", choice)
        leads, sizes = taken - other, np.abs(taken) + np.abs(other)
        # No mixture changes a lead whose coefficients cancel, such as that between like actions.
        movable = np.abs(leads[:, :-1]).sum(axis=1) > 1e-12 * sizes[:, :-1].sum(axis=1)
        self._leads, self._sizes = leads[movable], sizes[movable]
        model.meter.work += taken.size * (20 + model.game.n_states // 8)

    def best(
        self, manager: Floats, origins: Floats, box: float, strict: bool, limit: int
    ) -> Floats:
        """[G, S] The best mixture from `origins` [S] near `manager`, by the meter's `limit`.

        The first step changes no probability by more than `box`. If it is to be `strict`, no lead
        is left at 0.
        """
        share = strict * _STRICT_LEAD * round_off(self.model, "worker")
        while box > _SMALLEST_BOX:
            if (step := self._step(manager, origins, box, share, limit)) is None:
                break
            manager = manager + step
            manager[manager < 1e-14] = 0
            manager /= manager.sum(axis=0)
            if (length := np.abs(step).max()) < 1e-13 and box < 1e-4:
                break
            # Near the edge, a small box keeps the program's own tolerance below a tie's width.
            box = min(_SHRINK * box, max(4 * length, 1e-5))
        return manager

    def _step(
        self, manager: Floats, origins: Floats, box: float, share: float, limit: int
    ) -> Floats | None:
        """[G, S] The best change within the `box`, to first order; `None` if there is none."""
        from scipy.optimize import linprog  # slow to import, and few checks get this far

        model, (n_goals, n_states) = self.model, manager.shape
        _, inverse, advantage = _solved(self._own, manager)
        gradient = (origins @ inverse) * advantage
        values, inverse, advantage = _solved(self._workers, manager)
        leads = self._leads @ values - share * (self._sizes @ np.abs(values))
        slopes, free = self._leads[:, :-1] @ inverse, model.allowed & model.live
        reach = np.abs(slopes) @ np.abs(advantage * free).sum(axis=0)
        near = (leads < box * reach) & (reach > 0)
        size = (np.count_nonzero(near) + 1) * manager.size
        model.meter.work += _PROGRAM_WORK + slopes.size * n_states // 8
        if model.meter.work + 300 * size > limit:
            return None
        rows = (slopes[near] / reach[near, None])[:, None] * advantage
        lowest = -np.minimum(manager / box, 1) * free
        solved = linprog(
            -gradient.ravel() / (np.abs(gradient).max() or 1.0),
            -rows.reshape(-1, manager.size),
            leads[near] / reach[near] / box,
            np.tile(np.eye(n_states), n_goals),
            np.zeros(n_states),
            list(zip(lowest.ravel(), 1.0 * free.ravel(), strict=True)),
            method="highs-ds",
            options={"presolve": False, "maxiter": 10 * manager.size},
        )
        model.meter.work += size * (150 + solved.nit // 2)
        if not solved.success:
            return None
        return np.asarray(box * np.asarray(solved.x).reshape(manager.shape) * free)


def _forms(model: Model, player: Player, choice: Indices) -> tuple[Floats, tuple[Floats, Floats]]:
    """Each goal's value to `player` [G, S, S + 1], if the worker takes `choice` [G, T, S].

    Also returns the Q-values [N, S + 1] of the action taken and of another, for each other action
    at a reachable point.
    """
    n_goals, period, n_states = choice.shape
    moves, n_actions = DenseMoves(model, model.horizon(player).discount), model.game.n_actions
    pay = model.manager_pay if player == "manager" else model.worker_pay
    pay = np.broadcast_to(pay, (n_goals, period, n_actions, n_states))
    forms = ended = np.eye(n_states, n_states + 1)[:, None]
    taken, other = [], []
    for clock in reversed(range(period)):
        q = np.empty((n_actions, n_states, n_goals, n_states + 1))
        q[:] = moves.expect(forms, ended)
        q[..., -1] += pay[:, clock].transpose(1, 2, 0)
        chosen = choice[:, clock].T
        forms = np.take_along_axis(q, chosen[None, :, :, None], axis=0)[0]
        rivals = (np.arange(n_actions)[:, None, None] != chosen) & model.reachable[:, clock].T
        taken.append(np.broadcast_to(forms, q.shape)[rivals])
        other.append(q[rivals])
    return forms.swapaxes(0, 1), (np.concatenate(taken), np.concatenate(other))


def _solved(forms: Floats, manager: Floats) -> tuple[Floats, Floats, Floats]:
    """Under `manager` [G, S]: the values, then 1; the visits [S, S]; each goal's advantage."""
    mean = np.einsum("gs,gsk->sk", manager, forms)
    inverse = np.linalg.inv(np.eye(len(mean)) - mean[:, :-1])
    values = np.append(inverse @ mean[:, -1], 1.0)
    return values, inverse, forms @ values - values[:-1]
