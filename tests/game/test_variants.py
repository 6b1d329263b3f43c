"""Goals that end on arrival, and what goals cost the manager."""

import numpy as np
import pytest

import hrl_games as hg
from hrl_games.game.goals import RULES
from hrl_games.game.variants import variant
from tests.designs import designed
from tests.maps import best_value

LINE = hg.World.from_map("S...G")


@pytest.mark.parametrize("rule", RULES.values())
def test_arrival_ends_an_epoch_and_a_goal_that_holds_is_not_allowed(rule):
    goals = [{0, 1}, {1, 2}]
    game = hg.FeudalGame(LINE, rule(goals, ends_on_arrival=True))
    assert game.terms.ends.tolist() == [[to in goal for to in LINE.next_state] for goal in goals]
    assert game.allowed.tolist() == [[0, 1], [1, 1], [1, 0], [1, 1], [1, 1]]  # both hold in 1
    np.testing.assert_array_equal(game.pay, hg.FeudalGame(LINE, rule(goals)).pay)


def test_a_users_subclass_gets_the_option():
    class Twice(hg.OnGoal):
        def __init__(self, goals, **options):
            super().__init__(goals, **options)

        def pay(self, world, goal):
            return 2 * super().pay(world, goal)

    assert hg.FeudalGame(LINE, Twice([1, 3])).options_used() == []
    game = hg.FeudalGame(LINE, Twice([1, 3], ends_on_arrival=True))
    assert (game.options_used(), game.pay.max()) == (["allowed", "ends"], 2)


def test_the_manager_pays_by_the_step_and_for_each_early_end():
    costs = {"goal_cost": [0.1, 0.2], "switch_cost": 0.5}
    game = hg.default_game(LINE, goals=[2, 4], ends_on_arrival=True, manager_discount=0.9, **costs)
    manager, east = np.eye(2)[[0, 0, 1, 1, 0]], np.broadcast_to(np.eye(4)[0], game.shape("worker"))
    value = hg.check(game, hg.Pair(manager_policy=manager, worker_policy=east)).value.manager
    assert value == pytest.approx(-0.1 - 0.9 * 0.6 - 0.9**2 * 0.2 + 0.9**3 * 0.8)


def test_a_variant_keeps_the_terms_that_a_game_has():
    game = designed(hg.random_game())
    other = variant(game, period=3, goal_cost=1)
    assert (other.period, other.options_used()) == (3, game.options_used())
    np.testing.assert_array_equal(other.onward, game.onward)
    np.testing.assert_array_equal(other.allowed, game.allowed)
    np.testing.assert_allclose(other.manager_pay, game.manager_pay - 1)


@pytest.mark.parametrize("rule", [None, "toward"])
def test_key_door_and_target_lead_a_trained_pair_through_door_key(rule):
    world = hg.load_world("MiniGrid-DoorKey-8x8-v0")
    options = {"goals": "key+door+target", "ends_on_arrival": True, "rule": rule}
    game = hg.default_game(world, **options)
    assert np.array_equal(game.pay, hg.default_game(world, world_weight=0, **options).pay)
    for seed in range(3):
        pair = hg.train(game, seed=seed).pair
        assert hg.greedy_return(game, pair, 40) == pytest.approx(1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"design": "option"}, "design must be one of paper, options, relative"),
        ({"design": "options", "goals": "target"}, "makes its own goals"),
        ({"design": "relative", "ends_on_arrival": False}, "always end on arrival"),
        ({"design": "options", "reach": 2}, "reach belongs to the design 'relative'"),
        ({"design": "relative", "reach": 0}, "reach must be a whole number"),
        ({"design": "options", "rule": "x"}, "goal rule must be one of"),
        ({"design": "options", "period": 0}, "period must be"),
        ({"ends_on_arrival": "no"}, "true or false"),
        ({"worker_horizon": ""}, "one of game, epoch"),
        ({"design": "paper", "switch_cost": 1}, "in this game none does"),
        ({"design": "paper", "goal_cost": [1, 2, 3]}, "one for each of the 2 goals"),
    ],
    ids=str,
)
def test_what_does_not_fit_a_design_is_named(options, message):
    with pytest.raises(hg.InputError, match=message):
        hg.default_game(LINE, **options)


@pytest.mark.parametrize("design", ["options", "relative"])
def test_a_worker_heeds_a_cliff_that_it_may_slip_over(design):
    game = hg.default_game(hg.load_world("CliffWalkingSlippery-v1"), design=design)
    # Never to arrive and never to fall is worth -100, and each fall costs as much again.
    assert best_value(game) > -100


@pytest.mark.parametrize("design", ["options", "relative"])
def test_a_design_keeps_what_it_is_given(design):
    given = {"period": 7, "manager_discount": 0.7, "worker_discount": 0.6, "worker_horizon": "game"}
    plain = hg.four_rooms(design=design, rule="on", **given)
    assert {name: getattr(plain, name) for name in given} == given
    shared = hg.four_rooms(design=design, rule="on", world_weight=3, **given)
    np.testing.assert_array_equal(shared.pay, plain.pay + 3 * plain.world.reward)
