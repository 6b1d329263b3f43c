import numpy as np
import pytest

import hrl_games as hg
from hrl_games.game.backup import goal_dynamics, q_values, with_matrix, world_dynamics
from tests.designs import designed


def test_a_dense_backup_is_the_mean_over_outcomes():
    world = hg.random_game(6, branching=9, termination=0.2).world  # next states repeat
    dynamics = with_matrix(world_dynamics(world), 6)
    assert dynamics.matrix.shape == (2, 6, 6)
    rng = np.random.default_rng(0)
    reward, values = rng.random((1, 1, 2, 6)), rng.integers(-1, 3, 6) / 2
    following = world.probability * ~world.terminated * values[world.next_state]
    expected = reward + 0.9 * np.bincount(world.row, following).reshape(6, 2).T
    assert q_values(dynamics, reward, 0.9, values[None, None], values) == pytest.approx(expected)


def test_a_sparse_world_and_early_ends_get_no_matrix():
    assert not with_matrix(world_dynamics(hg.random_game(50).world), 50).matrix.size
    game = designed(hg.random_game(6, branching=9), ["ends"])
    assert not with_matrix(goal_dynamics(game.world, game.onward, 1), 6).matrix.size
