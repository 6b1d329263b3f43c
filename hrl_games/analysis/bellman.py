"""Definition 1: each table is a fixed point of its operator under the other's policy."""

from functools import cached_property
from typing import Any

import numpy as np

from hrl_games.analysis.engine.model import state_last
from hrl_games.analysis.operators import manager_backup, next_epoch, worker_backup
from hrl_games.analysis.results import BadEntry, Bellman
from hrl_games.analysis.seats import Seat, place
from hrl_games.core.arrays import Floats
from hrl_games.core.jit import kernel

_LARGEST_FLOAT = float(np.finfo(np.float64).max)


class TableCheck:
    """How far one player's `table`, [S, G] or [S, G, T, A], is from Eq. 21 or 22."""

    def __init__(self, seat: Seat, table: Floats) -> None:
        self._seat, self._table = seat, table
        errors, regrets = np.empty((2, *seat.best.shape))
        # A few of the worker's goals at a time, so that their tables stay in the cache.
        n_goals = seat.game.n_goals
        block = n_goals if seat.player == "manager" else max(1, 2**18 // table[:, 0].size)
        for first in range(0, n_goals, block):
            part = slice(None) if block >= n_goals else slice(first, first + block)
            q, backed_up = self._backup(part)
            _measure(
                *(array.reshape(-1, *q.shape[-2:]) for array in (q, backed_up, seat.policy[part])),
                *(result[part].reshape(-1, q.shape[-1]) for result in (errors, regrets)),
            )
        if not seat.reachable.all():
            errors, regrets = (np.where(seat.reachable, part, 0.0) for part in (errors, regrets))

        self.threshold = seat.thresholds.residual
        self.residual = min(float(errors.max()), _LARGEST_FLOAT)
        self.greedy = bool(regrets.max() <= self.threshold)
        self.witness: BadEntry | None = None
        if self.residual > self.threshold or not self.greedy:
            off = self.residual > self.threshold
            *where, state = map(
                int, np.unravel_index((errors if off else regrets).argmax(), errors.shape)
            )
            part = slice(where[0], where[0] + 1) if where else slice(None)
            row: tuple[Any, ...] = (*((0, where[1]) if where else ()), slice(None), state)
            q, backed_up = self._backup(part)
            expected = backed_up[row] if off else np.full(q.shape[-2], q[row].max())
            weight = 1.0 if off else seat.policy[part][row]
            choice = int((weight * np.abs(expected / 2 - q[row] / 2)).argmax())
            self.witness = BadEntry(
                player=seat.player,
                fault="residual" if off else "not greedy",
                where=place(seat.game, state, *where),
                choice=choice,
                choice_text=seat.describe(choice),
                found=float(q[row][choice]),
                expected=min(max(float(expected[choice]), -_LARGEST_FLOAT), _LARGEST_FLOAT),
            )

    def _backup(self, goals: slice) -> tuple[Floats, Floats]:
        """The table's entries for `goals` (all, for the manager), and their backups."""
        seat, q = self._seat, state_last(self._table[:, goals])
        if seat.player == "manager":
            return q, manager_backup(seat.model, q, seat.play.worker)
        return q, worker_backup(seat.model, q, self._tail, goals.start or 0)

    @cached_property
    def _tail(self) -> Floats:
        return next_epoch(state_last(self._table[:, :, 0]), self._seat.play.manager)


@kernel
def _measure(q: Floats, backed_up: Floats, policy: Floats, errors: Floats, regrets: Floats) -> None:
    """From three arrays [X, choices, S], each point's largest residual and its policy's regret."""
    for block in range(q.shape[0]):
        for state in range(q.shape[2]):
            top, error, regret = -np.inf, 0.0, 0.0
            for choice in range(q.shape[1]):
                top = max(top, q[block, choice, state])
                error = max(error, abs(backed_up[block, choice, state] - q[block, choice, state]))
            for choice in range(q.shape[1]):
                # Halved, as the entries of a diverged table may be too far apart for a float.
                regret += policy[block, choice, state] * (top / 2 - q[block, choice, state] / 2)
            errors[block, state], regrets[block, state] = error, 2 * regret


def bellman_result(manager: TableCheck, worker: TableCheck) -> Bellman:
    # The worker comes first, since the manager's table cannot settle until the worker's has.
    witness = worker.witness or manager.witness
    return Bellman(
        holds=witness is None,
        manager_residual=manager.residual,
        worker_residual=worker.residual,
        manager_threshold=manager.threshold,
        worker_threshold=worker.threshold,
        greedy=manager.greedy and worker.greedy,
        witness=witness,
    )
