"""Definition 1: each table is a fixed point of its operator under the other's policy."""

from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from hrl_games.analysis.checks.results import BadEntry, Bellman
from hrl_games.analysis.checks.seats import Seat, place
from hrl_games.analysis.checks.tolerance import round_off
from hrl_games.analysis.values.model import state_last
from hrl_games.analysis.values.operators import manager_backup, next_epoch, worker_backup
from hrl_games.analysis.values.precision import TINY
from hrl_games.compiled.jit import inlined, kernel
from hrl_games.core.arrays import Bools, Floats

_LARGEST_FLOAT = float(np.finfo(np.float64).max)
_BACKUP_NOISE = 1e-13
_FLOAT32 = np.finfo(np.float32)
_STALL = 64
"""Learning stalls at a residual of eps / (2 * step size), so this covers steps down to 0.01."""


class Limits(NamedTuple):
    """What sets the largest residual that passes at an entry."""

    share: float
    """Of the entry's exact value."""
    floor: float
    """For an entry whose exact value is 0."""
    zero: float
    """The share of its size below which a value, or a difference of values, is 0."""
    noise: float = _BACKUP_NOISE
    """Of the entry's size."""
    least: float = TINY


class Largest(NamedTuple):
    """The largest of some figures, the decision point [D] that has it, and its threshold."""

    figure: float
    point: tuple[int, ...]
    threshold: float


@inlined
def threshold_at(exact: float, size: float, limits: Limits) -> float:
    """The largest residual that passes at an entry with this `exact` value and `size`."""
    is_zero = abs(exact) <= limits.zero * size or size < TINY
    own = limits.floor if is_zero else limits.share * abs(exact)
    return max(own, limits.noise * size, limits.least)


