import numpy as np
import pytest
from scipy import sparse

import hrl_games as hg

pytestmark = pytest.mark.filterwarnings("ignore:the matrix subclass")


def problem(n_states, n_actions):
    """Transitions, rewards and endings, each [A, S, S]."""
    rng, shape = np.random.default_rng(0), (n_actions, n_states, n_states)
    moves = rng.dirichlet(np.ones(n_states), shape[:2])
    return moves, rng.normal(size=shape), rng.random(shape) < 0.3


def iterated(moves, rewards, ends=False):
    """State 0's value at discount 1/2, by value iteration on [A, S, S] arrays."""
    values = np.zeros(moves.shape[1])
    for _ in range(60):
        values = (moves * (rewards + 0.5 * (1 - ends) * values)).sum(axis=2).max(axis=0)
    return pytest.approx(values[0])


def value(n_states, transitions, rewards, terminated=None, **options):
    world = hg.World.from_arrays(transitions, rewards, np.eye(n_states)[0], terminated, **options)
    return hg.flat_optimum(world, 0.5)


def objects(parts):
    array = np.empty(len(parts), object)
    for number, part in enumerate(parts):
        array[number] = part
    return array


DENSE = {
    "list": list,
    "tuple": tuple,
    "objects": objects,
    "matrices": lambda array: [np.matrix(part) for part in array],
    "partly literal": lambda array: [array[0].tolist(), *array[1:]],
}
SPARSE = {
    "sparse": lambda array: [sparse.csr_array(part) for part in array],
    "sparse objects": lambda array: objects([sparse.csr_matrix(part) for part in array]),
    "dense, then sparse": lambda array: [array[0], *map(sparse.csr_array, array[1:])],
}
WHOLE = {
    "array": np.asarray,
    "literal": np.ndarray.tolist,
    "three sparse axes": sparse.coo_array,
    "stacked": lambda array: sparse.csr_array(np.vstack(array)),
}
FORMS = DENSE | SPARSE | WHOLE


@pytest.mark.parametrize("size", [(3, 3), (4, 2), (2, 4)])
@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_stated_order_holds_for_every_form(form, size):
    arrays = problem(*size)
    assert value(size[0], *map(form, arrays), order="action") == iterated(*arrays)
    by_state = [form(array.swapaxes(0, 1)) for array in arrays]
    assert value(size[0], *by_state, order="state") == iterated(*arrays)


@pytest.mark.parametrize("form", DENSE.values(), ids=DENSE)
def test_a_list_of_dense_matrices_is_read_by_its_shape(form):
    arrays = problem(4, 2)
    assert value(4, *map(form, arrays)) == iterated(*arrays)
    assert value(4, *(form(array.swapaxes(0, 1)) for array in arrays)) == iterated(*arrays)


@pytest.mark.parametrize("form", DENSE.values(), ids=DENSE)
@pytest.mark.parametrize("listed", range(3))
def test_a_list_that_fits_both_orders_is_refused(form, listed):
    arrays = list(problem(3, 3))
    arrays[listed] = form(arrays[listed])
    name = ["transitions", "rewards", "terminated"][listed]
    with pytest.raises(hg.InputError, match=f'^{name} .*order="action".*order="state"'):
        value(3, *arrays)


def test_two_readings_that_agree_need_no_order():
    assert value(2, [np.eye(2), np.eye(2)[::-1]], [[0, 0], [1, 1]]) == pytest.approx(1)  # 1/2 * 2


@pytest.mark.parametrize("form", SPARSE.values(), ids=SPARSE)
@pytest.mark.parametrize("whole", [np.asarray, np.ndarray.tolist])
def test_sparse_lists_are_by_action_and_one_array_is_by_state(form, whole):
    moves, rewards, _ = problem(3, 2)
    assert value(3, form(moves), whole(rewards.swapaxes(0, 1))) == iterated(moves, rewards)
    assert value(3, whole(moves.swapaxes(0, 1)), form(rewards)) == iterated(moves, rewards)
    moves, rewards, _ = problem(3, 3)
    by_state = [whole(array.swapaxes(0, 1)) for array in (moves, rewards)]
    assert value(3, *by_state) == iterated(moves, rewards)


@pytest.mark.parametrize("whole", [np.asarray, np.ndarray.tolist, sparse.coo_array])
@pytest.mark.parametrize("alone", range(3))
def test_one_array_beside_lists_is_refused_if_it_fits_both_orders(whole, alone):
    arrays = problem(3, 3)
    given = [(whole if n == alone else SPARSE["sparse"])(each) for n, each in enumerate(arrays)]
    name = ["transitions", "rewards", "terminated"][alone]
    with pytest.raises(hg.InputError, match=f'^{name} may be .*order="action"'):
        value(3, *given)
    assert value(3, *given, order="action") == iterated(*arrays)


@pytest.mark.parametrize("whole", [lambda r: r[:1, :1], sparse.coo_array])
def test_a_reward_for_arriving_reads_alike_in_both_orders(whole):
    moves, rewards = problem(3, 3)[0], np.tile([1.0, 2, 4], (3, 3, 1))
    assert value(3, SPARSE["sparse"](moves), whole(rewards)) == iterated(moves, rewards)


@pytest.mark.parametrize("n_actions", [2, 3])
@pytest.mark.parametrize(("form", "order"), [(np.asarray, "action"), (SPARSE["sparse"], None)])
def test_rewards_with_two_axes(n_actions, form, order):
    moves, rewards, _ = problem(3, n_actions)
    table, expected = rewards[..., 0].T, iterated(moves, rewards[..., :1])
    assert value(3, form(moves), table, order=order) == expected
    assert value(3, form(moves), table.tolist(), order=order) == expected
    assert value(3, moves.swapaxes(0, 1), list(table)) == expected
    for vectors in (list(table), list(table.T)):
        if n_actions == 2:
            assert value(3, form(moves), vectors, order=order) == expected
        else:
            with pytest.raises(hg.InputError, match="^rewards is a list of vectors.*column_stack"):
                value(3, form(moves), vectors, order=order)


@pytest.mark.parametrize("form", [np.asarray, np.ndarray.tolist, sparse.coo_array])
@pytest.mark.parametrize("turned", range(3))
def test_an_array_with_the_action_first_is_told_the_keyword(form, turned):
    arrays = [array.swapaxes(0, 1) for array in problem(4, 2)]
    arrays[turned] = form(arrays[turned].swapaxes(0, 1))
    with pytest.raises(hg.InputError, match='pass order="action"'):
        value(4, *arrays)


def test_the_order_of_a_file(tmp_path):
    moves, rewards, ends = problem(3, 3)
    arrays = {"transitions": moves, "rewards": rewards, "terminated": ends, "start": [1, 0, 0]}
    np.savez(plain := tmp_path / "plain.npz", **arrays)
    np.savez(stated := tmp_path / "stated.npz", **arrays, order="action")
    for world in (hg.load_world(plain, order="action"), hg.load_world(stated)):
        assert hg.flat_optimum(world, 0.5) == iterated(moves, rewards, ends)
    hg.save_world(world, outcomes := tmp_path / "outcomes.npz")
    for path, order, message in [
        (stated, "state", "its order is 'action'"),
        (plain, "ASS", "one of state, action"),
        (outcomes, "action", "a list of outcomes"),
    ]:
        with pytest.raises(hg.InputError, match=message):
            hg.load_world(path, order=order)
