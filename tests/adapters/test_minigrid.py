import gymnasium
import numpy as np
import pytest
from minigrid.wrappers import ImgObsWrapper, StochasticActionWrapper

import hrl_games as hg
from hrl_games.worlds.environments import registered_id
from tests.designs import with_options

TAXI = registered_id("Taxi")  # its version depends on Gymnasium's

DOOR_KEY = "MiniGrid-DoorKey-5x5-v0"


def planned(name, seed=0):
    """A flat game of period 3, and a pair that takes a shortest way."""
    world = hg.World.from_gymnasium(name, seed)
    game = hg.FeudalGame(world, np.stack([world.expected_reward] * 2, axis=1), period=3)
    manager = np.full(game.shape("manager"), 0.5)
    worker = hg.best_response(game, hg.Pair(manager_policy=manager), "worker")
    return game, hg.Pair(manager_policy=manager, worker_q=worker)


def test_the_shortest_way_across_an_empty_room():
    # Five steps east, a turn and five south; Minigrid's limit is 4 * 8**2 steps.
    name = "MiniGrid-Empty-8x8-v0"
    episode = hg.drive_minigrid(*planned(name), gymnasium.make(name))
    assert episode.actions == (2,) * 5 + (1,) + (2,) * 5
    assert episode.terminated
    assert episode.reward == pytest.approx(1 - 0.9 * 11 / 256)
    assert all(len(set(episode.goals[first : first + 3])) == 1 for first in range(0, 11, 3))


def test_goals_move_and_end_on_the_way():
    """Only goal 1 is given, each step swaps the goal, and the one turn ends an epoch."""
    name = "MiniGrid-Empty-8x8-v0"
    game, pair = planned(name)
    turns = np.arange(game.n_actions)[None, None] == 1
    game = with_options(game, allowed=[[0, 1]], next_goal=[[[1], [0]]], ends=turns, period=4)
    worker = np.repeat(pair.worker_q[:, :, :1], 4, axis=2)
    pair = hg.Pair(manager_q=np.tile([9, 0], (game.n_states, 1)), worker_q=worker)
    episode = hg.drive_minigrid(game, pair, gymnasium.make(name))
    assert episode.goals == (1, 0, 1, 0) + (1, 0) + (1, 0, 1, 0) + (1,)  # noqa: RUF005
    assert episode.terminated


def test_a_pair_takes_the_key_and_opens_the_door():
    game, pair = planned(DOOR_KEY, seed=3)
    env = ImgObsWrapper(gymnasium.make(DOOR_KEY))
    episode = hg.drive_minigrid(game, pair, env, seed=3)
    assert 0.95 ** (len(episode.actions) - 1) == pytest.approx(hg.flat_optimum(game.world))
    assert env.unwrapped.grid.get(*env.unwrapped.agent_pos).type == "goal"
    assert "carrying the yellow key" in game.world.describe(episode.states[-1])


@pytest.mark.parametrize(("limit", "max_steps", "steps"), [(7, None, 7), (7, 50, 7), (50, 4, 4)])
def test_either_time_limit_ends_play(limit, max_steps, steps):
    game, pair = planned(DOOR_KEY)
    pair.worker_q[..., 0] = 9  # turns left for ever
    env = gymnasium.make(DOOR_KEY, max_steps=limit)
    episode = hg.drive_minigrid(game, pair, env, max_steps=max_steps)
    assert (len(episode.actions), episode.terminated, episode.reward) == (steps, False, 0)


def test_another_environment_is_refused():
    game, pair = planned(DOOR_KEY)
    with pytest.raises(ValueError, match="seed=1.* does not lay out"):
        hg.drive_minigrid(game, pair, gymnasium.make(DOOR_KEY), seed=1)
    with pytest.raises(ValueError, match="StochasticActionWrapper"):
        hg.drive_minigrid(game, pair, StochasticActionWrapper(gymnasium.make(DOOR_KEY)))
    with pytest.raises(ValueError, match="must be a Minigrid environment, got TaxiEnv"):
        hg.drive_minigrid(game, pair, gymnasium.make(TAXI))

    frozen = gymnasium.make(DOOR_KEY).unwrapped
    frozen.step = lambda action: (None, 0, False, False, {})
    with pytest.raises(ValueError, match="at step 1, .* did not do in env"):
        hg.drive_minigrid(game, pair, frozen)
