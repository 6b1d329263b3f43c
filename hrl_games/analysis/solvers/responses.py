"""Alternating exact best responses, from several starts."""

from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from hrl_games.analysis.checks.commitments.local import constant_goals
from hrl_games.analysis.checks.commitments.reply import Reply, restricted
from hrl_games.analysis.checks.tolerance import better_goals
from hrl_games.analysis.values.epoch import one_hot
from hrl_games.analysis.values.play import Play
from hrl_games.analysis.values.valuation import Valuation

_STARTS, _MOST_STARTS = 4, 30
_CYCLES = 8
_FULL_ROUNDS = 6
_ROUNDS = 30


def pure_candidates(first: Reply, limit: int, seed: int) -> Iterator[Play]:
    """Where best responses end from `first`, from constant goals and from random ones.

    A run that finds no equilibrium gives its closest pair, and earns more random starts. They all
    stop when the work passes `limit`.
    """
    model, rng = first.model, np.random.default_rng(seed)
    n_goals = model.game.n_goals
    constant = islice(constant_goals(model, first), _STARTS)
    drawn = (
        model.as_allowed(rng.integers(n_goals, size=len(model.start))) for _ in range(_MOST_STARTS)
    )
    play, found = _alternate(first, limit, rng)
    yield play
    for number, goals in enumerate(chain(constant, drawn) if model.log_commitments else ()):
        if model.meter.work > limit or (found and number >= 2 * _STARTS):
            return
        play, settled = _alternate(Reply(model, one_hot(goals, n_goals)), limit, rng)
        found |= settled
        yield play


def _alternate(reply: Reply, limit: int, rng: np.random.Generator) -> tuple[Play, bool]:
    """The pair with the least regret on the way from `reply`, and whether it has none."""
    model = reply.model
    seen: set[int] = set()
    cycles, least = 0, np.inf
    for turn in range(_ROUNDS):
        goals = reply.manager.argmax(axis=0)
        losses = _prospects(reply)
        goal_values, choice = -losses.goal_values, losses.choice
        better = better_goals(model, losses, reply.kind, sign=-1.0)
        tempted = np.flatnonzero(better.any(axis=0))
        if (
            regret := (model.any_goal.values(goal_values) - reply.kind.values)[tempted].sum()
        ) < least:
            least, closest = regret, (reply, choice)
        cycles += (key := hash(goals.tobytes())) in seen
        seen.add(key)
        if not len(tempted) or cycles > _CYCLES or model.meter.work > limit:
            break
        if cycles or turn >= _FULL_ROUNDS:
            # Changing every state at once is what overshoots, so change only some.
            tempted = rng.permutation(tempted)[: 1 + len(tempted) // 3]
        else:
            worker = one_hot(choice, model.game.n_actions)
            problem = model.problem("manager", model.any_goal, worker)
            best = Valuation.solve(problem, model.live, reply.values)
            goal_values = best.goal_values
            better = better_goals(model, best, best.under(reply.manager))
            tempted = np.flatnonzero(better.any(axis=0))
        goals[tempted] = np.where(better, goal_values, -np.inf).argmax(axis=0)[tempted]
        reply = Reply(model, one_hot(goals, len(goal_values)), reply.worker_values)
    return closest[0].completed(closest[1]), bool(least == 0)


def _prospects(reply: Reply) -> Valuation:
    """Minus what each goal would earn the manager if tried once.

    The worker breaks ties for the manager where its goals lead, and against it elsewhere, which
    gives it the least cause to deviate.
    """
    model = reply.model
    worker = one_hot(reply.kind.choice, model.game.n_actions)
    own = model.reached(reply.manager, worker, model.live.astype(np.float64))[:, :, None]
    unkind = restricted(model, reply.manager, np.where(own, worker > 0, reply.optimal), sign=-1.0)
    return reply.kind.before(unkind, sign=-1.0)
