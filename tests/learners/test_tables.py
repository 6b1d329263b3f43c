import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

import hrl_games as hg
from hrl_games.learners.tables import make_table


def seat_with(n_actions, player, scale=1.0):
    """A seat with one observation and `n_actions` actions, whose largest reward is `scale`."""
    world = hg.World.from_arrays(np.ones((1, n_actions, 1)), np.full((1, n_actions), scale), [1])
    game = hg.FeudalGame(world, np.full((1, n_actions, n_actions), scale), period=1)
    return hg.Seat(game, player)


@pytest.mark.parametrize("player", ["manager", "worker"])
@given(st.integers(1, 40), st.lists(st.tuples(st.integers(0, 99), st.integers(-2, 2)), max_size=60))
def test_tables_always_know_the_best_actions(player, width, writes):
    seat, rng = seat_with(width, player), np.random.default_rng(0)
    table, plain = make_table(seat, np.zeros(seat.shape)), np.zeros(width)
    for column, value in writes:
        table.write(0, column % width, float(value))
        plain[column % width] = value
        assert table.best(0) == plain.max()
        assert plain[table.greedy(0, rng)] == plain.max()
    picked = {table.greedy(0, rng) for _ in range(20 * width)}
    assert picked == set(np.flatnonzero(plain == plain.max()))


@pytest.mark.parametrize("player", ["manager", "worker"])
@pytest.mark.parametrize(
    ("exploration", "row", "scale", "expected"),
    [
        (hg.EpsilonGreedy(0.3), [1, 0, 1], 1, [0.45, 0.1, 0.45]),
        (hg.Boltzmann(0.5), [1, 0, 2], 1, softmax([2, 0, 4])),
        (hg.Boltzmann(0.5), [1e9, 0, 2e9], 1e9, softmax([2, 0, 4])),  # in units of the reward
        (hg.Boltzmann(0.01), [1e4, -1e4, 1e4 - 0.01], 1, softmax([0, -np.inf, -1])),  # no overflow
        (hg.Boltzmann(0), [1, 0, 1], 1, [0.5, 0, 0.5]),
    ],
)
def test_exploration_has_the_stated_distribution(player, exploration, row, scale, expected):
    seat, rng, draws = seat_with(3, player, scale), np.random.default_rng(0), 5000
    table = make_table(seat, np.tile(np.array(row, float), (seat.n_observations, 1)))
    explorer = exploration.bind(seat)
    counts = np.bincount([explorer.choose(table, 0, rng) for _ in range(draws)], minlength=3)
    np.testing.assert_allclose(counts / draws, expected, atol=4 * 0.5 / draws**0.5)  # 4 sigma
    assert explorer.expected(table, 0) == pytest.approx(np.dot(expected, row))
