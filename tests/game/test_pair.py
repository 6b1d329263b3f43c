import numpy as np
import pytest

import hrl_games as hg
from tests.games import ring

GAME = ring([1, 2])


def test_greedy_shares_exact_ties_only():
    pair = hg.Pair(manager_q=[[1, 1], [1, np.nextafter(1, 2)]])
    assert pair.policy(GAME, "manager").tolist() == [[0.5, 0.5], [0, 1]]


def test_an_explicit_policy_outranks_the_table():
    pair = hg.Pair(manager_q=np.eye(2), manager_policy=np.float32([[0.1, 0.9], [1, 0]]))
    np.testing.assert_allclose(pair.policy(GAME, "manager"), [[0.1, 0.9], [1, 0]], rtol=1e-7)
    np.testing.assert_allclose(pair.manager_policy.sum(axis=1), 1, rtol=1e-15)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({}, "at least one"),
        ({"manager_q": [[0, np.nan], [0, 0]]}, r"manager_q\[0, 1\] is nan"),
        ({"manager_q": np.zeros((3, 2))}, r"manager_q has shape \(3, 2\).*\(2, 2\)"),
        ({"worker_q": np.zeros((12, 2))}, r"worker_q has shape \(12, 2\)"),
        ({"manager_policy": [[1, 0], [0.5, 0.4]]}, r"manager_policy\[1\] sums to 0.9"),
        ({"manager_policy": [[2, -1], [1, 0]]}, r"manager_policy\[0, 1\] is -1"),
        ({"worker_q": np.zeros((2, 2, 3, 2))}, "neither manager_q nor manager_policy"),
    ],
)
def test_bad_arrays_are_named(arrays, message):
    with pytest.raises(ValueError, match=message):
        hg.Pair(**arrays).policy(GAME, "manager")


def test_a_later_edit_is_checked_too():
    pair = hg.Pair(manager_q=np.eye(2))
    pair.manager_q[1, 0] = np.inf
    with pytest.raises(ValueError, match=r"manager_q\[1, 0\] is inf"):
        pair.policy(GAME, "manager")


@pytest.mark.parametrize("choices", [[2, 3, 0], [0, 1, 0], [[2], [3], [0]]], ids=str)
def test_a_policy_given_as_choices_is_told_how_to_be_probabilities(choices):
    with pytest.raises(hg.InputError, match=r"probabilities.*np.eye\(n\)\[choices\]"):
        hg.Pair(manager_policy=choices)


def test_so_is_a_frozen_players():
    with pytest.raises(hg.InputError, match=r"probabilities.*np.eye\(n\)\[choices\]"):
        hg.train(hg.random_game(3, 4), 1, manager=hg.Frozen([2, 3, 0]))
