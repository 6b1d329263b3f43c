"""The design "relative", against plain arithmetic on tiles and against the flat optimum."""

import re

import numpy as np
import pytest

import hrl_games as hg
from tests.maps import best_value, maze, without_map

MAP = """
    S.#..
    ..#.L
    .....
    #..#G
"""


def relative(world, **more):
    return hg.default_game(world, design="relative", **more)


def offsets(game):
    return [tuple(map(int, re.findall(r"-?\d+", name))) for name in game.terms.names]


def near(tile, aim, reach):
    return abs(tile[0] - aim[0]) + abs(tile[1] - aim[1]) <= reach


@pytest.mark.parametrize("reach", [1, 2, 3])
@pytest.mark.parametrize("moves", [{}, {"moves": "turning", "slip": 0.2}], ids=str)
def test_a_goal_keeps_its_tile_until_it_is_reached_or_out_of_reach(reach, moves):
    world = hg.World.from_map(MAP, **moves)
    game, tile = relative(world, reach=reach, rule="enter"), world.layout.tile
    listed = offsets(game)
    assert len(set(listed)) == game.n_goals == 2 * reach * (reach + 1)
    for goal, (dx, dy) in enumerate(listed):
        for outcome, state in enumerate(world.row // world.n_actions):
            (x, y), (to_x, to_y) = tile(state), tile(world.next_state[outcome])
            left = (x + dx - to_x, y + dy - to_y)
            onward = listed.index(left) if left in listed else -1
            assert game.onward[goal, outcome] == onward
            assert game.pay[goal, 0, outcome] == (left == (0, 0) and (to_x, to_y) != (4, 1))


@pytest.mark.parametrize("reach", [2, 3])
def test_an_offset_is_allowed_if_a_way_there_stays_within_reach(reach):
    world = hg.World.from_map(MAP)
    game, tile = relative(world, reach=reach), world.layout.tile
    for state in np.flatnonzero(~world.terminated.reshape(-1, 4).all(axis=1)):
        for goal, offset in enumerate(offsets(game)):
            aim, found = tuple(np.add(tile(state), offset)), [state]
            for here in found:
                for to in world.next_state[4 * here : 4 * here + 4]:
                    if to not in found and near(tile(to), aim, reach) and tile(to) != (4, 1):
                        found.append(to)
            there = [each for each in found if tile(each) == aim]
            assert game.allowed[state, goal] == bool(there)
            assert game.goal_states(goal, state).tolist() == there


def test_what_no_offset_can_say_has_its_own_goal():
    names = relative(hg.load_world("Taxi")).terms.names
    assert names[12:] == ("hold the passenger", "reach the target")


@pytest.mark.parametrize(
    ("world", "share"),
    [
        (lambda: hg.World.from_map(MAP, moves="turning"), 1),
        (lambda: hg.World.from_map(MAP, slip=0.1), 0.95),
        (lambda: hg.World.from_map("S\nG"), 1),
        (lambda: maze(9), 1),
        (lambda: hg.four_rooms_world(green=(17, 17)), 1),
        (lambda: hg.load_world("Taxi"), 0.99),
        (lambda: hg.load_world("MiniGrid-KeyCorridorS3R1-v0"), 0.95),
    ],
)
def test_offsets_can_earn_about_the_flat_optimum(world, share):
    game = relative(world())
    flat = hg.flat_optimum(game.world, game.manager_discount)
    assert share * flat - 1e-9 <= best_value(game) <= flat + 1e-9


def test_a_trained_pair_takes_the_shortest_way():
    game = relative(hg.World.from_map(MAP))
    assert hg.check(game, hg.train(game).pair).value.manager == pytest.approx(0.99**6)


def test_offsets_need_a_map_and_must_fit_in_memory():
    with pytest.raises(hg.InputError, match='needs a map.*"options" works without'):
        relative(without_map(maze(2)))
    with pytest.raises(hg.TooLargeError, match="goals"):
        relative(maze(2), reach=10**5)
