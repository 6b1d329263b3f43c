"""Every pure equilibrium of a small game, by trying each of the manager's policies."""

import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from hrl_games.analysis.checks.commitments.reply import Reply, restricted
from hrl_games.analysis.checks.tolerance import better_goals
from hrl_games.analysis.solvers.judge import Judge
from hrl_games.analysis.values.best_response import with_tables
from hrl_games.analysis.values.epoch import one_hot
from hrl_games.analysis.values.model import Model
from hrl_games.analysis.values.play import Play
from hrl_games.analysis.values.precision import UNDERFLOW
from hrl_games.analysis.values.valuation import Valuation
from hrl_games.core.arrays import Bools, Floats, Ints
from hrl_games.core.errors import InputError, TooLargeError
from hrl_games.game.backup import Indices
from hrl_games.game.game import FeudalGame
from hrl_games.game.pair import Pair

MAX_SIZE = 3 * 10**7
"""The limit on `enumeration_size`."""
MAX_EQUILIBRIA = 10_000
MAX_TIE_BREAKS = 20_000
"""The most ways of breaking the worker's ties that are tried, beyond one for each policy."""
_TIE_BREAKS_FOR_WORST = 500
"""Tie-breaking aims high, so where ties abound it is a slow way to find a poor equilibrium."""


def pure_equilibria(game: FeudalGame) -> list[Pair]:
    """One pair for each pure manager policy that meets Definition 1 with some pure worker.

    Policies that differ only in unreachable states count once. Each pair has tables and policies,
    and the best for the manager comes first. A game past this module's limits is refused.
    """
    model = Model(game)
    if enumeration_size(model) > MAX_SIZE:
        powers = zip(*np.unique(_choices(model), return_counts=True), strict=True)
        count = " x ".join(f"{base}**{exponent}" for base, exponent in powers if base > 1)
        raise TooLargeError(
            f"pure_equilibria would try {count} manager policies, and "
            f"policies x goals x period x outcomes may be at most {MAX_SIZE:,}. Use solve instead."
        )
    return [with_tables(play) for play in _pure_plays(model)]


def enumeration_size(model: Model) -> float:
    """Manager policies x goals x period x outcomes, which the time is proportional to."""
    digits = min(model.log_commitments, 40)
    return 10**digits * model.sweep_size if digits else 1.0


def listed_candidates(model: Model, judge: Judge) -> Iterator[Play | None]:
    """Those of `pure_equilibria` that might beat the `judge`'s, if they can be listed.

    `None` is a pause.
    """
    ties = _TieSearch(model, MAX_TIE_BREAKS if judge.sign > 0 else _TIE_BREAKS_FOR_WORST, judge)
    with suppress(InputError):  # some values underflow
        for batch, outlook in _batches(model):
            scores = outlook.best_scores(judge.sign)
            adverse = outlook.holds_adversely() & (judge.sign < 0)
            for case in np.flatnonzero(~outlook.hopeless()):
                if scores[case] <= judge.bar or not (adverse[case] or ties.left >= 0):
                    continue
                reply = Reply(model, one_hot(batch[case], model.game.n_goals))
                if adverse[case]:
                    yield reply.completed(reply.unkind.choice)
                    continue
                with suppress(TooLargeError):
                    settled = ties.settle(reply)
                    yield settled and reply.completed(settled[0])
            yield None


def _pure_plays(model: Model) -> list[Play]:
    """The policies of `pure_equilibria`."""
    found, ties = [], _TieSearch(model, MAX_TIE_BREAKS)
    hopeful = [goals for batch, outlook in _batches(model) for goals in batch[~outlook.hopeless()]]
    for goals in hopeful:
        reply = Reply(model, one_hot(goals, model.game.n_goals))
        if (settled := ties.settle(reply)) is not None:
            found.append((-float(model.start @ settled[1]), reply.completed(settled[0])))
        if len(found) > MAX_EQUILIBRIA:
            raise TooLargeError(
                f"the game has over {MAX_EQUILIBRIA:,} pure equilibria. Use solve to get one."
            )
    return [play for _, play in sorted(found, key=lambda entry: entry[0])]


def _choices(model: Model) -> Ints:
    """How many goals are allowed in each live state."""
    return np.asarray(model.allowed.sum(axis=0)[model.live])


