"""Alternating exact best responses, from one start after another."""

from collections.abc import Iterator
from itertools import chain, count, islice

import numpy as np

from hrl_games.analysis.checks.commitments.local import constant_goals
from hrl_games.analysis.checks.commitments.reply import Reply, restricted
from hrl_games.analysis.checks.tolerance import better_goals
from hrl_games.analysis.values.epoch import one_hot
from hrl_games.analysis.values.play import Play
from hrl_games.analysis.values.valuation import Valuation

_CONSTANT_STARTS = 6
_CYCLES = 8
_EXACT_ROUNDS = 2
_FULL_ROUNDS = 6
_ROUNDS = 30


def pure_candidates(
    first: Reply, adverse: bool, tolerance: float, limit: int, rng: np.random.Generator
) -> Iterator[Play | None]:
    """Where best responses end from `first`, from constant goals and from random ones, without end.

    A run gives its closest pair if it finds no equilibrium, or when the work passes `limit`. `None`
    is a pause. A start with ties gets two runs, and in the first the worker breaks them against the
    manager if `adverse`.
    """
    model, n_goals = first.model, first.model.game.n_goals
    constant = islice(constant_goals(model, first), _CONSTANT_STARTS)
    drawn = (model.as_allowed(rng.integers(n_goals, size=len(model.start))) for _ in count())
    others = (Reply(model, one_hot(goals, n_goals)) for goals in chain(constant, drawn))
    for number, reply in enumerate(chain([first], others)):
        # Small steps from a poor start can stop at a poor equilibrium that full ones would pass.
        full_rounds = 0 if adverse and number % 2 else _FULL_ROUNDS
        yield from _alternate(reply, adverse, full_rounds, tolerance, limit, rng)
        if (reply.optimal.sum(axis=2) > 1).any():
            yield from _alternate(reply, not adverse, full_rounds, tolerance, limit, rng)


def _alternate(
    reply: Reply,
    adverse: bool,
    full_rounds: int,
    tolerance: float,
    limit: int,
    rng: np.random.Generator,
) -> Iterator[Play | None]:
    """A pause after each round, and then the pair with the least regret on the way from `reply`.

    Regrets near round-off can outlast every round. So once a few have not removed them, the first
    pair whose regrets are within `tolerance` is given too.
    """
    model = reply.model
    seen: set[int] = set()
    cycles, least, offered = 0, np.inf, False
    for turn in range(_ROUNDS):
        goals = reply.manager.argmax(axis=0)
        losses = reply.unkind if adverse else _prospects(reply)
        held = losses.before(losses.problem, sign=-1.0) if adverse else reply.kind
        goal_values, choice = -losses.goal_values, losses.choice
        better = better_goals(model, losses, held, sign=-1.0)
        tempted = np.flatnonzero(better.any(axis=0))
        regrets = (model.any_goal.values(goal_values) - held.values)[tempted]
        if regrets.sum() < least:
            least, closest = regrets.sum(), (reply, choice)
        cycles += (key := hash(goals.tobytes())) in seen
        seen.add(key)
        if not len(tempted) or cycles > _CYCLES or model.meter.work > limit:
            break
        is_close = (regrets <= tolerance * np.abs(held.values[tempted])).all()
        if is_close and turn >= _EXACT_ROUNDS and not offered:
            offered = True
            yield reply.completed(choice)
        if cycles or turn >= full_rounds:
            # Changing every state at once is what overshoots, so change only some.
            tempted = rng.permutation(tempted)[: 1 + len(tempted) // 3]
        else:
            worker = one_hot(choice, model.game.n_actions)
            problem = model.problem("manager", model.any_goal, worker)
            best = Valuation.solve(problem, model.live, held.values)
            goal_values = best.goal_values
            better = better_goals(model, best, best.under(reply.manager))
            tempted = np.flatnonzero(better.any(axis=0))
        goals[tempted] = np.where(better, goal_values, -np.inf).argmax(axis=0)[tempted]
        yield None
        reply = Reply(model, one_hot(goals, len(goal_values)), reply.worker_values)
    yield closest[0].completed(closest[1])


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
