"""When and where epochs start, without following the steps inside them.

An epoch's course depends only on the state in which it starts. So the chances of starting one at
each step follow from one table: how long an epoch from each state lasts, and where it ends.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from hrl_games.analysis.values.flows import epoch_matrix
from hrl_games.analysis.values.model import Model
from hrl_games.core.arrays import Floats

_MOST_ENTRIES = 2**24


def epoch_lengths(model: Model, manager: Floats, worker: Floats, limit: int, room: int) -> Any:
    """A sparse [T * S, S] matrix: the chance of each last clock and next state, from each state.

    It is `None` if it takes more than `limit` work, or has more than `room` entries.
    """
    from scipy.sparse import csc_array

    n_goals, period, _, n_states = worker.shape
    room = min(room, _MOST_ENTRIES)
    starts, columns = np.empty(n_states + 1, np.uint32), np.empty(room, np.uint32)
    entries, unused = np.empty(room), np.empty((n_goals, period, n_states), np.uint32)
    by_clock = np.ones(period), n_states * np.arange(period)
    given = model.dynamics, manager, worker, unused, *by_clock, model.live, limit
    if epoch_matrix(*given, starts, columns, entries) < 0:
        return None
    arrays = entries[: starts[-1]], columns[: starts[-1]].astype(np.int64), starts.astype(np.int64)
    return csc_array(arrays, shape=(period * n_states, n_states))


def epoch_starts(lengths: Any, start: Floats, steps: int) -> Iterator[Floats]:
    """[S] each: the expected number of epochs that start at each of an episode's last T steps.

    The first also counts all that start earlier, since the limit of `steps` cuts none of those.
    """
    coming = np.zeros((lengths.shape[0] // len(start), len(start)))
    coming[0], whole = start, np.zeros(len(start))
    for _ in range(steps - len(coming)):
        if not coming.any():
            break
        whole += coming[0]
        coming = _a_step_later(lengths, coming)
    for _ in range(min(steps, len(coming))):
        yield coming[0] + whole
        coming, whole = _a_step_later(lengths, coming), np.zeros(len(start))


def _a_step_later(lengths: Any, coming: Floats) -> Floats:
    """[T, S] The chances that an epoch starts now, and at each later step from one under way."""
    later: Floats = (lengths @ coming[0]).reshape(coming.shape)
    later[:-1] += coming[1:]
    return later
