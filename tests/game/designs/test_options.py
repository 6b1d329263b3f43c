"""The design "options", against maps worked out by hand and against the flat optimum."""

import numpy as np
import pettingzoo
import pytest

import hrl_games as hg
from tests.maps import best_value, maze, one_way_world, without_map

ROOMS = """
    S..#...
    .......
    ...#...
    #.####.
    ...#...
    .......
    ...#..G
"""


def options(world, **more):
    return hg.default_game(world, design="options", **more)


def offered(game, tile):
    """Each option's name on `tile`, and the tile at which it aims."""
    layout = game.world.layout
    state = layout.states_at(tile)[0]
    goals = np.flatnonzero(game.allowed[state])
    return {game.terms.names[g]: layout.tile(game.goal_states(g, state)[0]) for g in goals}


def test_each_room_offers_its_own_ways_out():
    game = options(hg.World.from_map(ROOMS))
    assert (game.n_goals, game.worker_horizon) == (5, "epoch")
    # A doorway belongs to the room to its west or north.
    assert offered(game, (0, 0)) == {"leave to the east": (4, 1), "leave to the south": (1, 4)}
    assert offered(game, (5, 0)) == {"leave to the west": (3, 1), "leave to the south": (6, 4)}
    assert offered(game, (4, 6)) == {
        "reach the target": (6, 6),
        "leave to the west": (3, 5),
        "leave to the north": (6, 3),
    }


def test_an_option_pays_for_its_own_way_out_and_ends_at_any():
    game = options(hg.World.from_map(ROOMS), rule="enter")
    world, east = game.world, game.terms.names.index("leave to the east")
    steps = [
        (world.layout.tile(row // 4), world.layout.tile(to))
        for row, to in enumerate(world.next_state)
    ]
    eastward = {((3, 1), (4, 1)), ((3, 5), (4, 5))}
    crossings = eastward | {((1, 3), (1, 4)), ((6, 3), (6, 4))}
    crossings |= {(to, start) for start, to in crossings}
    assert {steps[n] for n in np.flatnonzero(game.pay[east, 0])} == eastward
    assert {steps[n] for n in np.flatnonzero(game.terms.ends[east])} == crossings


def test_a_lone_room_is_cut_in_four_and_a_wide_one_into_blocks():
    small = options(hg.World.from_map("S...\n....\n....\n...G"))
    assert offered(small, (0, 0)) == {"leave to the east": (2, 0), "leave to the south": (0, 2)}
    wide = options(hg.World.from_map("S" + "." * 28 + "G"))
    assert offered(wide, (14, 0)) == {"leave to the east": (20, 0), "leave to the west": (9, 0)}


def test_a_key_is_an_option_where_it_lies():
    game = options(hg.load_world("MiniGrid-DoorKey-5x5-v0"))
    key = game.terms.names.index("hold the yellow key")
    assert game.allowed[0, key]
    held = ["carrying" in game.world.describe(state) for state in game.goals[key]]
    assert held == [True] * len(held) != []


def test_a_large_maze_has_few_goals():
    assert options(maze(60)).n_goals <= 10  # one for each doorway would be hundreds


@pytest.mark.parametrize(
    ("world", "share"),
    [
        (lambda: hg.World.from_map(ROOMS, moves="turning"), 1),
        (lambda: hg.World.from_map(ROOMS.replace("S..#...", "S..#.LG"), slip=0.1), 0.98),
        (lambda: hg.World.from_map("SG"), 1),
        (lambda: maze(9), 1),
        (lambda: hg.four_rooms_world(green=(17, 17)), 1),
        (lambda: hg.load_world("Taxi"), 0.99),
        (lambda: hg.load_world("MiniGrid-KeyCorridorS3R1-v0"), 0.98),
        (lambda: hg.load_world("MiniGrid-LavaCrossingS9N2-v0"), 0.98),
        (lambda: without_map(hg.load_world("Taxi")), 0.9),
        (lambda: without_map(maze(9)), 1),
        (lambda: hg.random_game(30).world, 0.8),
    ],
)
def test_options_can_earn_about_the_flat_optimum(world, share):
    game = options(world())
    flat = hg.flat_optimum(game.world, game.manager_discount)
    assert share * flat - 1e-9 <= best_value(game) <= flat + 1e-9


def test_one_way_moves_never_strand_the_start():
    assert min(best_value(options(one_way_world(100, seed))) for seed in range(25)) > 0


@pytest.mark.parametrize("rule", ["toward", "enter"])
def test_a_trained_pair_takes_the_shortest_way(rule):
    game = options(hg.World.from_map(ROOMS), rule=rule)
    assert hg.check(game, hg.train(game).pair).value.manager == pytest.approx(0.99**11)


def test_the_registered_environment_takes_a_design():
    env = pettingzoo.make("aec", "hrl_games/four_rooms-v0", design="options")
    env.reset(seed=0)
    assert env.last()[4]["action_mask"].tolist() == [1, 1, 1, 0, 0]  # target, east and south


@pytest.mark.parametrize("design", ["options", "relative"])
@pytest.mark.parametrize("name", ["CliffWalking", "MiniGrid-LavaGapS5-v0", "MiniGrid-FourRooms-v0"])
def test_a_worker_paid_by_distance_gains_nothing_by_a_wrong_door(name, design):
    game = hg.default_game(hg.load_world(name), design=design, rule="distance")
    flat = hg.flat_optimum(game.world, game.manager_discount)
    assert hg.best_commitment(game).adverse_value == pytest.approx(flat, rel=0.05)
