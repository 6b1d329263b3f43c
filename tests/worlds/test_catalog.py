import numpy as np
import pytest
from matplotlib import image

import hrl_games as hg
from hrl_games.worlds.npz import world_arrays, world_from_arrays

DENSE = {"transitions": np.eye(2)[::-1, None], "rewards": [[1], [4]], "start": [1, 0]}


@pytest.mark.parametrize(
    "make",
    [
        lambda: hg.load_world("four-rooms", start=[2, 3], first_room=True),
        lambda: hg.load_world("classic-four-rooms"),
        lambda: hg.load_world("Taxi", is_rainy=True),
        lambda: hg.load_world("MiniGrid-DoorKey-5x5-v0", seed=4),
        lambda: hg.World.from_map("S*G", moves="turning", slip=0.1),
        lambda: hg.World.from_arrays(np.full((3, 1, 3), 0.333333), [[0.1]], [0, 0, 1]),
    ],
)
def test_a_saved_world_comes_back_exactly(make, tmp_path):
    world = make()
    hg.save_world(world, tmp_path / "world.npz")
    loaded = hg.load_world(str(tmp_path / "world.npz"))
    for name in ("offsets", "probability", "next_state", "reward", "terminated", "start"):
        np.testing.assert_array_equal(getattr(loaded, name), getattr(world, name), strict=True)
    assert loaded.action_names == world.action_names
    for state in range(0, world.n_states, 7):
        assert loaded.describe(state) == world.describe(state)
        if world.layout:
            assert loaded.layout.text(state) == world.layout.text(state)
            assert loaded.layout.marks == world.layout.marks


def test_dense_arrays_from_another_program(tmp_path):
    np.savez(tmp_path / "loop.npz", **DENSE)
    assert hg.flat_optimum(hg.load_world(tmp_path / "loop.npz"), 0.5) == pytest.approx(4)
    np.savez_compressed(tmp_path / "once.npz", **DENSE, terminated=[True, False])
    assert hg.flat_optimum(hg.load_world(tmp_path / "once.npz"), 0.5) == pytest.approx(3)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({**DENSE, "terminal": [0, 1]}, "unknown array 'terminal'. Did you mean 'terminated'"),
        ({"P": [1], "R": [1]}, "no array 'transitions' among P, R"),
        ({**DENSE, "start": [1, 1]}, "start sums to 2"),
        ({**DENSE, "action_names": [{}]}, "holds Python objects"),
    ],
)
def test_a_bad_file_is_named(arrays, message, tmp_path):
    np.savez(tmp_path / "bad.npz", **arrays)
    with pytest.raises(ValueError, match=f"bad.npz.*{message}"):
        hg.load_world(tmp_path / "bad.npz")


@pytest.mark.parametrize("name", ["tiles", "headings", "scenes", "scene_objects", "map"])
def test_a_damaged_layout_is_refused(name):
    arrays = world_arrays(hg.load_world("MiniGrid-DoorKey-5x5-v0"))
    arrays[name] = np.full(arrays[name].shape, 99)
    with pytest.raises(hg.InputError, match=name):
        world_from_arrays(arrays)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("frozenlake-v1", {}, "unknown world 'frozenlake-v1'. Did you mean 'FrozenLake-v1'"),
        ("MiniGrid-DoorKey-8x8-v9", {}, "Did you mean 'MiniGrid-DoorKey-8x8-v0'"),
        ("classic_four_rooms", {}, "Did you mean 'classic-four-rooms'"),
        ("this:Taxi-v4", {}, "unknown world"),
        ("FrozenLake-v1", {"slippery": False}, "no option 'slippery'. Did you mean 'is_slippery'"),
        ("FrozenLake-v1", {"is_slippery": "false"}, "true or false, got 'false'"),
        ("FrozenLake-v1", {"map_name": "5x5"}, "cannot make FrozenLake-v1 .*5x5"),
        ("MiniGrid-Empty-5x5-v0", {"sise": 6}, "Did you mean 'size'"),
        ("MiniGrid-Empty-5x5-v0", {"seed": -1}, "seed must be"),
        ("MiniGrid-FourRooms-v0", {"agent_pos": [0, 0]}, "raised AssertionError"),
        ("four-rooms", {"slip": 0.1}, "four-rooms has no option 'slip'"),
        ("missing.txt", {}, "cannot read missing.txt"),
        ("world.npz", {"slip": 0.1}, "no option 'slip'. Its options are order"),
        ("S.\n.G", {}, "World.from_map"),
        (3, {}, "a name or a path, got 3"),
    ],
)
def test_mistakes_are_named(name, options, message):
    with pytest.raises(hg.InputError, match=message):
        hg.load_world(name, **options)


def test_a_position_may_be_a_list():
    world = hg.load_world("MiniGrid-Empty-5x5-v0", agent_start_pos=[2, 3])
    assert world.describe(0) == "tile (2, 3) facing east"


def test_a_map_file_takes_options_and_is_named_in_errors(tmp_path):
    path = tmp_path / "corridor"
    path.write_text("S.G")
    assert hg.load_world(str(path), moves="turning").n_states == 12
    path.write_text("S?G")
    with pytest.raises(ValueError, match="corridor: line 1, column 2"):
        hg.load_world(path)
    path.write_text("S.G", encoding="utf-16")
    with pytest.raises(ValueError, match="corridor is not UTF-8"):
        hg.load_world(path)


@pytest.mark.parametrize(
    ("extra", "without", "message"),
    [
        ({"action_name": ["a"]}, ["action_names"], "'action_name'. Did you mean 'action_names'"),
        ({"discount": 0.9}, [], "unknown array 'discount'"),
        ({"probabilities": [1]}, ["probability"], "Did you mean 'probability'"),
        ({"rewards": [[1]]}, [], "'rewards' belongs to the other form"),
        (DENSE, [], "belongs to the other form"),
        ({}, ["map"], "'tiles' means nothing without the array 'map'"),
        ({"scene_words": ["a"]}, [], "'scene_words' means nothing without the array 'scenes'"),
    ],
)
def test_no_array_of_the_outcome_form_is_ignored(extra, without, message, tmp_path):
    arrays = world_arrays(hg.World.from_map("SG")) | extra
    np.savez(tmp_path / "bad.npz", **{k: v for k, v in arrays.items() if k not in without})
    with pytest.raises(hg.InputError, match=message):
        hg.load_world(tmp_path / "bad.npz")


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda file: np.save(file, np.eye(2)), "an .npy file, which holds one array"),
        (lambda file: np.savez(file, **DENSE), "end its name in .npz"),
        (lambda file: image.imsave(file, np.eye(2), format="png"), "a binary file"),
        (lambda file: image.imsave(file, np.eye(2), format="jpeg"), "a binary file"),
    ],
)
@pytest.mark.parametrize("name", ["world.npy", "world.txt"])
def test_a_binary_file_is_not_taken_for_a_map(write, message, name, tmp_path):
    with (tmp_path / name).open("wb") as file:
        write(file)
    with pytest.raises(hg.InputError, match=message):
        hg.load_world(tmp_path / name)
