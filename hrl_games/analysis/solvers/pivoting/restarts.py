"""Paths from one prior after another.

A path is short if its prior is nearly right, and may otherwise be far too long. So a prior is the
mode of a belief about the equilibrium, and a path that stalls corrects the belief for the next.
"""

from collections.abc import Iterator
from itertools import count, cycle

import numpy as np

from hrl_games.analysis.checks.commitments.reply import Reply
from hrl_games.analysis.solvers.pivoting.belief import Belief, round_work
from hrl_games.analysis.solvers.pivoting.path import Path
from hrl_games.analysis.solvers.pivoting.slacks import Prior, Turns
from hrl_games.analysis.values.play import Play

MAX_STATES = 3_000
"""The most reachable states for which a mixed equilibrium is sought: a path needs a dense LU."""

_MOST_ROUNDS, _ROUNDS_PER_STATE = 600, 3
_PATIENCE = 500
"""Pivots without a new lowest level, after which the shortest paths are given up."""
_CORRECTION = 0.5
_SLICE = 25
"""Pivots or rounds between pauses."""


def first_belief_work(turns: Turns) -> int:
    """The work that comes before the first pivot."""
    return _rounds(turns) * round_work(turns)


def mixed_candidates(turns: Turns, rng: np.random.Generator) -> Iterator[Play | None]:
    """The ends of paths, for ever. `None` is a pause, in which the caller may stop."""
    # Fictitious play tends to one place from any start, so every other belief stays near its start.
    for rounds in cycle((_rounds(turns), _rounds(turns) // 20)):
        belief = Belief(turns, rng)
        yield from _fictitious_play(belief, range(rounds))
        yield from _until_a_path_ends(belief, rng)


def _until_a_path_ends(belief: Belief, rng: np.random.Generator) -> Iterator[Play | None]:
    settling = _rounds(belief.turns) // 6
    for length in _luby():
        weights = belief.certainty() * rng.uniform(0.4, 1, belief.manager.shape)
        path = Path(Prior(belief.turns, belief.mode()), weights, rng)
        while path.pivots < path.lowest_at + length * _PATIENCE and path.advance():
            if path.pivots % _SLICE == 0:
                yield None
        if path.ended:
            yield _completed(path.play())
            return
        yield None
        belief.move_towards(path.play(), _CORRECTION)
        yield from _fictitious_play(belief, range(settling, 2 * settling))


def _fictitious_play(belief: Belief, ages: range) -> Iterator[None]:
    for age in ages:
        belief.respond(age)
        if age % _SLICE == 0:
            yield None


def _rounds(turns: Turns) -> int:
    return min(_ROUNDS_PER_STATE * int(turns.model.live.sum()), _MOST_ROUNDS)


def _luby() -> Iterator[int]:
    """1, 1, 2, 1, 1, 2, 4, ...: lengths for restarts when the best length is unknown."""
    for run in count(1):
        yield from (2**power for power in range((run & -run).bit_length()))


def _completed(play: Play) -> Play:
    """`play`, with the worker's actions made optimal at unreachable points too."""
    model = play.model
    if model.reachable.all():
        return play
    filled = Reply(model, play.manager).completed(play.worker.argmax(axis=2).astype(np.uint32))
    worker = np.where(model.reachable[:, :, None], play.worker, filled.worker)
    return Play(model, play.manager, worker)
