"""The best and the worst equilibrium found, against all that there are."""

import numpy as np
import pytest

import hrl_games as hg


def test_both_equilibria_of_a_gallery_game_are_found():
    game = hg.gallery_game("two_equilibria")
    values = sorted(hg.check(game, pair).value.manager for pair in hg.pure_equilibria(game))
    found = hg.compare_designs({"two": game})["two"]
    assert [found.worst.value, found.best.value] == pytest.approx(values)
    assert found.hierarchy_cost == pytest.approx(hg.flat_optimum(game.world, 0.9) - values[1])


def test_ties_alone_part_the_equilibria_of_a_worker_that_looks_no_further():
    # Actions 0 and 1 pay the manager 1 and 3, and action 2 pays it 9 but costs the worker.
    world = hg.World.from_arrays(np.ones((1, 3, 1)), [[1, 3, 9]], [1])
    game = hg.FeudalGame(world, [[[0, 0, -1]]], manager_discount=0.5, worker_horizon="epoch")
    found = hg.compare_designs({"tied": game})["tied"]
    assert (found.worst.value, found.best.value, found.flat_optimum) == pytest.approx((2, 6, 18))
    assert hg.check(game, found.worst.pair).holds("nash.everywhere")


def test_a_world_gets_each_design_that_it_admits():
    assert list(hg.compare_designs(hg.World.from_map("S.G"))) == ["paper", "options", "relative"]
    assert list(hg.compare_designs(hg.random_game().world)) == ["paper", "options"]
    with pytest.raises(hg.InputError, match="a World, or a dict of games"):
        hg.compare_designs(hg.random_game())
