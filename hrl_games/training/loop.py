"""The training loop. It runs as it stands in Python, and compiled."""

from numpy.random import Generator

from hrl_games.core.arrays import Floats
from hrl_games.game.rules import Rules, advance, begin, is_over
from hrl_games.training.order import Players, open_episode, settle, worker_acts


def play_episodes(game: Rules, players: Players, rng: Generator, first: int, out: Floats) -> None:
    """Play the episodes from number `first` on, and put the world's reward in each into `out`."""
    for episode in range(len(out)):
        position = open_episode(game, players, begin(game, rng), first + episode)
        total = 0.0
        while not is_over(game, position):
            position = advance(game, position, worker_acts(game, players, position), rng)
            total += position.last_reward
            position = settle(game, players, position)
        out[episode] = total
