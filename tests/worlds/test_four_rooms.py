import gymnasium
import numpy as np
import pytest

import hrl_games as hg


def test_the_default_layout():
    world = hg.four_rooms_world()
    gaps = {tile for tile in world.layout.tiles_of() if 9 in tile}
    assert gaps == {(9, 4), (5, 9), (16, 9), (9, 17)}
    assert (world.n_states, world.n_actions) == (1040, 3)
    assert world.describe(world.start.argmax()) == "tile (4, 4) facing east"
    assert hg.four_rooms(goals="all").n_goals == 260
    assert hg.four_rooms_world(first_room=True).n_states == 8 * 8 * 4


@pytest.mark.parametrize("seed", [1, 2, 7])
def test_random_actions_replay_in_minigrid(seed):
    world = hg.four_rooms_world(layout_seed=seed, start=(7, 7), heading="south")
    env = gymnasium.make("MiniGrid-FourRooms-v0").unwrapped
    env.reset(seed=seed)
    env.agent_pos, env.agent_dir = (7, 7), 1
    state, entries = world.start.argmax(), 0
    for action in np.random.default_rng(seed).choice(3, 3000, p=[0.2, 0.2, 0.6]):
        before = tuple(env.agent_pos)
        env.step(action)
        outcome = world.offsets[state * 3 + action]
        state = world.next_state[outcome]
        assert world.layout.tile(state) == tuple(env.agent_pos)
        assert world.layout.headings[state] == env.agent_dir
        assert world.reward[outcome] == (tuple(env.agent_pos) == (8, 8) != before)
        entries += world.reward[outcome]
    assert entries > 0
    assert not world.terminated.any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"green": (0, 0)}, r"green tile \(0, 0\) is on a wall"),
        ({"start": (9, 9)}, r"start \(9, 9\) is on a wall"),
        ({"start": (30, 1)}, r"start \(30, 1\) is outside the 19 x 19 map"),
        ({"heading": "up"}, "got 'up'"),
        ({"rule": "near"}, "got 'near'"),
        ({"goals": "corners"}, "got 'corners'"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        hg.four_rooms(**options)
