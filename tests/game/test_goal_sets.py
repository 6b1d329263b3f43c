import numpy as np
import pytest

import hrl_games as hg
from hrl_games.game.goal_sets import goals_in_words
from tests.games import ring

CLASSIC = hg.load_world("classic-four-rooms")


def tiles(world, words):
    return [world.layout.tiles_of(goal) for goal in goals_in_words(world, words)]


def test_doorways():
    assert tiles(CLASSIC, "doorways") == [[(6, 3)], [(2, 6)], [(9, 7)], [(6, 10)]]
    assert tiles(hg.four_rooms_world(), "doorways") == [[(9, 4)], [(5, 9)], [(16, 9)], [(9, 17)]]
    corridor = hg.World.from_map("S.###..\n.......\n..###.G")
    assert tiles(corridor, "doorways") == [[(2, 1)], [(4, 1)]]


def test_regions_are_rooms():
    assert [len(goal) for goal in goals_in_words(CLASSIC, "regions")] == [25, 30, 25, 20]


def test_regions_without_a_map_split_the_states():
    regions = goals_in_words(ring(range(16)).world, "regions")
    assert sorted(np.concatenate(regions)) == list(range(16))
    assert [seed in region for seed, region in zip((0, 8, 4, 12), regions, strict=True)] == [1] * 4
    assert len(goals_in_words(ring([1, 2]).world, "regions")) == 2


def test_words_combine_and_leave_out_what_play_cannot_reach():
    world = hg.World.from_map("S*G#.", moves="turning")
    assert tiles(world, "target + marked+start") == [[(2, 0)], [(1, 0)], [(0, 0)]]
    assert tiles(world, "all") == tiles(world, "tiles+marked") == [[(0, 0)], [(1, 0)], [(2, 0)]]
    assert len(goals_in_words(world, "states")) == 4 + 4 + 1


def test_the_target_is_where_the_best_outcome_leads():
    assert tiles(hg.load_world("CliffWalking-v1"), "target") == [[(11, 3)]]
    taxi = hg.load_world("Taxi")
    assert [taxi.describe(state) for state in goals_in_words(taxi, "target")[0][::3]] == [
        "tile (0, 0), passenger at red, bound for red",
        "tile (3, 4), passenger at blue, bound for blue",
    ]


@pytest.mark.parametrize(
    ("world", "words", "message"),
    [
        (CLASSIC, "marked", "'marked' gives no goal"),
        (CLASSIC, "target+doors", "doorways.*got 'doors'"),
        (ring([1, 2]).world, "tiles", "needs a map"),
    ],
)
def test_words_that_do_not_fit_are_named(world, words, message):
    with pytest.raises(ValueError, match=message):
        goals_in_words(world, words)


def test_a_target_that_is_walked_onto_has_every_heading():
    """With only the headings of arrival, the worker was paid for spinning on the tile."""
    game = hg.four_rooms(green=(17, 17), goals="target")
    assert game.goals[0].tolist() == game.world.layout.states_at((17, 17)).tolist()
    assert hg.best_commitment(game).adverse_value == pytest.approx(hg.flat_optimum(game.world))
