"""Each way of solving a linear system, and policy iteration where it is hard."""

import numpy as np
import pytest
from scipy.sparse import csr_array

import hrl_games as hg
from hrl_games.analysis.values import linear
from hrl_games.analysis.values.model import Model, state_last
from hrl_games.analysis.values.valuation import Valuation
from hrl_games.game.gallery import random_game
from tests.designs import designed
from tests.oracle import Oracle, optimise, random_pair

HIGH = {"manager_discount": 0.9999, "worker_discount": 0.9999}


def chain(successors, probabilities, discount):
    """A chain from `successors` [S, K] and `probabilities` [K], and the same as a SciPy array."""
    size, count = successors.shape
    places = np.repeat(np.arange(size), count), successors.ravel()
    matrix = csr_array((np.tile(probabilities, size), places), (size, size))
    arrays = matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32), matrix.data
    return linear.SparseChain(*arrays, discount), discount * matrix


def ring(size, *steps):
    return (np.arange(size)[:, None] + steps) % size


def scattered(size, count):
    return np.random.default_rng(0).integers(size, size=(size, count))


@pytest.mark.parametrize("discount", [0.5, 0.9999])
@pytest.mark.parametrize(
    ("successors", "probabilities"),
    [
        (ring(5000, 1), [1.0]),
        (scattered(5000, 1), [1.0]),
        (scattered(100, 3), [0.5, 0.3, 0.2]),
        (scattered(5000, 3), [0.5, 0.3, 0.2]),
        (ring(5000, 1, -1), [0.5, 0.5]),
        (np.column_stack([ring(9000, 1, -1), scattered(9000, 1)]), [0.4995, 0.4995, 0.001]),
    ],
    ids=["cycle", "function", "small", "quick mixing", "slow mixing", "slow and wide"],
)
def test_chains_of_every_kind(successors, probabilities, discount):
    solver, matrix = chain(successors, probabilities, discount)
    b = np.zeros(len(successors))
    b[3] = 1e-30
    x = solver.solve(b, 1e-8)
    assert np.abs(b + matrix @ x - x).max() <= 1e-38


