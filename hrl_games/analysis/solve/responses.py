"""Alternating exact best responses, from several starts."""

from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from hrl_games.analysis.commitment.local import constant_goals
from hrl_games.analysis.commitment.reply import Reply, restricted
from hrl_games.analysis.engine.problem import one_hot
from hrl_games.analysis.engine.sweeps import Indices
from hrl_games.analysis.seats import Play
from hrl_games.analysis.tolerance import tie_shares
from hrl_games.core.arrays import Ints

_STARTS = 4
_CYCLES = 8
_ROUNDS = 200


def pure_candidates(first: Reply, limit: int, seed: int) -> Iterator[Play]:
    """Where best responses end from `first`, from constant goals and from random ones.

    A run that finds no equilibrium gives its closest pair. They stop when the work passes `limit`.
    """
    model, rng = first.model, np.random.default_rng(seed)
    n_goals, n_states = model.every_goal.shape
    constant = islice(constant_goals(model, first), _STARTS)
    drawn = (rng.integers(n_goals, size=n_states) for _ in range(_STARTS))
    yield _alternate(first, limit, rng)
    for goals in chain(constant, drawn) if n_goals > 1 else ():
        if model.meter.work > limit:
            return
        yield _alternate(Reply(model, one_hot(goals, n_goals)), limit, rng)


def _alternate(reply: Reply, limit: int, rng: np.random.Generator) -> Play:
    model = reply.model
    seen: set[int] = set()
    cycles, least = 0, np.inf
    for _ in range(_ROUNDS):
        goals = reply.manager.argmax(axis=0)
        better, regret, choice = _improvement(reply, goals)
        if regret < least:
            least, closest = regret, (reply, choice)
        cycles += (key := hash(goals.tobytes())) in seen
        seen.add(key)
        if regret == 0 or cycles > _CYCLES or model.meter.work > limit:
            break
        if cycles:  # changing every state at once is what overshoots, so change only some
            changed = np.flatnonzero(better != goals)
            kept = rng.permutation(changed)[: len(changed) // 2]
            better[kept] = goals[kept]
        reply = Reply(model, one_hot(better, len(reply.manager)), reply.worker_values)
    return closest[0].completed(closest[1])


def _improvement(reply: Reply, goals: Ints) -> tuple[Ints, float, Indices]:
    """The manager's best response [S], which keeps tied `goals`; its regret; the worker's actions.

    The worker breaks ties for the manager where its goals lead, and against it elsewhere, which
    gives it the least cause to deviate.
    """
    model = reply.model
    kind = reply.favourable(reply.manager)
    kind.heads(reply.values)
    worker = one_hot(kind.choice, model.game.n_actions)
    own = model.reached(reply.manager, worker, model.live.astype(np.float64))[:, :, None]
    unkind = restricted(model, reply.manager, np.where(own, worker > 0, reply.optimal), sign=-1.0)
    heads = -unkind.heads(-reply.values)
    width = tie_shares(model.game.manager_discount)[0] * model.largest(heads, model.live)[0]
    regret = float((heads.max(axis=0) - reply.values)[model.live].max())
    if regret <= width:
        return goals, 0.0, unkind.choice
    problem = model.problem("manager", model.every_goal, one_hot(unkind.choice, worker.shape[2]))
    heads = problem.heads(problem.solve(model.live, reply.values))
    gains = heads.max(axis=0) - heads[goals, np.arange(len(goals))]
    return (
        np.where(model.live & (gains > width / 2), heads.argmax(axis=0), goals),
        regret,
        unkind.choice,
    )
