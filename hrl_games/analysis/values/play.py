"""Two policies in the engine's layout, and where they lead."""

from functools import cached_property

import numpy as np

from hrl_games.analysis.values.epoch import one_hot
from hrl_games.analysis.values.model import Model
from hrl_games.core.arrays import Bools, Floats
from hrl_games.game.backup import Indices
from hrl_games.game.pair import Pair


class Play:
    """Two policies in the engine's layout, [G, S] and [G, T, A, S]."""

    def __init__(self, model: Model, manager: Floats, worker: Floats) -> None:
        self.model, self.manager, self.worker = model, manager, worker

    @cached_property
    def path(self) -> Bools:
        """[G, T, S] The worker's decision points that have positive probability."""
        return self.model.reached(self.manager, self.worker)

    @cached_property
    def visited(self) -> Bools:
        """[S] The manager's decision points that have positive probability."""
        return np.asarray(self.path[:, 0].any(axis=0))

    def pair(self) -> Pair:
        return pair_of(self.manager, self.worker)


def pair_of(manager: Floats, worker: Floats | Bools) -> Pair:
    """The pair with the policies `manager` [G, S] and `worker` [G, T, A, S]."""
    return Pair(
        manager_policy=np.moveaxis(manager, -1, 0), worker_policy=np.moveaxis(worker, -1, 0)
    )


def pure_reply(manager: Floats, choice: Indices, n_actions: int) -> Pair:
    """The pair in which the worker answers `manager` [G, S] with the actions `choice` [G, T, S]."""
    return pair_of(manager, one_hot(choice, n_actions))
