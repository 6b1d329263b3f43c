"""The same training, driven through `agent_iter` on the PettingZoo environment."""

from numpy.random import Generator

from hrl_games.game.env import MANAGER, FeudalEnv
from hrl_games.game.rules import Position, Rules, is_over
from hrl_games.training.loop import Stretch, pause, steps_played, unpause
from hrl_games.training.order import Players, follow_up, open_episode, worker_acts


def drive_episodes(
    env: FeudalEnv, rules: Rules, players: Players, rng: Generator, stretch: Stretch
) -> int:
    """Like `play_episodes`, with `env` making the moves."""
    left = stretch.most_steps
    for episode in range(len(stretch.returns)):
        if not left:
            return episode
        if steps_played(stretch.paused):
            position, total = unpause(stretch.paused)
            _put_at(env, position)
            env.np_random = rng
        else:
            env.np_random, total = rng, 0.0
            env.reset()
            position = open_episode(rules, players, env.position, stretch.first + episode)
        for agent in env.agent_iter():
            if is_over(rules, position):
                env.step(None)
            elif agent == MANAGER:
                env.step(position.goal)  # picked in `follow_up`, since the worker learns after it
            elif not left:
                pause(stretch.paused, position, total)
                return episode
            else:
                env.step(worker_acts(rules, players, position))
                total += env.position.last_reward  # `env.rewards` adds any `manager_reward`
                position, left = follow_up(rules, players, env.position), left - 1
        stretch.returns[episode], stretch.lengths[episode] = total, position.steps
    return len(stretch.returns)


def _put_at(env: FeudalEnv, position: Position) -> None:
    """Make it the worker's turn at `position`, with none of the run's random numbers."""
    env.reset(seed=0)
    env.step(int(env.game.allowed[env.position.state].argmax()))
    env.position = position
