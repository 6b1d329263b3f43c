import tracemalloc

import numpy as np
import pytest
from scipy import sparse

import hrl_games as hg
from hrl_games.worlds.npz import world_arrays

RNG = np.random.default_rng(0)
MOVES = RNG.dirichlet(np.ones(4), (4, 3)) * (RNG.random((4, 3, 4)) < 0.6) + np.eye(4)[:, None]
MOVES /= MOVES.sum(axis=2, keepdims=True)
REWARDS, ENDS, START = RNG.normal(size=(4, 3, 4)), RNG.random((4, 3, 4)) < 0.3, np.ones(4) / 4

FORMS = {
    "nested lists": lambda array: array.tolist(),
    "stacked": lambda array: sparse.csr_array(array.reshape(12, 4)),
    "stacked matrix": lambda array: sparse.lil_matrix(array.reshape(12, 4)),
    "three axes": sparse.coo_array,
    "by action": lambda array: [sparse.csc_matrix(array[:, action]) for action in range(3)],
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_has_the_value_of_dense_value_iteration(form):
    values = np.zeros(4)
    for _ in range(60):
        values = (MOVES * (REWARDS + 0.5 * ~ENDS * values)).sum(axis=2).max(axis=1)
    world = hg.World.from_arrays(form(MOVES), form(REWARDS), START, form(ENDS))
    assert hg.flat_optimum(world, 0.5) == pytest.approx(START @ values)
    dense = hg.World.from_arrays(MOVES, REWARDS, START, ENDS)
    np.testing.assert_equal(world_arrays(world), world_arrays(dense))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, sparse.coo_array])
def test_rewards_by_state_and_action(form):
    world = hg.World.from_arrays(MOVES, form(REWARDS[..., 0]), START)
    np.testing.assert_allclose(world.expected_reward, REWARDS[..., 0])


def test_an_ending_state_may_have_empty_rows():
    chain = np.eye(3, k=1)[:, None]
    world = hg.World.from_arrays(chain, [[[0, 2, 8]]], [1, 0, 0], terminated=[False, False, True])
    assert hg.flat_optimum(world, 0.5) == 2 + 0.5 * 8
    with pytest.raises(ValueError, match="state 2, action 0: .* sum to 0"):
        hg.World.from_arrays(chain, [[0]], [1, 0, 0], terminated=[False, True, False])


@pytest.mark.parametrize("form", [np.asarray, FORMS["by action"]])
def test_rounded_rows_load(form):
    for moves in (MOVES.astype(np.float32), MOVES.round(6)):
        world = hg.World.from_arrays(form(moves), REWARDS, START.astype(np.float32))
        np.testing.assert_allclose(np.bincount(world.row, world.probability), 1, rtol=1e-14)


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize(
    ("row", "fault"),
    [([0.5, 0.4, 0, 0], "sum to 0.9"), ([2, -1, 0, 0], "-1 is not"), ([np.nan, 1, 0, 0], "nan")],
)
def test_a_bad_row_is_named(form, row, fault):
    moves = MOVES.copy()
    moves[2, 1] = row
    with pytest.raises(ValueError, match=f"state 2, action 1: .*{fault}"):
        hg.World.from_arrays(form(moves), REWARDS, START)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"transitions": FORMS["stacked"](MOVES).T}, r"\(4, 12\).*\[S \* A, S\] = \(12, 4\)"),
        ({"transitions": sparse.coo_array(MOVES.swapaxes(0, 1))}, r"\(3, 4, 4\).*\(4, 3, 4\)"),
        ({"transitions": MOVES.swapaxes(1, 2)}, r"\(4, 4, 3\).*\(4, 3, 4\)"),
        ({"transitions": [sparse.eye_array(4), sparse.eye_array(3)]}, r"transitions\[1\]"),
        ({"rewards": REWARDS.swapaxes(0, 1)}, r"\(3, 4, 4\).*\(4, 3, 4\)"),
        ({"rewards": sparse.csr_array(REWARDS[..., 0].T)}, r"\(3, 4\).*\[S, A\] = \(4, 3\)"),
        ({"rewards": np.ones(4)}, r"rewards\[:, None\] for the state left"),
        ({"terminated": [3]}, r"terminated has shape \(1,\)"),
        ({"terminated": ENDS / 2}, "terminated holds 0.5"),
    ],
)
def test_a_wrong_shape_gets_the_expected_one(arguments, message):
    with pytest.raises(ValueError, match=message):
        hg.World.from_arrays(
            **{"transitions": MOVES, "rewards": REWARDS, "start": START, **arguments}
        )


def test_sparse_input_stays_sparse_and_a_game_too_large_is_refused_unbuilt():
    size = 200_000  # dense transitions would take 640 GB
    stay, on = sparse.eye_array(size), sparse.eye_array(size, k=1)
    tracemalloc.start()
    try:
        world = hg.World.from_arrays([stay, on], [stay, on], np.ones(size) / size, np.ones(size))
        with pytest.raises(hg.TooLargeError, match="200,000 goals.* GB of memory.*fewer goals"):
            hg.default_game(world, goals="states")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert world.n_outcomes == 2 * size
    assert peak < 300 * world.n_outcomes
