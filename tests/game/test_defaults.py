import numpy as np
import pytest

import hrl_games as hg
from hrl_games.game.defaults import default_goals, heading_there_is_best

ROOMS = "S..#...\n.......\n...#..G"


def held(game, manager):
    """The manager's value when its policy is `manager` and the worker best responds."""
    manager = np.broadcast_to(manager, game.shape("manager"))
    worker = hg.best_response(game, hg.Pair(manager_policy=manager), "worker")
    return hg.Checker(game).examine(hg.Pair(manager_policy=manager, worker_q=worker)).value.manager


@pytest.mark.parametrize(
    ("text", "goals"),
    [(ROOMS, "target+doorways"), ("S*#.\n....\n..#G", "target+marked"), ("S.G", "target+start")],
)
def test_goals_follow_the_map(text, goals):
    assert default_goals(hg.World.from_map(text), direct=True) == goals


@pytest.mark.parametrize(
    "name",
    [
        "FrozenLake-v1",
        "CliffWalking-v1",
        "Taxi",
        "MiniGrid-DoorKey-5x5-v0",
        "classic-four-rooms",
    ],
)
def test_the_target_is_optimal_and_the_goals_matter(name):
    game = hg.default_game(hg.load_world(name))
    best = hg.flat_optimum(game.world, game.manager_discount)
    assert held(game, np.eye(game.n_goals)[0]) == pytest.approx(best)
    assert held(game, 1 / game.n_goals) < best - 0.05 * abs(best)


def test_heading_for_the_target_is_near_optimal_wherever_it_is_judged_so():
    rng, judged = np.random.default_rng(0), 0
    for _ in range(150):
        moves = (
            rng.dirichlet([1, 1], (5, 2))[..., None] * np.eye(5)[rng.integers(5, size=(5, 2, 2))]
        )
        rewards = np.full((5, 2, 5), rng.choice([0, 0, -1, -1, 0.1]))
        rewards[tuple(rng.integers([5, 2, 5], size=(4, 3)).T)] = rng.choice([-9, 0.5])
        rewards[..., 4] = rng.choice([-1, 0, 1, 1])
        ends = [0, 0, 0, rng.integers(2), 1]
        world = hg.World.from_arrays(moves.sum(axis=2), rewards, np.eye(5)[0], ends)
        if heading_there_is_best(world, 0.9):
            judged += 1
            game = hg.default_game(world, goals="target", manager_discount=0.9)
            assert held(game, 1.0) == pytest.approx(hg.flat_optimum(world, 0.9), rel=0.021)
    assert 20 < judged < 130


@pytest.mark.parametrize(
    "options",
    [{"goals": "doorways"}, {"rule": "enter"}, {"rule": "on"}, {"rule": "distance"}],
    ids=str,
)
@pytest.mark.parametrize("text", [ROOMS, ROOMS.replace("...#..G", "L..#..G")])
def test_a_worker_that_shares_the_reward_finishes(text, options):
    game = hg.default_game(hg.World.from_map(text), **options)
    assert held(game, 1 / game.n_goals) > 0.95 * 0.99**7


def test_a_worker_paid_only_for_entering_a_doorway_never_finishes():
    game = hg.default_game(hg.World.from_map(ROOMS), goals="doorways", world_weight=0)
    assert held(game, 1.0) == 0


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_a_world_without_a_target_is_played_well_at_any_scale(scale):
    rng = np.random.default_rng(1)
    moves, rewards = rng.dirichlet(np.ones(6) / 4, (6, 3)), scale * rng.normal(size=(6, 3))
    game = hg.default_game(hg.World.from_arrays(moves, rewards, np.eye(6)[0]))
    assert game.manager_discount == 0.95
    assert held(game, 1 / game.n_goals) == pytest.approx(hg.flat_optimum(game.world), rel=0.01)


def test_training_with_all_defaults_takes_a_shortest_way():
    game = hg.default_game(hg.World.from_map(ROOMS, moves="turning"))
    value = hg.check(game, hg.train(game).pair).value.manager
    assert value >= 0.95 * 0.99**10  # eight steps forward and three turns


def test_what_is_given_is_kept():
    world = hg.World.from_map(ROOMS)
    numbers = {"period": 2, "manager_discount": 0.7, "worker_discount": 0.6}
    game = hg.default_game(world, goals=iter([(1, 1)]), rule="on", world_weight=3, **numbers)
    assert {name: getattr(game, name) for name in numbers} == numbers
    expected = hg.FeudalGame(world, hg.OnGoal([(1, 1)], world_weight=3))
    np.testing.assert_array_equal(game.pay, expected.pay)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"world": "Taxi"}, "must be a World"),
        ({"rule": ""}, "got ''"),
        ({"goals": []}, "at least one goal"),
        ({"period": 0}, "period .* got 0"),
        ({"worker_discount": 1}, "worker_discount .* got 1"),
        ({"world_weight": "high"}, "world_weight .* got 'high'"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        hg.default_game(**{"world": hg.World.from_map("SG"), **options})