@pytest.mark.parametrize("size", [200, 2000])
def test_a_factorisation_solves_the_smallest_values_too(size):
    # Far from both ends, x[n] = 0.45 * (x[n - 1] + x[n + 1]) falls by the smaller root each step.
    successors = np.clip(np.arange(size)[:, None] + [-1, 1], 0, size - 1)
    x = chain(successors, [0.5, 0.5], 0.9)[0].solve(1.0 * (np.arange(size) == 0), 1e-3, direct=True)
    far = x[1 : size // 2]
    np.testing.assert_allclose(far[1:] / far[:-1], (1 - np.sqrt(0.19)) / 0.9, rtol=1e-12)


@pytest.mark.parametrize(
    "successors", [scattered(200, 3), scattered(5000, 3), ring(5000, 1, -1, 7)]
)
@pytest.mark.parametrize("direct", [False, True])
def test_states_that_reach_no_reward_stay_exactly_zero(successors, direct):
    closed = len(successors) // 2
    successors = np.vstack([successors[:closed] % closed, successors[closed:]])
    b = 1.0 * (np.arange(len(successors)) >= closed)
    x = chain(successors, [0.5, 0.3, 0.2], 0.9999)[0].solve(b, 1e-8, direct)
    assert not x[:closed].any()
    assert x[closed:].min() >= 1 - 1e-6


def test_a_wrong_guess_leaves_nothing_behind_where_the_value_is_zero():
    plain = random_game(600, 2, branching=3)
    model = Model(hg.FeudalGame(plain.world, np.zeros((600, 2, 2)), period=2))
    problem = model.problem("worker", model.any_goal)
    assert not problem.solve(np.ones(600, bool), np.random.default_rng(0).normal(size=600)).any()


def test_a_graph_that_would_fill_in_is_not_factorised():
    assert chain(scattered(20_000, 3), [0.5, 0.3, 0.2], 0.9999)[0]._factors is None
    with_resets = np.column_stack([ring(20_000, 1, -1), np.zeros(20_000, int)])
    assert chain(with_resets, [0.5, 0.4, 0.1], 0.9999)[0]._factors is not None


@pytest.mark.parametrize("branching", [1, 3])
@pytest.mark.parametrize("levels", [None, 2])
def test_a_high_discount_and_a_long_period(branching, levels):
    game = random_game(3, 2, period=100, branching=branching, levels=levels, **HIGH)
    pair, oracle = random_pair(game, 0), Oracle(game)
    for player in ("manager", "worker"):
        expected = oracle.best_q(player, pair.manager_policy, pair.worker_policy)
        np.testing.assert_allclose(hg.best_response(game, pair, player), expected, rtol=1e-10)


@pytest.mark.parametrize("discount", [0.5, 0.9999])
def test_an_epoch_matrix_too_full_to_build(discount):
    game = random_game(600, 2, period=12, branching=3, manager_discount=discount)
    pair, oracle = random_pair(game, 0), Oracle(game)
    expected = optimise(*oracle.manager_mdp(pair.worker_policy))
    np.testing.assert_allclose(hg.best_response(game, pair, "manager"), expected, rtol=1e-10)


@pytest.mark.parametrize("discount", [0.9999, 0.8, 0.3])
def test_a_slippery_corridor_has_its_closed_form(discount):
    # Each of the n - 1 moves takes a geometric number of tries; the last one pays 1.
    n, success = 400, 0.8
    state, kind = np.divmod(np.arange(3 * n), 3)
    moved = np.clip(state + np.array([-1, 0, 1])[kind], 0, n - 1)
    world = hg.World(
        state=state,
        action=kind > 0,
        probability=np.array([1, 1 - success, success])[kind],
        next_state=moved,
        reward=moved == n - 1,
        terminated=moved == n - 1,
        start=np.arange(n) == 0,
        n_actions=2,
    )
    each = success * discount / (1 - (1 - success) * discount)
    expected = pytest.approx(each ** (n - 1) / discount, rel=1e-10, abs=0)
    assert hg.flat_optimum(world, discount) == expected


def test_the_ties_of_four_rooms_do_not_make_policy_iteration_cycle():
    game = hg.four_rooms(**HIGH)
    pair = hg.Pair(manager_policy=np.eye(4)[[3] * game.n_states])
    q = hg.best_response(game, pair, "worker")
    start = game.world.start.argmax()
    assert q[start, 3, 0].max() == pytest.approx(0.9999**8 / (1 - 0.9999**5), rel=1e-11)


@pytest.mark.parametrize("copies", [3, 9])
def test_copies_of_a_game_do_not_blur_each_other(copies):
    plain, scales = random_game(5, 2, termination=0.1, seed=3), np.array([1, 1e14])
    pay = plain.worker_reward * scales[:, None, None]
    game = hg.FeudalGame(plain.world, pay, period=2, worker_discount=0.9)
    goals = np.ones((5, copies), int)
    goals[:, 1] = 0
    model = Model(game).repeated(copies)
    manager = state_last(np.eye(2)[goals.ravel()])
    values = model.problem("worker", manager).solve(np.ones(5 * copies, bool)).reshape(5, copies)
    for copy, goal in ((0, 1), (1, 0)):
        q = scales[goal] * Oracle(plain).best_q("worker", np.eye(2)[goals[:, copy]])
        np.testing.assert_allclose(values[:, copy], q[:, goal, 0].max(axis=1), rtol=1e-12)


def test_a_bad_entry_is_found_in_any_block_of_goals():
    game = random_game(700, 30, period=10, seed=0)
    pair = hg.Pair(manager_q=np.zeros(game.shape("manager")), worker_q=game.worker_reward)
    pair.worker_q = hg.best_response(game, pair, "worker")
    state = int(np.flatnonzero(hg.Checker(game).reachable("worker")[:, 25, 3])[0])
    action = int(pair.worker_q[state, 25, 3].argmin())
    pair.worker_q[state, 25, 3, action] -= 0.5
    witness = hg.Checker(game).examine(pair).bellman.witness
    where = witness.where
    assert (where.state, where.goal, where.clock, witness.choice) == (state, 25, 3, action)
    assert witness.expected - witness.found == pytest.approx(0.5)


def test_a_valuation_keeps_its_choice_when_another_is_made_from_it():
    game = designed(random_game(8, 3), ["manager_reward"])
    model = Model(game)
    best = Valuation.solve(model.problem("manager", model.any_goal), model.live)
    choice = best.choice.copy()
    first_goal = np.eye(3)[:, :1].repeat(8, axis=1)
    for other in best.before(best.problem, sign=-1.0), best.under(first_goal):
        assert (other.choice != choice).any()
        assert np.array_equal(best.choice, choice)
