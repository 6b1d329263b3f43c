"""Random streams. The world and each player have their own, so none disturbs another."""

from typing import Literal

from numpy.random import SFC64, Generator, SeedSequence

from hrl_games.core.arrays import whole_number

_STREAMS = ("world", "manager", "worker", "settling")


def stream(seed: int | None, name: Literal["world", "manager", "worker", "settling"]) -> Generator:
    """The generator that `seed` gives to `name`. With `None`, the system seeds it."""
    entropy = None if seed is None else whole_number("seed", seed, 0)
    return Generator(SFC64(SeedSequence(entropy, spawn_key=(_STREAMS.index(name),))))
