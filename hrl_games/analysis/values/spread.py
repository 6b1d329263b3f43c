"""Where two policies have taken the agent after some steps, as exact probabilities."""

from typing import NamedTuple

import numpy as np

from hrl_games.compiled.jit import kernel
from hrl_games.core.arrays import Floats, Ints
from hrl_games.game.backup import Dynamics, goal_row, going_cells

_CALL_WORK = 2**24
"""The most work in one call of the kernel, since Ctrl-C waits for it."""


class _Layers(NamedTuple):
    """Two layers of decision points, numbered (clock, goal, state), take turns."""

    mass: Floats
    held: Ints
    """[2, T * G * S] The points of each layer that have any mass, as most have none."""
    progress: Ints
    """[2] The steps played so far, and how many points the present layer holds."""


class Spread:
    """Play from `start` [S] by `manager` [G, S] and `worker` [G, T, A, S]."""

    def __init__(self, dynamics: Dynamics, manager: Floats, worker: Floats, start: Floats) -> None:
        self._given = dynamics, manager, worker
        self.waiting = start.copy()
        """[S] The probability of being at an epoch's start."""
        shape = 2, worker[:, :, 0].size
        self._layers = _Layers(np.zeros(shape), np.empty(shape, np.int64), np.zeros(2, np.int64))

    @property
    def step(self) -> int:
        """How many steps have been played."""
        return int(self._layers.progress[0])

    @property
    def n_points(self) -> int:
        """At how many decision points within an epoch the agent may be."""
        return int(self._layers.progress[1])

    @property
    def has_ended(self) -> bool:
        return not (self.n_points or self.waiting.any())

    def play(self, last: int, reward: Floats) -> float:
        """Go on for a while, up to step `last`. Returns the expected sum of `reward` [A, S]."""
        return _play(*self._given, reward, last, True, self.waiting, self._layers)

    def play_step(self, starts: Floats, reward: Floats) -> float:
        """The same for one step, at which the epochs that start are `starts` [S] and no others."""
        self.waiting = starts.copy()
        return _play(*self._given, reward, self.step + 1, False, self.waiting, self._layers)

    def play_epoch(self) -> None:
        """Go on until every epoch has ended. Those that end early wait for the rest."""
        worker = self._given[2]
        last, unpaid = self.step + worker.shape[1], np.zeros(worker.shape[2:])
        _play(*self._given, unpaid, last, False, self.waiting, self._layers)


@kernel
def _play(
    dynamics: Dynamics,
    manager: Floats,
    worker: Floats,
    reward: Floats,
    last: int,
    restarts: bool,
    waiting: Floats,
    layers: _Layers,
) -> float:
    """Play up to step `last`. If it `restarts` the epochs that end, it may return sooner."""
    offsets, target, weight = dynamics.offsets, dynamics.target, dynamics.weight
    n_goals, period, n_actions, n_states = worker.shape
    mass, held, progress = layers.mass, layers.held, layers.progress
    step, count, total, work, begins = progress[0], progress[1], 0.0, 0, True
    while step < last and (count or begins) and not (restarts and work > _CALL_WORK):
        here, there, found = step & 1, 1 - (step & 1), 0
        for state in range(n_states if begins else 0):
            if waiting[state] > 0:
                for goal in range(n_goals):
                    if manager[goal, state] > 0:
                        held[here, count] = goal * n_states + state
                        mass[here, held[here, count]] = waiting[state] * manager[goal, state]
                        count += 1
                waiting[state] = 0.0
        work, begins = work + n_states + count * len(target) // n_states, False
        for place in range(count):
            point = held[here, place]
            amount, mass[here, point] = mass[here, point], 0.0
            clock, goal = divmod(point // n_states, n_goals)
            state, cells = point % n_states, dynamics.cell[goal_row(dynamics, goal)]
            going = going_cells(dynamics, n_states, clock, period)
            onward = ((clock + 1) * n_goals + (goal if dynamics.group == 1 else 0)) * n_states
            for action in range(n_actions):
                share = amount * worker[goal, clock, action, state]
                if share == 0:
                    continue
                total += share * reward[action, state]
                row = action * n_states + state
                for outcome in range(offsets[row], offsets[row + 1]):
                    flow, point = share * weight[outcome], onward + cells[outcome]
                    if cells[outcome] >= going:
                        waiting[target[outcome]] += flow
                        begins = restarts
                    elif flow > 0:
                        if mass[there, point] == 0:
                            held[there, found] = point
                            found += 1
                        mass[there, point] += flow
        step, count = step + 1, found
    progress[0], progress[1] = step, count
    return total
