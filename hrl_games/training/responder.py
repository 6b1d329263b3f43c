"""A player that does not learn, but is handed its exact best response at intervals."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from hrl_games.core.arrays import Bools, Floats, whole_number
from hrl_games.core.errors import LearnerError
from hrl_games.game.pair import greedy_policy
from hrl_games.learners.frozen import FrozenAgent
from hrl_games.learners.protocol import Agent, Seat, Transition, read_only


class ResponderAgent(NamedTuple):
    values: Floats
    actor: FrozenAgent
    ready: Bools
    every: int

    def start_episode(self, episode: int) -> None:
        if not self.ready[0]:
            raise LearnerError("a BestResponder needs the other's policy, which only train knows")

    def act(self, observation: int, rng: Generator) -> int:
        return self.actor.act(observation, rng)

    def learn(self, transition: Transition, rng: Generator) -> None:
        pass

    def q_table(self) -> Floats:
        return read_only(self.values)

    def adopt(self, q: Floats, seat: Seat) -> None:
        """Play greedily in `q` from now on."""
        self.values[:] = q.reshape(seat.shape)
        greedy = FrozenAgent.create(
            greedy_policy(self.values, seat.allowed if seat.masked else None)
        )
        self.actor.chances[:], self.actor.cumulative[:] = greedy
        self.ready[0] = True


@dataclass(frozen=True)
class BestResponder:
    """Best-responds to the other player's greedy policy, solved anew after `every` episodes.

    As the worker, it is the limit of an ever faster learner: the paper's lambda(y).
    """

    every: int = 10

    def __post_init__(self) -> None:
        whole_number("every", self.every, 1)

    def bind(self, seat: Seat) -> Agent:
        actor = FrozenAgent.create(seat.uniform_policy())
        return ResponderAgent(np.zeros(seat.shape), actor, np.zeros(1, bool), int(self.every))
