import numpy as np
import pytest

import hrl_games as hg
from hrl_games.game import goals as goal_rules
from hrl_games.game.defaults import default_goals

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
    assert default_goals(hg.World.from_map(text)) == goals


def led(game):
    """The manager's value when the worker does its best for each epoch, and the manager replies."""
    uniform = hg.Pair(manager_policy=game.allowed / game.allowed.sum(axis=1, keepdims=True))
    worker = hg.best_response(game, uniform, "worker")
    manager = hg.best_response(game, hg.Pair(worker_q=worker), "manager")
    return hg.Checker(game).examine(hg.Pair(manager_q=manager, worker_q=worker)).value.manager


@pytest.mark.parametrize(
    "name",
    ["Taxi", "classic-four-rooms"]
    + [
        f"MiniGrid-{name}-v0" for name in ("DoorKey-5x5", "FourRooms", "RedBlueDoors-6x6", "Unlock")
    ],
)
def test_with_rooms_or_stages_a_random_or_a_constant_manager_loses_half(name):
    game = hg.default_game(hg.load_world(name))
    best = hg.flat_optimum(game.world, game.manager_discount)
    assert led(game) > 0.99 * best
    for manager in (1 / game.n_goals, *np.eye(game.n_goals)):
        assert held(game, manager) < best / 2


def test_where_a_slip_is_costly_the_pair_can_take_the_safe_way():
    game = hg.default_game(hg.load_world("CliffWalkingSlippery-v1"))
    assert led(game) == pytest.approx(hg.flat_optimum(game.world, 0.99), rel=0.1)


@pytest.mark.parametrize(
    "options",
    [{}, {"map_name": "8x8"}, {"success_rate": 0.8, "reward_schedule": (50, -10, -0.5)}],
    ids=str,
)
def test_on_a_lake_the_manager_chooses_the_ending(options):
    game = hg.default_game(hg.load_world("FrozenLake-v1", **options))
    best = hg.flat_optimum(game.world, 0.99)
    # Under the first goal the worker's reward is the world's, divided by the prize.
    assert held(game, np.array([1.0, 0.0])) == pytest.approx(best)
    assert held(game, np.array([0.0, 1.0])) <= 0
    assert held(game, 0.5) < best / 2


def test_default_learners_cross_a_lake():
    game = hg.default_game(hg.load_world("FrozenLake-v1"))
    values = [hg.check(game, hg.train(game, seed=seed).pair).value.manager for seed in range(3)]
    assert np.median(values) > 0.95 * hg.flat_optimum(game.world, 0.99)


@pytest.mark.parametrize(
    ("text", "slip", "by_region"),
    [("S.L\n...\n..G", 0.2, False), ("S.L\n...\n..G", 0, True), (ROOMS[:-2] + "LG", 0.2, True)],
)
def test_only_a_single_room_with_fatal_slips_gets_its_endings_as_goals(text, slip, by_region):
    game = hg.default_game(hg.World.from_map(text, slip=slip))
    assert (game.terms.aims is not None) == by_region


@pytest.mark.parametrize(
    "options",
    [{}, {"goals": "target+doorways"}, {"period": 3}]
    + [{"design": design} for design in ("paper", "options", "relative")],
    ids=str,
)
def test_by_default_the_worker_is_paid_for_arriving_and_for_nothing_else(options, monkeypatch):
    for planner in ("steps_lost", "steps_to"):
        monkeypatch.setattr(goal_rules, planner, None)
    game = hg.default_game(hg.World.from_map(ROOMS, step_reward=-0.5), **options)
    assert set(game.pay.ravel()) == {0, 1}
    assert not game.pay[1:, 0, game.world.terminated].all()  # the target pays under its own goal


@pytest.mark.parametrize(
    ("text", "options", "by_region", "on_arrival"),
    [
        (ROOMS, {}, True, True),
        (ROOMS, {"rule": "toward"}, False, False),
        (ROOMS, {"goals": "target+doorways"}, False, True),
        ("S*#.\n....\n..#G", {}, False, True),
        (ROOMS, {"period": 3}, True, True),
        (ROOMS, {"period": 3, "goals": "target+regions"}, False, False),
        (ROOMS, {"ends_on_arrival": False}, False, False),
    ],
)
def test_with_no_design_named_no_player_needs_a_mask(text, options, by_region, on_arrival):
    game = hg.default_game(hg.World.from_map(text), **options)
    assert game.allowed.all()
    assert (game.terms.aims is not None) == by_region
    assert (game.terms.ends is not None) == on_arrival == (game.worker_horizon == "epoch")


@pytest.mark.parametrize("options", [{"design": "options"}, {"ends_on_arrival": True}], ids=str)
def test_all_allowed_lifts_the_bans_and_changes_nothing_else(options):
    world = hg.World.from_map(ROOMS)
    masked = hg.default_game(world, period=9, **options)
    lifted = hg.default_game(world, period=9, all_allowed=True, **options)
    assert lifted.allowed.all()
    assert not masked.allowed.all()
    np.testing.assert_array_equal(lifted.pay, masked.pay)
    np.testing.assert_array_equal(lifted.terms.ends, masked.terms.ends)


def test_toward_gives_the_game_of_the_first_release():
    world = hg.World.from_map(ROOMS)
    game = hg.default_game(world, rule="toward")
    expected = hg.FeudalGame(world, hg.TowardGoal([(6, 2), (3, 1)]))
    np.testing.assert_array_equal(game.pay, expected.pay)
    assert (game.period, game.worker_discount, game.options_used()) == (10, 0.8, [])


def test_with_no_goal_for_the_target_the_world_is_worth_one_goal():
    world = hg.World.from_map(ROOMS)
    game = hg.default_game(world, goals=[(5, 2), (0, 0)])
    expected = hg.FeudalGame(world, hg.EnterGoal([(5, 2), (0, 0)], world_weight=1))
    np.testing.assert_array_equal(game.pay, expected.pay)
    assert led(game) == pytest.approx(0.99**7)


def test_a_worker_paid_only_for_entering_a_doorway_never_finishes():
    game = hg.default_game(hg.World.from_map(ROOMS), goals="doorways", world_weight=0, period=2)
    assert held(game, 1.0) == 0


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_a_world_without_a_target_is_played_well_at_any_scale(scale):
    rng = np.random.default_rng(1)
    moves, rewards = rng.dirichlet(np.ones(6) / 4, (6, 3)), scale * rng.normal(size=(6, 3))
    game = hg.default_game(hg.World.from_arrays(moves, rewards, np.eye(6)[0]))
    assert game.manager_discount == 0.95
    assert led(game) == pytest.approx(hg.flat_optimum(game.world), rel=0.1)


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
        ({"all_allowed": "no"}, "all_allowed .* true or false"),
        ({"period": 0}, "period .* got 0"),
        ({"worker_discount": 1}, "worker_discount .* got 1"),
        ({"world_weight": "high"}, "world_weight .* got 'high'"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        hg.default_game(**{"world": hg.World.from_map("SG"), **options})
