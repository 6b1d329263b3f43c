import numpy as np
import pytest

import hrl_games as hg
from hrl_games.storage.arrays import game_arrays
from tests.games import noisy_game

GAMES = {
    "by clock": noisy_game,
    "by outcome": lambda: noisy_game(by_outcome=True),
    "by state": hg.random_game,
    "with a map": lambda: hg.four_rooms(rule="distance", world_weight=0.1),
}


@pytest.mark.parametrize("make", GAMES.values(), ids=GAMES)
def test_a_game_comes_back_to_the_bit(tmp_path, make):
    hg.save_game(game := make(), tmp_path / "game.npz")
    back = hg.load_game(tmp_path / "game.npz")
    for name in ("row", "probability", "next_state", "reward", "terminated", "start"):
        assert getattr(back.world, name).tobytes() == getattr(game.world, name).tobytes()
    assert (back.pay.shape, back.pay.tobytes()) == (game.pay.shape, game.pay.tobytes())
    assert (repr(back), back.describe_goal(1)) == (repr(game), game.describe_goal(1))


def test_a_pair_comes_back_to_the_bit(tmp_path):
    rng = np.random.default_rng(0)
    pair = hg.Pair(manager_policy=rng.dirichlet(np.ones(7), 50), worker_q=rng.random((5, 7, 2, 3)))
    hg.save_pair(pair, tmp_path / "pair.npz")
    np.testing.assert_equal(hg.load_pair(tmp_path / "pair.npz").arrays(), pair.arrays())


def foreign(**changes):
    """As MATLAB would give it: every number a float, and a scalar a 1 x 1 matrix."""
    arrays = {
        "transitions": np.full((2, 2, 2), 0.5),
        "rewards": np.eye(2),
        "start": [1.0, 0.0],
        "worker_reward": np.arange(12.0).reshape(2, 3, 2),
        "period": [[4.0]],
        "manager_discount": 0.9,
        "worker_discount": 0.5,
    }
    return {name: value for name, value in (arrays | changes).items() if value is not None}


def test_another_programs_game(tmp_path):
    np.savez(tmp_path / "game.npz", **foreign())
    game = hg.load_game(tmp_path / "game.npz")
    assert game.shape("worker") == (2, 3, 4, 2)
    assert game.worker_reward[1, 2, 3, 0] == 10


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"worker_discount": None}, "a game needs worker_discount"),
        ({"period": 2.5}, "period must be a whole number"),
        ({"period": [1, 2]}, "period must be one number"),
        ({"worker_reward": np.zeros((3, 2, 2))}, "worker_reward has shape"),
        ({"goals": np.eye(2)}, "not both"),
        ({"rewards": np.array([None])}, "Python objects"),
    ],
)
def test_a_faulty_game_is_refused(tmp_path, changes, message):
    np.savez(tmp_path / "game.npz", **foreign(**changes))
    with pytest.raises(hg.InputError, match=f"game.npz.*{message}"):
        hg.load_game(tmp_path / "game.npz")


def test_rewards_by_outcome_are_never_matched_to_other_outcomes(tmp_path):
    arrays = game_arrays(noisy_game(by_outcome=True))
    np.savez(tmp_path / "game.npz", **arrays | {"action": 1 - arrays["action"]})
    with pytest.raises(hg.InputError, match="sorted by state and action"):
        hg.load_game(tmp_path / "game.npz")


def test_a_misspelt_policy_is_not_ignored(tmp_path):
    np.savez(tmp_path / "pair.npz", manager_q=np.eye(2), manager_polcy=np.eye(2))
    with pytest.raises(hg.InputError, match="Did you mean 'manager_policy'"):
        hg.load_pair(tmp_path / "pair.npz")
