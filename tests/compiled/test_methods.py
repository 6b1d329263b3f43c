"""Which agents may allocate, and whose indices are checked."""

import json
import os
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pytest

import hrl_games as hg
from hrl_games.compiled.methods import exposed
from hrl_games.compiled.specialise import attempt
from hrl_games.learners.sarsa import SarsaAgent
from tests.games import ring

LEARNER = """
import heapq
from typing import NamedTuple

import numpy as np

from hrl_games.compiled.methods import allocating


@allocating
class Heaped(NamedTuple):
    q: np.ndarray

    @classmethod
    def bind(cls, seat):
        return cls(np.zeros(seat.shape))

    def start_episode(self, episode):
        pass

    def act(self, observation, rng):
        return 0

    def learn(self, transition, rng):
        heap = [9.0]
        heapq.heappush(heap, transition.reward)
        self.q[0, 0] += heapq.heappop(heap)

    def q_table(self):
        return self.q
"""

TRAIN = """
import json, sys
import hrl_games as hg, hrl_games.learners

hrl_games.learners.__path__.append(sys.argv[1])
from hrl_games.learners.heaped import Heaped

game = hg.flat_game(hg.World.from_arrays([[[1.0]]], [[2.0]], [1]))
trainer = hg.Trainer(game, manager=hg.Frozen(), worker=Heaped, max_steps=7)
trainer.play(3)
loaded = sum(trainer._play.func.stats.cache_hits.values())
print(json.dumps([trainer.engine, trainer.pair().worker_q.item(), loaded]))
"""


def test_a_built_in_learner_that_says_so_may_allocate_and_goes_to_disk(tmp_path):
    (tmp_path / "heaped.py").write_text(LEARNER)
    command = [sys.executable, "-c", TRAIN, str(tmp_path)]
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    for loaded in (0, 1):
        found = json.loads(subprocess.check_output(command, env=environment))
        assert found == ["compiled", 3 * 7 * 2.0, loaded]


def test_a_built_in_class_that_does_not_say_so_may_not():
    class Silent(NamedTuple):
        size: int

        def total(self):
            return np.ones(self.size).sum()

    Silent.__module__ = "hrl_games.learners.silent"
    assert attempt(lambda agent: agent.total(), exposed(Silent(3), "allocating")).failure


class Overruns(NamedTuple):
    table: tuple

    def start_episode(self, episode):
        self.table.values[10**9, 0] = 0

    def act(self, observation, rng):
        return 0

    def update(self, transition, next_value):
        pass


def test_a_users_class_inside_a_built_in_one_has_its_indices_checked():
    class Wrapped:
        def bind(self, seat):
            return SarsaAgent(Overruns(hg.QLearning().bind(seat).table), np.full(2, -1))

    with pytest.raises(hg.LearnerError, match="out of bounds"):
        hg.Trainer(ring([1, 2]), manager=hg.Frozen(), worker=Wrapped()).play(1)
