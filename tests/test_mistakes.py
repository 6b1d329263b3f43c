"""Slips that are easy to make in Python get an error that names them."""

import numpy as np
import pytest

import hrl_games as hg

GAME = hg.gallery_game("two_equilibria")
ONE_OUTCOME = {"state": [0], "action": [0], "next_state": [0], "terminated": [0], "reward": [0]}


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (lambda: hg.save_game("a.npz", GAME), "game must be a FeudalGame, got str"),
        (lambda: hg.save_pair(GAME, "a.npz"), "pair must be a Pair"),
        (lambda: hg.save_world(GAME, "a.npz"), "world must be a World"),
        (lambda: hg.plot_policy(GAME, np.zeros((2, 2))), "pair must be a Pair"),
        (lambda: hg.plot_learning(GAME), "a run's returns"),
        (lambda: hg.plot_heat_map("runs/sweep-001"), "sweep must be a SavedSweep"),
        (lambda: hg.FeudalGame(GAME.world, hg.OnGoal), "a rule with its goals"),
        (lambda: hg.four_rooms(goals=(8, 8)), "could be a tile or two states"),
        (lambda: hg.four_rooms(first_room="false"), "must be true or false"),
        (lambda: hg.FeudalEnv(GAME).agent_iter(), "call reset"),
        (lambda: hg.FeudalEnv(GAME).last(), "call reset"),
        (lambda: hg.load_world("my_module:Mine-v0"), "load_world imports nothing"),
        (lambda: hg.load_settings({"training.episodes": 3}), "nested tables"),
        (
            lambda: hg.World(**ONE_OUTCOME, probability=[1], start=[1], n_actions=10**9),
            "action 1: the probabilities sum to 0",
        ),
    ],
)
def test_a_slip_is_named(slip, message):
    with pytest.raises(hg.InputError, match=message):
        slip()


def test_settings_take_paths(tmp_path):
    changes = {"world.name": tmp_path / "a:b.txt", "worker.initial_from": tmp_path / "pair.npz"}
    settings = hg.load_settings(None, changes)
    assert (settings.world.name, settings.code()) == (str(tmp_path / "a:b.txt"), [])