def _batches(model: Model) -> Iterator[tuple[Ints, "_Outlook"]]:
    """All the manager's policies, [B, S] at a time, and its prospects under them."""
    n_goals, live = model.game.n_goals, np.flatnonzero(model.live)
    choices = _choices(model)
    strides = np.cumprod(choices[::-1])[::-1] // choices
    total, batch = math.prod(choices.tolist()), max(1, min(2**18 // model.sweep_size, 512))
    for first in range(0, total, batch):
        numbers = np.arange(first, min(first + batch, total))
        goals = np.repeat(model.as_allowed(0)[:, None], len(numbers), axis=1)
        goals[live] = model.nth_allowed(numbers // strides[:, None], live[:, None])
        reply = Reply(model.repeated(len(numbers)), one_hot(goals.ravel(), n_goals))
        if reply.underflows:
            raise InputError(f"the equilibria cannot be listed: {UNDERFLOW}")
        yield goals.T, _Outlook(reply, reply.optimal)


class _Outlook:
    """The manager's best and worst prospects while the worker may take any of `actions`."""

    def __init__(self, reply: Reply, actions: Bools) -> None:
        self.model = model = reply.model
        self.chosen, self.copies = reply.manager > 0, model.dynamics.copies
        self.kind = Valuation.solve(restricted(model, reply.manager, actions), model.live)
        unkind = restricted(model, reply.manager, actions, sign=-1.0)
        strict = (actions.sum(axis=2) == 1).all()
        self.unkind = Valuation.solve(unkind, model.live, -self.kind.values if strict else None)
        if self.kind.lost.any() or self.unkind.lost.any():
            raise InputError(f"the equilibria cannot be listed: {UNDERFLOW}")

    def hopeless(self) -> Bools:
        """[copies] Whether some other goal tempts the manager, however the ties are broken."""
        return self.tempted(self.unkind)

    def holds_adversely(self) -> Bools:
        """[copies] Whether no other goal tempts the manager when every tie goes against it."""
        return ~self._beaten(self.unkind, self.unkind.before(self.unkind.problem, sign=-1.0))

    def best_scores(self, sign: float) -> Floats:
        """[copies] The most that `sign` times the manager's value from the start can be."""
        values = (self.kind if sign > 0 else self.unkind).values
        return np.asarray((self.model.start * values).reshape(-1, self.copies).sum(axis=0))

    def tempted(self, unkind: Valuation) -> Bools:
        """[copies] Whether a goal not chosen, worth minus its value in `unkind`, beats the best."""
        return self._beaten(unkind, self.kind)

    def _beaten(self, unkind: Valuation, held: Valuation) -> Bools:
        better = better_goals(self.model, unkind, held, sign=-1.0) & ~self.chosen
        return np.asarray(better.reshape(-1, self.copies).any(axis=0))


class _TieSearch:
    """Looks for a way to break the worker's ties under which the manager keeps its goals.

    Ties that only a deviation meets are best broken against the manager. Those that its own goals
    meet can help or hurt, since a deviation may lead to the same point, so they are searched. With
    a `judge`, ways that cannot beat its equilibrium are left out.
    """

    def __init__(self, model: Model, limit: int, judge: Judge | None = None) -> None:
        self.model, self.judge, self.left = model, judge, limit

    def settle(self, reply: Reply) -> tuple[Indices, Floats] | None:
        """The worker's actions [G, T, S] and the manager's values [S], if there is a way."""
        model, judge, n_actions = self.model, self.judge, self.model.game.n_actions
        pending = [reply.optimal]
        while pending:
            actions = pending.pop()
            outlook = _Outlook(reply, actions)
            if outlook.hopeless()[0] or (judge and outlook.best_scores(judge.sign)[0] <= judge.bar):
                continue
            high = outlook.kind.table
            kind = one_hot(outlook.kind.choice, n_actions)
            own = self._met(reply, kind)[:, :, None]
            rest = restricted(model, reply.manager, np.where(own, kind > 0, actions), sign=-1.0)
            if not outlook.tempted(straying := outlook.kind.before(rest, sign=-1.0))[0]:
                return straying.choice, outlook.kind.values

            low = outlook.unkind.table
            stakes = sum(
                q.max(axis=2) - np.where(actions, q, np.inf).min(axis=2) for q in (high, low)
            )
            open_ties = self._met(reply, actions.astype(np.float64)) & (actions.sum(axis=2) > 1)
            if not open_ties.any():
                continue
            worst = np.where(open_ties, stakes, -1.0).argmax()
            goal, clock, state = np.unravel_index(worst, open_ties.shape)
            for action in np.argsort(high[goal, clock, :, state], kind="stable"):
                if actions[goal, clock, action, state]:
                    pending.append(actions.copy())
                    pending[-1][goal, clock, :, state] = np.arange(n_actions) == action
                    self.left -= 1
            if self.left < 0:
                raise TooLargeError(
                    f"the worker has too many ties: {MAX_TIE_BREAKS:,} ways of breaking them did "
                    "not settle every manager policy. Use solve instead."
                )
        return None

    def _met(self, reply: Reply, worker: Floats) -> Bools:
        """[G, T, S] Where the manager's own goals lead, from any reachable state."""
        return self.model.reached(reply.manager, worker, self.model.live.astype(np.float64))
