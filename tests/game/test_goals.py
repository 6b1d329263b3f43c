import numpy as np
import pytest

import hrl_games as hg
from tests.games import ring

RING = ring([1, 2, 3, 4]).world
ROOMS = hg.four_rooms_world()


def pay(rule, world=RING):
    """The worker's reward in each state, for the first goal and action."""
    return hg.FeudalGame(world, rule).worker_reward[:, 0, 0, 0].tolist()


def test_rules_on_a_ring():
    assert pay(hg.OnGoal([{1, 2}])) == [1, 1, 0, 0]
    assert pay(hg.EnterGoal([{1, 2}])) == [1, 0, 0, 0]
    assert pay(hg.DistanceToGoal([{1, 2}])) == [0, 0, -2, -1]
    assert pay(hg.EnterGoal([{1, 2}], world_weight=0.5)) == [1.5, 1, 1.5, 2]


def test_no_path_leads_through_an_ending():
    # State 3 ends the episode on its way to 0, so only 0 and 1 lead to 1: the rest count as 2 away.
    assert pay(hg.DistanceToGoal([1]), ring([0] * 4, terminates=True).world) == [0, -2, -2, -1]


@pytest.mark.parametrize(
    "goal", [{1, 2}, [2, 1], range(1, 3), np.array([1, 2]), np.array([False, True, True, False])]
)
def test_ways_to_write_a_set_of_states(goal):
    assert pay(hg.OnGoal([goal])) == [1, 1, 0, 0]


def test_a_tile_holds_its_four_headings():
    game = hg.FeudalGame(ROOMS, hg.OnGoal([(2, 1), [(1, 1), (3, 1)]]))
    assert [goal.tolist() for goal in game.goals] == [[4, 5, 6, 7], [0, 1, 2, 3, 8, 9, 10, 11]]
    assert game.describe_goal(0) == "goal 0 at tile (2, 1)"


@pytest.mark.parametrize(
    ("world", "goals", "message"),
    [
        (ROOMS, [(9, 1)], r"goal \(9, 1\) is on a wall"),
        (ROOMS, [(-1, 1)], r"goal \(-1, 1\) is outside"),
        (ROOMS, [(1.5, 1)], r"got \(1.5, 1\)"),
        (ROOMS, [[1, 1]], "could be a tile or two states"),
        (RING, [(1, 1)], "has no map"),
        (RING, [4], "goal state 4 is not from 0 to 3"),
        (RING, [set()], "holds no state"),
        (RING, [0.5], "goal 0.5 is not"),
        (RING, [], "at least one goal"),
    ],
)
def test_bad_goals_are_named(world, goals, message):
    with pytest.raises(ValueError, match=message):
        hg.FeudalGame(world, hg.OnGoal(goals))


def toward(text, tile, **options):
    """[S, A] What `TowardGoal` pays on a map whose actions are east, south, west and north."""
    world = hg.World.from_map(text, **options)
    return hg.FeudalGame(world, hg.TowardGoal([tile])).worker_reward[:, 0, 0].tolist()


def test_toward_pays_for_any_shortest_way():
    pay = toward("S.L\n..G", (2, 1))
    assert pay[:2] == [[0, 0, -1, -1], [-1, 0, -1, -1]]
    assert pay[2] == [0, 0, 0, 0]  # nothing leads on from lava
    assert toward("S.G", (0, 0))[0] == [-1, 0, 0, 0]  # in the goal, staying is best


def test_toward_weighs_risk_against_delay():
    # From 0, action 0 arrives by way of 1, and action 1 at once or, 1 time in 5, never.
    moves = np.eye(4)[[[1, 2], [2, 2], [2, 2], [3, 3]]]
    moves[0, 1] = [0, 0, 0.8, 0.2]
    world = hg.World.from_arrays(moves, [[0]], [1, 0, 0, 0], terminated=[0, 0, 1, 1])

    def pay(discount):
        return hg.FeudalGame(world, hg.TowardGoal([2], discount=discount)).worker_reward[0, 0, 0]

    assert pay(0.99).tolist() == [0, -1]
    assert pay(0.5) == pytest.approx([-np.log2(0.8 / 0.5), 0], abs=1e-5)


def test_toward_reaches_far_beyond_the_discounts_horizon():
    world = hg.World.from_map("S" + "." * 2000 + "G")
    game = hg.FeudalGame(world, hg.TowardGoal([(2001, 0)], discount=0.5))
    assert game.worker_reward[0, 0, 0].tolist() == [0, -1, -1, -1]
