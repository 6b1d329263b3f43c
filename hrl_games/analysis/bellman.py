"""Definition 1: each table is a fixed point of its operator under the other's policy."""

from typing import Any

import numpy as np

from hrl_games.analysis.engine.model import state_last
from hrl_games.analysis.operators import manager_backup, worker_backup
from hrl_games.analysis.results import BadEntry, Bellman
from hrl_games.analysis.seats import Seat, place
from hrl_games.core.arrays import Floats
from hrl_games.core.jit import kernel

_LARGEST_FLOAT = float(np.finfo(np.float64).max)


class TableCheck:
    """How far one player's `table`, [S, G] or [S, G, T, A], is from Eq. 21 or 22."""

    def __init__(self, seat: Seat, table: Floats) -> None:
        q = state_last(table)
        if seat.player == "manager":
            backed_up = manager_backup(seat.model, q, seat.play.worker)
        else:
            backed_up = worker_backup(seat.model, q, seat.play.manager)
        errors, regrets = np.empty((2, *q.shape[:-2], q.shape[-1]))
        _measure(
            *(table.reshape(-1, *q.shape[-2:]) for table in (q, backed_up, seat.policy)),
            *(result.reshape(-1, q.shape[-1]) for result in (errors, regrets)),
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
            row: tuple[Any, ...] = (*where, slice(None), state)
            expected = backed_up[row] if off else np.full(q.shape[-2], q[row].max())
            weight = 1.0 if off else seat.policy[row]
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
