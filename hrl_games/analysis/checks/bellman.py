"""Definition 1: each table is a fixed point of its operator under the other's policy."""

import math
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from hrl_games.analysis.checks.results import BadEntry, Bellman
from hrl_games.analysis.checks.sides import Side, place
from hrl_games.analysis.checks.tolerance import round_off
from hrl_games.analysis.values.model import state_last
from hrl_games.analysis.values.operators import manager_backup, next_epoch, worker_backup
from hrl_games.analysis.values.precision import TINY
from hrl_games.compiled.jit import inlined, kernel
from hrl_games.core.arrays import Bools, Floats
from hrl_games.game.backup import of_goals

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

    def __init__(self, side: Side, table: Floats) -> None:
        self.side, self._table = side, table
        # A residual of e can hide a gain of about e / (1 - discount).
        share = side.tolerance * (1 - side.game.discount(side.player))
        self._limits = Limits(share, share * _unit(side), round_off(side.model, side.player))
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
        elif side.everywhere.failing.any():  # small residuals can add up on the way to a far reward
            where = side.deviation(side.reachable).where
            point = (where.goal, where.clock, where.state)
            self.witness = self._bad_entry("not optimal", tuple(i for i in point if i is not None))

    def passes_as_float32(self) -> bool:
        """Whether the table holds only float32 numbers, and passes with their round-off."""
        with np.errstate(over="ignore"):
            if not np.array_equal(self._table, self._table.astype(np.float32)):
                return False
        side, noise, least = self.side, _STALL * float(_FLOAT32.eps), float(_FLOAT32.tiny)
        _, residual, regret = self._measure(self._limits._replace(noise=noise, least=least))
        # Rounding can also tie two choices, and the worse one then costs a little at every step.
        gains, steps = side.everywhere, 1 / (1 - side.game.discount(side.player))
        beyond = (gains.relative > side.tolerance + steps * noise) & (gains.gains > steps * least)
        return not (residual.figure or regret.figure or beyond.any())

    def _measure(self, limits: Limits) -> tuple[Largest, Largest, Largest]:
        """The largest residual, the largest that fails, and the largest regret that fails."""
        side = self.side
        exact, sizes = side.table(side.best), side.table(side.best.absolute)
        shape = (*exact.shape[:-2], exact.shape[-1])
        found, options = np.zeros((3, 3)), side.options
        # A few of the worker's goals at a time, so that their tables stay in the cache.
        n_goals, few = side.game.n_goals, 2**18 // self._table[:, 0].size
        block = n_goals if side.player == "manager" else max(side.model.dynamics.group, few)
        for first in range(0, n_goals, block):
            part = slice(None) if block >= n_goals else slice(first, first + block)
            reachable = of_goals(side.reachable, part).reshape(-1, shape[-1])
            arrays = (*self._backup(part), side.policy[part], exact[part], sizes[part])
            tables = (array.reshape(-1, *exact.shape[-2:]) for array in arrays)
            _measure(reachable, options, limits, first * math.prod(shape[1:]), found, *tables)
        largest, residual, regret = (
            Largest(figure, tuple(map(int, np.unravel_index(int(index), shape))), threshold)
            for figure, index, threshold in found.tolist()
        )
        return largest, residual, regret

    def _bad_entry(
        self, fault: Literal["residual", "not greedy", "not optimal"], point: tuple[int, ...]
    ) -> BadEntry:
        side, (*where, state) = self.side, point
        part, within = slice(None), tuple(where)
        if where and side.model.dynamics.group == 1:
            part, within = slice(where[0], where[0] + 1), (0, where[1])
        choices = np.flatnonzero(side.options[:, state])
        row: tuple[Any, ...] = (*within, choices, state)
        q, backed_up = (array[row] for array in self._backup(part))
        exact, sizes = (side.table(best)[part][row] for best in (side.best, side.best.absolute))
        played = side.policy[part][row]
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
        worst = score.argmax()
        choice = int(choices[worst])
        return BadEntry(
            player=side.player,
            fault=fault,
            where=place(side.game, state, *where),
            choice=choice,
            choice_text=side.describe(choice),
            found=float(q[worst]),
            expected=min(max(float(expected[worst]), -_LARGEST_FLOAT), _LARGEST_FLOAT),
        )

    def _backup(self, goals: slice) -> tuple[Floats, Floats]:
        """The table's entries for `goals` (all, for the manager), and their backups."""
        side, q = self.side, state_last(self._table[:, goals])
        if side.player == "manager":
            return q, manager_backup(side.model, q, side.play.worker)
        return q, worker_backup(side.model, q, self._end_values, goals)

    @cached_property
    def _end_values(self) -> Floats:
        return next_epoch(self.side.model, state_last(self._table[:, :, 0]), self.side.play.manager)


def _unit(side: Side) -> float:
    """The scale of an entry whose exact value is 0: the player's smallest reachable reward.

    A lone penalty or jackpot would be the smallest too, so it counts for at most 1, or for the size
    of the best value from the start if that is more.
    """
    rewards = np.abs(side.best.problem.reward)
    shared = tuple(axis for axis in (0, 1) if rewards.shape[axis] == 1)
    points = np.any(side.model.reachable, axis=shared, keepdims=True)
    met = rewards[(rewards > 0) & points[:, :, None]]
    return float(met.min(initial=max(float(side.model.start @ side.best.sizes), 1.0)))


@kernel
def _measure(
    reachable: Bools,
    options: Bools,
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

    `reachable` [X or T, S] repeats along X, and only the `options` [choices, S] count. The points
    are numbered from `first`.
    """
    n_blocks, n_choices, n_states = q.shape
    for block in range(n_blocks):
        judged = reachable[block % len(reachable)]
        for state in range(n_states):
            if not judged[state]:
                continue
            index, top, best = first + block * n_states + state, -np.inf, -1
            for choice in range(n_choices):
                if not options[choice, state]:
                    continue
                entry = block, choice, state
                top = max(top, q[entry])
                best = choice if best < 0 or exact[entry] > exact[block, best, state] else best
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
                if policy[entry] == 0:
                    continue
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
    holds = not faulty and manager.side.everywhere.passes and worker.side.everywhere.passes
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
