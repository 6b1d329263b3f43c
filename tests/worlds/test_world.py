import numpy as np
import pytest

import hrl_games as hg

MOVES = np.array([[[0.25, 0.75], [1, 0], [0, 1]], [[0, 1], [0.5, 0.5], [1, 0]]])
REWARDS = np.arange(6.0).reshape(2, 3)


def edited(array, index, value):
    array = array.copy()
    array[index] = value
    return array


def test_from_arrays_keeps_the_numbering_and_drops_zeros():
    world = hg.World.from_arrays(MOVES, REWARDS, [0, 1])
    dense = np.zeros((6, 2))
    dense[world.row, world.next_state] = world.probability
    np.testing.assert_array_equal(dense.reshape(2, 3, 2), MOVES)
    np.testing.assert_array_equal(world.expected_reward, REWARDS)
    assert world.offsets.tolist() == [0, 2, 3, 4, 5, 7, 8]
    assert world.cumulative.tolist() == [0.25, 1, 1, 1, 1, 0.5, 1, 1]


def test_outcomes_may_come_in_any_order_and_repeat_a_state():
    world = hg.World(
        state=[0, 0, 0],
        action=[1, 0, 1],
        probability=[0.25, 1, 0.75],
        next_state=[0, 0, 0],
        reward=[4, 7, 8],
        terminated=[True, False, False],
        start=[1],
        n_actions=2,
    )
    assert world.expected_reward.tolist() == [[7, 7]]
    assert world.terminated.tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"transitions": edited(MOVES, (1, 1, 0), 0.4)}, "state 1, action 1: .* sum to 0.9"),
        ({"transitions": edited(MOVES, (1, 2), 0)}, "state 1, action 2: .* sum to 0"),
        ({"transitions": edited(MOVES, (0, 1), [1.5, -0.5])}, "state 0, action 1: -0.5"),
        ({"transitions": edited(MOVES, (0, 2, 0), np.nan)}, "state 0, action 2: nan"),
        ({"transitions": MOVES.transpose(1, 0, 2)}, r"\(3, 2, 2\).*\(2, 3, 2\)"),
        ({"rewards": REWARDS.T}, r"\(3, 2\).*\(2, 3\)"),
        ({"rewards": edited(REWARDS, (1, 0), np.inf)}, "inf"),
        ({"start": [0.5, 0.4]}, "start sums to 0.9"),
    ],
)
def test_bad_arrays_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        hg.World.from_arrays(
            **{"transitions": MOVES, "rewards": REWARDS, "start": [1, 0], **arguments}
        )
