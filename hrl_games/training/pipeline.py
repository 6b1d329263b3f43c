"""Hide the wait for memory when the worker's table is larger than the processor's cache.

Steps less than a period apart have different clocks, and so different rows. A Q-learning worker
can therefore apply each update a few steps late, in order, and still act and learn exactly as it
would have. Meanwhile the rows are fetched.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from hrl_games.compiled.machine import prefetch, unsigned
from hrl_games.core.arrays import Ints
from hrl_games.learners.protocol import Agent, Seat, Transition
from hrl_games.learners.q_learning import QAgent
from hrl_games.learners.sarsa import ExpectedSarsaAgent

_CACHED_ENTRIES = 2**17
_SLOTS = 8
_PENDING = np.dtype(
    [("row", "i8"), ("action", "i8"), ("reward", "f8"), ("discount", "f8"), ("next_row", "i8")]
)


class Pipeline(NamedTuple):
    """Stands in for `worker` in the compiled loop. Call `flush` before reading the worker."""

    worker: Any
    rng: Generator
    pending: Any
    """A ring of transitions."""
    entered: Ints
    """[1] How many have entered the ring since it was empty."""
    delay: int

    def start_episode(self, episode: int) -> None:
        self.flush()
        self.worker.start_episode(episode)

    def act(self, observation: int, rng: Generator) -> int:
        action: int = self.worker.act(observation, rng)
        return action

    def learn(self, transition: Transition, rng: Generator) -> None:
        row, action, reward, discount, next_row, _ = transition
        table, count = self.worker.table, self.entered[0]
        prefetch(table.values, next_row * table.width())
        prefetch(table.values, (next_row + 1) * table.width() - 1)
        prefetch(self.worker.step_sizes.visits, row * table.width() + action)
        if count >= self.delay:
            self.apply(count - self.delay)
        slot = self.pending[count & (_SLOTS - 1)]
        slot["row"], slot["action"], slot["next_row"] = row, action, next_row
        slot["reward"], slot["discount"] = reward, discount
        self.entered[0] = count + 1

    def apply(self, number: int) -> None:
        slot = self.pending[number & (_SLOTS - 1)]
        row, action, later = (
            unsigned(slot["row"]),
            unsigned(slot["action"]),
            unsigned(slot["next_row"]),
        )
        self.worker.learn(
            Transition(row, action, slot["reward"], slot["discount"], later, -1), self.rng
        )

    def flush(self) -> None:
        for number in range(max(self.entered[0] - self.delay, 0), self.entered[0]):
            self.apply(number)
        self.entered[0] = 0


def pipeline_for(worker: Agent, seat: Seat, rng: Generator) -> Pipeline | None:
    """A pipeline, where it helps and changes nothing: `learn` must draw no random numbers."""
    delay = min(seat.game.shortest_epoch - 1, _SLOTS)
    large = seat.n_observations * seat.n_actions > _CACHED_ENTRIES
    if not (delay and large and type(worker) in (QAgent, ExpectedSarsaAgent)):
        return None
    return Pipeline(worker, rng, np.zeros(_SLOTS, _PENDING), np.zeros(1, np.int64), delay)
