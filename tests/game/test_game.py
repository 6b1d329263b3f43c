import numpy as np
import pytest

import hrl_games as hg
from tests.games import ring

WORLD = ring([1, 2, 3]).world
PAY = np.zeros((3, 4, 2))


@pytest.mark.parametrize("shape", [(3, 4, 2), (3, 4, 5, 2)])
def test_reward_arrays_keep_their_meaning(shape):
    pay = np.arange(np.prod(shape)).reshape(shape)
    expected = np.broadcast_to(pay.reshape(3, 4, -1, 2), (3, 4, 5, 2))
    game = hg.FeudalGame(WORLD, pay, period=5)
    np.testing.assert_array_equal(game.worker_reward, expected)
    env = hg.FeudalEnv(game)
    env.reset()
    env.step(2)
    for clock in range(5):
        env.step(1)
        assert env.rewards["worker_0"] == expected[clock % 3, 2, clock, 1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"period": 0}, "period .* got 0"),
        ({"period": 2.5}, "period .* got 2.5"),
        ({"manager_discount": 1}, "manager_discount .* got 1"),
        ({"worker_discount": 0.0}, "worker_discount .* got 0.0"),
        ({"worker_discount": float("nan")}, "worker_discount .* got nan"),
        ({"worker_reward": np.zeros((2, 4, 3))}, r"shape \(2, 4, 3\).*\(3, 4, 2\)"),
        ({"worker_reward": np.zeros((3, 4, 4, 2))}, r"shape \(3, 4, 4, 2\).*\(3, 4, 5, 2\)"),
        ({"worker_reward": PAY + np.nan}, r"worker_reward\[0, 0, 0\] is nan"),
        ({"worker_reward": "enter"}, "an array, or a rule with its goals"),
        ({"worker_reward": [["enter"]]}, "worker_reward must be a rectangular array"),
        ({"world": "FourRooms"}, "world must be a World"),
        ({"period": 10**12}, "GB of memory.*shorter period"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        hg.FeudalGame(**{"world": WORLD, "worker_reward": PAY, **arguments})
