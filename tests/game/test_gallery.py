import json
from pathlib import Path

import numpy as np
import pytest

from hrl_games import InputError
from hrl_games.game.gallery import GALLERY, gallery_game, random_game

REFERENCE = json.loads((Path(__file__).parents[1] / "data" / "small_games.json").read_text())


def test_the_gallery_holds_the_reference_games():
    assert list(GALLERY) == list(REFERENCE)
    for name in GALLERY:
        game, expected = gallery_game(name), REFERENCE[name]["game"]
        world, transitions = game.world, np.zeros((4, 2))
        transitions[world.row, world.next_state] = world.probability
        assert transitions.reshape(2, 2, 2).tolist() == expected["transitions"]
        assert world.expected_reward.tolist() == expected["rewards"]
        assert world.start.tolist() == expected["start"]
        assert game.worker_reward[:, :, 0].tolist() == expected["worker_reward"]
        for setting in ("period", "manager_discount", "worker_discount"):
            assert getattr(game, setting) == expected[setting]


def test_a_random_game_follows_its_seed_and_settings():
    game = random_game(50, 4, 3, seed=1, period=5, branching=4, termination=0.25, levels=3)
    assert game.shape("worker") == (50, 4, 5, 3)
    assert game.world.n_outcomes == 50 * 3 * 4
    assert game.world.terminated.mean() == pytest.approx(0.25, abs=0.06)
    assert set(game.pay.ravel()) == set(game.world.reward) == {0, 0.5, 1}
    assert np.array_equal(random_game(seed=1).pay, random_game(seed=1).pay)
    assert not np.array_equal(random_game(seed=1).pay, random_game(seed=2).pay)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gallery_game("chess"), "two_equilibria.*'chess'"),
        (lambda: random_game(0), "n_states"),
        (lambda: random_game(termination=1.5), "termination must be at most 1, got 1.5"),
        (lambda: random_game(levels=1), "levels"),
        (lambda: random_game(10**12), "GB"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
