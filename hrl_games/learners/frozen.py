"""A policy that never changes."""

from dataclasses import dataclass
from typing import NamedTuple

from numpy.random import Generator
from numpy.typing import ArrayLike

from hrl_games.core.arrays import Floats, distributions
from hrl_games.game.pair import Pair, checked_policy
from hrl_games.game.rules import draw
from hrl_games.learners.protocol import Agent, Seat, Transition, read_only


class FrozenAgent(NamedTuple):
    chances: Floats
    cumulative: Floats
    """[observations * actions]"""

    @classmethod
    def create(cls, chances: Floats) -> "FrozenAgent":
        cumulative = chances.cumsum(axis=1)
        # Each row then ends in exactly 1, so round-off cannot pick an action of probability 0.
        return cls(chances, (cumulative / cumulative[:, -1:]).ravel())

    def start_episode(self, episode: int) -> None:
        pass

    def act(self, observation: int, rng: Generator) -> int:
        width: int = self.chances.shape[1]
        first = observation * width
        return draw(self.cumulative, first, first + width - 1, rng) - first

    def learn(self, transition: Transition, rng: Generator) -> None:
        pass

    def policy(self) -> Floats:
        return read_only(self.chances)


@dataclass(frozen=True, eq=False)
class Frozen:
    """Plays its seat's half of a `Pair`, or an array of probabilities, or by default at random."""

    policy: Pair | ArrayLike | None = None

    def bind(self, seat: Seat) -> Agent:
        if self.policy is None:
            return FrozenAgent.create(seat.uniform_policy())
        if isinstance(self.policy, Pair):
            return FrozenAgent.create(
                self.policy.policy(seat.game, seat.player).reshape(seat.shape)
            )
        name = f"the {seat.player}'s frozen policy"
        chances = distributions(name, self.policy)
        table = checked_policy(seat.game, seat.player, name, seat.as_table(name, chances))
        return FrozenAgent.create(table)
