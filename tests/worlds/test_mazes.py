import numpy as np
import pytest

import hrl_games as hg
from hrl_games.experiments.games import resolve_game
from hrl_games.game.designs.regions import regions_of


@pytest.mark.parametrize(("rooms", "size"), [(2, 2), (3, 8), (5, 4)])
def test_each_wall_between_two_rooms_has_one_door(rooms, size):
    world = hg.rooms_world(rooms, size=size, seed=rooms)
    assert world.n_states == (rooms * size) ** 2 + 2 * rooms * (rooms - 1)
    floor = np.array([[cell != "#" for cell in row] for row in world.layout.rows])
    for grid in (floor, floor.T):
        doors = grid[:: size + 1, 1:].reshape(rooms + 1, rooms, size + 1).sum(axis=2)
        assert (doors[1:-1] == 1).all()
        assert not doors[[0, -1]].any()


@pytest.mark.parametrize("seed", range(5))
def test_the_regions_are_the_rooms(seed):
    assert len(np.unique(regions_of(hg.rooms_world(4, seed=seed)).of)) == 16


def test_a_task_moves_only_the_target():
    worlds = [hg.rooms_world(3, seed=1, task=task) for task in range(6)]
    assert len({world.layout.rows for world in worlds}) == 6
    for world in worlds:
        assert np.array_equal(world.layout.tiles, worlds[0].layout.tiles)
        assert np.array_equal(world.start, worlds[0].start)
    assert hg.rooms_world(3, seed=1, target=(2, 12)).layout.rows[12][2] == "G"
    assert not np.array_equal(hg.rooms_world(3, seed=2).layout.tiles, worlds[0].layout.tiles)


def test_by_name_and_in_settings():
    rows = hg.rooms_world(2, seed=3, task=1).layout.rows
    assert hg.load_world("rooms", seed=3, rooms=2, task=1).layout.rows == rows
    world = {"name": "rooms", "rooms": 2, "seed": 3, "task": 1, "slip": 0.1}
    settings, game = resolve_game(hg.Settings.from_dict({"world": world}))
    assert (game.world.layout.rows, game.world.deterministic) == (rows, False)
    assert settings.world.size == 8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rooms": 1}, "rooms"),
        ({"task": 1, "target": (1, 1)}, "not both"),
        ({"target": (0, 0)}, "wall"),
        ({"rooms": 10**6}, "fewer rooms"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(hg.InputError, match=message):
        hg.rooms_world(**options)
