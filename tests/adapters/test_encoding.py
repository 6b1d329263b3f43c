import gymnasium
import minigrid  # noqa: F401 (registers its environments)
import numpy as np
import pytest

import hrl_games as hg
from hrl_games.adapters.encoding import Encoding
from tests.designs import designed
from tests.games import noisy_game


def door_key():
    world = hg.World.from_gymnasium(gymnasium.make("MiniGrid-DoorKey-5x5-v0"), seed=0)
    return hg.FeudalGame(world, hg.OnGoal([0, 1]), period=2)


def one_tile():
    """Three states that the map does not tell apart."""
    world = hg.World.from_arrays(np.eye(3)[:, None], np.zeros((3, 1)), [1, 0, 0])
    world.layout = hg.Layout((".",), np.zeros((3, 2), np.int64))
    return hg.FeudalGame(world, hg.OnGoal([0]), period=1)


def every_option():
    return designed(noisy_game())


@pytest.mark.parametrize("make", [noisy_game, door_key, one_tile, every_option])
@pytest.mark.parametrize("observations", ["index", "factored"])
@pytest.mark.parametrize("equal_spaces", [False, True])
def test_no_two_observations_look_alike(make, observations, equal_spaces):
    game = make()
    encoding = Encoding(
        game, observations, equal_spaces, idle_turns=True, pauses=make is every_option
    )
    for player, other in (("manager", "worker"), ("worker", "manager")):
        own, others = (hg.Seat(game, each).n_observations for each in (player, other))
        seen = [encoding.encode(player, index) for index in range(own)]
        seen += [encoding.encode_idle(player, other, index, 0) for index in range(others)]
        pauses = hg.Seat(game, "worker").n_observations * (make is every_option)
        seen += [encoding.encode_idle(player, None, index, 0) for index in range(pauses)]
        space, batch = encoding.observation_space(player), encoding.encode(player, np.arange(own))
        assert all(each in space for each in seen)
        if equal_spaces:
            masks = [each["action_mask"] for each in seen[:own]]
            np.testing.assert_array_equal(batch["action_mask"], masks)
            seen, batch = [each["observation"] for each in seen], batch["observation"]
        np.testing.assert_array_equal(batch, seen[:own])
        assert len({each.tobytes() for each in seen}) == own + others + pauses


def test_four_rooms_is_factored_by_column_row_heading_goal_and_clock():
    game = hg.four_rooms()
    encoding, start = Encoding(game, "factored"), int(game.world.start.argmax())
    assert encoding.observation_space("manager").shape == (17 + 17 + 4,)
    assert encoding.observation_space("worker").shape == (17 + 17 + 4 + 4 + 5,)
    observation = encoding.encode("worker", (start * 4 + 2) * 5 + 1)  # (4, 4) facing east
    assert np.flatnonzero(observation).tolist() == [3, 17 + 3, 34 + 0, 38 + 2, 42 + 1]


def test_bad_input():
    with pytest.raises(hg.InputError, match="one of index, factored"):
        Encoding(noisy_game(), "pixels")
    with pytest.raises(hg.InputError, match="must be a FeudalGame"):
        Encoding("four_rooms")
    with pytest.raises(hg.InputError, match="the worker played 2.*action mask"):
        Encoding(noisy_game(), equal_spaces=True).decode("worker", 2, 0)
