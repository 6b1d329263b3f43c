"""The same training, driven through `agent_iter` on the PettingZoo environment."""

from numpy.random import Generator

from hrl_games.core.arrays import Floats
from hrl_games.game.env import MANAGER, FeudalEnv
from hrl_games.game.rules import Rules, is_over
from hrl_games.training.order import Players, open_episode, settle, worker_acts


def drive_episodes(
    env: FeudalEnv, rules: Rules, players: Players, rng: Generator, first: int, out: Floats
) -> None:
    """Like `play_episodes`, with `env` making the moves."""
    env.np_random = rng
    for episode in range(len(out)):
        env.reset()
        position = open_episode(rules, players, env.position, first + episode)
        total = 0.0
        for agent in env.agent_iter():
            if is_over(rules, position):
                env.step(None)
            elif agent == MANAGER:
                env.step(position.goal)  # picked in `settle`, since the worker learns after it
            else:
                env.step(worker_acts(rules, players, position))
                total += env.position.last_reward  # `env.rewards` adds any `manager_reward`
                position = settle(rules, players, env.position)
        out[episode] = total