class TableCheck:
    """How far one player's `table`, [S, G] or [S, G, T, A], is from Eq. 21 or 22."""

    def __init__(self, seat: Seat, table: Floats) -> None:
        self.seat, self._table = seat, table
        # A residual of e can hide a gain of about e / (1 - discount).
        share = seat.tolerance * (1 - seat.game.discount(seat.player))
        self._limits = Limits(share, share * _unit(seat), round_off(seat.model, seat.player))
        largest, residual, regret = self._measure(self._limits)
        self.residual = min(largest.figure, _LARGEST_FLOAT)
        self.threshold = (residual if residual.figure else largest).threshold
        """At the entry with the largest residual; among those that fail, if any do."""
        self.greedy = not regret.figure
        self.witness: BadEntry | None = None
        if residual.figure:
            self.witness = self._bad_entry("residual", residual.point)
        elif regret.figure:
            self.witness = self._bad_entry("not greedy", regret.point)
        elif seat.everywhere.failing.any():  # small residuals can add up on the way to a far reward
            where = seat.deviation(seat.reachable).where
            point = (where.goal, where.clock, where.state)
            self.witness = self._bad_entry("not optimal", tuple(i for i in point if i is not None))

    def passes_as_float32(self) -> bool:
        """Whether the table holds only float32 numbers, and passes with their round-off."""
        with np.errstate(over="ignore"):
            if not np.array_equal(self._table, self._table.astype(np.float32)):
                return False
        seat, noise, least = self.seat, _STALL * float(_FLOAT32.eps), float(_FLOAT32.tiny)
        _, residual, regret = self._measure(self._limits._replace(noise=noise, least=least))
        # Rounding can also tie two choices, and the worse one then costs a little at every step.
        gains, steps = seat.everywhere, 1 / (1 - seat.game.discount(seat.player))
        beyond = (gains.relative > seat.tolerance + steps * noise) & (gains.gains > steps * least)
        return not (residual.figure or regret.figure or beyond.any())

    def _measure(self, limits: Limits) -> tuple[Largest, Largest, Largest]:
        """The largest residual, the largest that fails, and the largest regret that fails."""
        seat = self.seat
        exact, sizes = seat.table(seat.best), seat.table(seat.best.absolute)
        shape = (*exact.shape[:-2], exact.shape[-1])
        reachable = np.ascontiguousarray(seat.reachable.reshape(-1, shape[-1]))
        found = np.zeros((3, 3))
        # A few of the worker's goals at a time, so that their tables stay in the cache.
        n_goals = seat.game.n_goals
        block = n_goals if seat.player == "manager" else max(1, 2**18 // self._table[:, 0].size)
        for first in range(0, n_goals, block):
            part = slice(None) if block >= n_goals else slice(first, first + block)
            arrays = (*self._backup(part), seat.policy[part], exact[part], sizes[part])
            tables = (array.reshape(-1, *exact.shape[-2:]) for array in arrays)
            _measure(reachable, limits, first * reachable.size, found, *tables)
        largest, residual, regret = (
            Largest(figure, tuple(map(int, np.unravel_index(int(index), shape))), threshold)
            for figure, index, threshold in found.tolist()
        )
        return largest, residual, regret

    def _bad_entry(
        self, fault: Literal["residual", "not greedy", "not optimal"], point: tuple[int, ...]
    ) -> BadEntry:
        seat, (*where, state) = self.seat, point
        part = slice(where[0], where[0] + 1) if where else slice(None)
        row: tuple[Any, ...] = (*((0, where[1]) if where else ()), slice(None), state)
        q, backed_up = (array[row] for array in self._backup(part))
        exact, sizes = (seat.table(best)[part][row] for best in (seat.best, seat.best.absolute))
        played = seat.policy[part][row]
        if fault == "residual":
            limits = [
                threshold_at(*entry, self._limits) for entry in zip(exact, abs(sizes), strict=True)
            ]
            off = np.abs(backed_up / 2 - q / 2)
            expected, score = backed_up, off * (off > np.divide(limits, 2))
        elif fault == "not greedy":
            expected, score = np.full(len(q), q.max()), played * (q.max() / 2 - q / 2)
        else:
            expected, score = exact, np.where(played > 0, played * (exact.max() - exact), -1.0)
        choice = int(score.argmax())
        return BadEntry(
            player=seat.player,
            fault=fault,
            where=place(seat.game, state, *where),
            choice=choice,
            choice_text=seat.describe(choice),
            found=float(q[choice]),
            expected=min(max(float(expected[choice]), -_LARGEST_FLOAT), _LARGEST_FLOAT),
        )

    def _backup(self, goals: slice) -> tuple[Floats, Floats]:
        """The table's entries for `goals` (all, for the manager), and their backups."""
        seat, q = self.seat, state_last(self._table[:, goals])
        if seat.player == "manager":
            return q, manager_backup(seat.model, q, seat.play.worker)
        return q, worker_backup(seat.model, q, self._tail, goals.start or 0)

    @cached_property
    def _tail(self) -> Floats:
        return next_epoch(state_last(self._table[:, :, 0]), self.seat.play.manager)


def _unit(seat: Seat) -> float:
    """The scale of an entry whose exact value is 0: the player's smallest reachable reward.

    A lone penalty or jackpot would be the smallest too, so it counts for at most 1, or for the size
    of the best value from the start if that is more.
    """
    rewards, states = np.abs(seat.best.problem.reward), seat.model.reachable
    if rewards.shape[1] == 1:
        states = np.any(states, axis=0, keepdims=True)
    met = rewards[(rewards > 0) & states[:, None]]
    return float(met.min(initial=max(float(seat.model.start @ seat.best.sizes), 1.0)))


@kernel
def _measure(
    reachable: Bools,
    limits: Limits,
    first: int,
    found: Floats,
    q: Floats,
    backed_up: Floats,
    policy: Floats,
    exact: Floats,
    sizes: Floats,
) -> None:
    """Update `found` [3, 3], the rows of `TableCheck._measure`, from five arrays [X, choices, S].

    `reachable` [clocks, S] repeats along X. The points are numbered from `first`.
    """
    n_blocks, n_choices, n_states = q.shape
    for block in range(n_blocks):
        judged = reachable[block % len(reachable)]
        for state in range(n_states):
            if not judged[state]:
                continue
            index, top, best = first + block * n_states + state, -np.inf, 0
            for choice in range(n_choices):
                entry = block, choice, state
                top = max(top, q[entry])
                best = choice if exact[entry] > exact[block, best, state] else best
                error = abs(backed_up[entry] - q[entry])
                if error > found[1, 0] or found[0, 2] == 0:
                    limit = threshold_at(exact[entry], abs(sizes[entry]), limits)
                    if error >= found[0, 0]:
                        found[0, 0], found[0, 1], found[0, 2] = error, index, limit
                    if error > max(limit, found[1, 0]):
                        found[1, 0], found[1, 1], found[1, 2] = error, index, limit
            regret = played_size = 0.0
            for choice in range(n_choices):
                entry = block, choice, state
                # Halved, as the entries of a diverged table may be too far apart for a float.
                regret += 2 * (policy[entry] * (top / 2 - q[entry] / 2))
                played_size += policy[entry] * abs(sizes[entry])
            if regret > found[2, 0]:
                size = abs(sizes[block, best, state])
                tie = limits.zero * max(size, played_size)
                limit = max(threshold_at(exact[block, best, state], size, limits), tie)
                if regret > limit:
                    found[2, 0], found[2, 1], found[2, 2] = regret, index, limit


def bellman_result(manager: TableCheck, worker: TableCheck) -> Bellman:
    # The worker comes first, since the manager's table cannot settle until the worker's has.
    faulty = [check for check in (worker, manager) if check.witness]
    holds = not faulty and manager.seat.everywhere.passes and worker.seat.everywhere.passes
    return Bellman(
        holds=holds,
        decided=holds or bool(faulty),
        manager_residual=manager.residual,
        worker_residual=worker.residual,
        manager_threshold=manager.threshold,
        worker_threshold=worker.threshold,
        greedy=manager.greedy and worker.greedy,
        only_float32=bool(faulty) and all(check.passes_as_float32() for check in faulty),
        witness=faulty[0].witness if faulty else None,
    )
