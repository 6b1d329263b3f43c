"""The training loop. It runs as it stands in Python, and compiled."""

from numpy.random import Generator

from hrl_games.core.arrays import Floats
from hrl_games.game.rules import Rules, advance, begin, is_over
from hrl_games.training.order import Players, open_episode, settle, worker_acts


def play_episodes(rules: Rules, players: Players, rng: Generator, first: int, out: Floats) -> None:
    """Play the episodes from number `first` on, and put the world's reward in each into `out`."""
    for episode in range(len(out)):
        position = open_episode(rules, players, begin(rules, rng), first + episode)
        total = 0.0
        while not is_over(rules, position):
            position = advance(rules, position, worker_acts(rules, players, position), rng)
            total += position.last_reward
            position = settle(rules, players, position)
        out[episode] = total
