"""The short cuts that large games take change no value, and keep work in step with size."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import hrl_games as hg
from hrl_games.analysis.checks.commitments.reply import Reply, restricted
from hrl_games.analysis.solvers import responses
from hrl_games.analysis.solvers.equilibrium import Solver, _Search
from hrl_games.analysis.solvers.judge import Judge
from hrl_games.analysis.values import front, linear, problem, returns, spread
from hrl_games.analysis.values.best_response import manager_table
from hrl_games.analysis.values.model import Model, state_last
from hrl_games.analysis.values.paths import Paths
from hrl_games.analysis.values.renewal import epoch_lengths, epoch_starts
from tests.designs import designed_games
from tests.maps import maze_map
from tests.oracle import Oracle, random_pair


def policies(game, seed):
    pair = random_pair(game, seed)
    return pair.policy(game, "manager"), pair.policy(game, "worker")


@settings(max_examples=100)
@given(designed_games(discounts=(0.3, 0.8)), st.integers(0, 99))
def test_a_front_that_never_stalls_is_value_iteration(game, seed):
    model, oracle, (manager, worker) = Model(game), Oracle(game), policies(game, seed)
    worker_q = oracle.best_q("worker", manager)
    optimal = state_last(oracle.optimal_actions(manager))
    cases = [
        (
            model.problem("manager", model.any_goal, state_last(worker)),
            oracle.best_q("manager", worker=worker).max(axis=1),
        ),
        (restricted(model, state_last(manager), optimal), oracle.commitment_values(manager)),
        (
            model.problem("worker", state_last(manager)),
            (manager * worker_q[:, :, 0].max(axis=2)).sum(axis=1),
        ),
    ]
    start = np.random.default_rng(seed).normal(size=game.n_states)
    live = np.ones(game.n_states, bool)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(front, "_VISITS", 10**6)
        for epoch, expected in cases[: 2 + (game.worker_horizon == "game")]:
            values = start
            for _ in range(12):  # each call leaves the last hundredth of its changes
                values = front.propagated(epoch, epoch.goals_met(live), live, values, 1e-15)
            np.testing.assert_allclose(values, expected, atol=1e-9)


def manager_in_a_maze(cells, design, **world):
    """The manager's table against a skilled worker, and the work that it took for each outcome."""
    game = hg.default_game(hg.World.from_map(maze_map(cells), **world), design=design)
    anything = hg.Pair(manager_policy=game.allowed / game.allowed.sum(axis=1, keepdims=True))
    model, pair = Model(game), hg.Pair(worker_q=hg.best_response(game, anything, "worker"))
    table = manager_table(model, model.policy(pair, "worker"))
    return table[game.allowed], model.meter.work / model.sweep_size


@pytest.mark.parametrize(
    ("design", "world"),
    [
        ("options", {}),
        ("relative", {"step_reward": -0.01}),
        ("relative", {"step_reward": -0.01, "slip": 0.1}),
    ],
)
def test_a_long_maze_costs_no_more_for_each_state(design, world, monkeypatch):
    (table, short), (_, long) = (manager_in_a_maze(cells, design, **world) for cells in (17, 40))
    assert long < 1.3 * short
    monkeypatch.setattr(problem, "_LARGE", np.inf)
    plain, slow = manager_in_a_maze(17, design, **world)
    np.testing.assert_allclose(table, plain, rtol=1e-11, atol=1e-13 * bool(world))
    assert short < slow


def test_regrets_near_round_off_do_not_hold_up_solve(monkeypatch):
    # Far from the target, its reward is lost in the last digits of the steps' costs.
    world = hg.World.from_map(maze_map(15, seed=1), slip=0.1, step_reward=-0.01)
    game = hg.default_game(world, design="options", manager_discount=0.9)
    search = _Search(Solver(game, choosing=0), Judge(1e-6, 1.0))
    rounds, prospects = [], responses._prospects
    monkeypatch.setattr(responses, "_prospects", lambda reply: rounds.append(1) or prospects(reply))
    assert hg.Checker(game).examine(search.run().pair).holds("bellman")
    assert len(rounds) <= 4


@pytest.mark.parametrize("reward", [1.0, -1.0])
def test_a_floor_stays_below_a_value_that_underflows(reward):
    # Only the last of 400 states in a row pays, so state s is worth reward * 10 ** (s - 399).
    moves, last = np.eye(400, k=1), np.arange(400) == 399
    moves[399, 399] = 1
    world = hg.World.from_arrays(moves[:, None], reward * last[:, None] * 0.9, np.eye(400)[0])
    game = hg.FeudalGame(world, np.zeros((400, 1, 1)), period=1, manager_discount=0.1)
    floor = Reply(Model(game), np.ones((1, 400))).floor
    exact = [int(reward) * Fraction(1, 10 ** (399 - state)) for state in range(400)]
    assert all(Fraction(low) <= value for low, value in zip(floor, exact, strict=True))
    np.testing.assert_allclose(floor, np.array(exact, float), rtol=1e-10, atol=2e-290)


@pytest.mark.parametrize("size", [1, 2, 7, 300])
def test_paths_are_solved_with_any_cycles(size):
    rng = np.random.default_rng(size)
    for successor in rng.integers(size, size=size), rng.permutation(size), np.arange(size):
        factor, b = rng.random(size), rng.normal(size=size)
        expected = np.linalg.solve(np.eye(size) - factor[:, None] * np.eye(size)[successor], b)
        np.testing.assert_allclose(Paths(successor, factor).solve(b), expected, rtol=1e-10)


@pytest.mark.parametrize("scale", [1.0, 1e-280, 1e280])
def test_a_geometric_series_is_summed_only_where_it_reaches(scale, monkeypatch):
    rng, half = np.random.default_rng(0), 3000
    rows = np.repeat(np.arange(2 * half), 4)
    columns = rng.integers(half, size=len(rows)) + half * (rows >= half)
    matrix = sparse.csr_array((np.full(len(rows), 0.25), (rows, columns)))
    arrays = matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32), matrix.data
    b = scale * rng.random(2 * half) * (np.arange(2 * half) < half)
    chain, plain = linear.SparseChain(*arrays, 0.85), linear.SparseChain(*arrays, 0.85)
    x = chain.solve(b, 1e-10)
    assert np.abs(b + 0.85 * (matrix @ x) - x).max() <= 1e-10 * scale
    assert not x[half:].any()
    monkeypatch.setattr(linear, "_SERIES_STATES", np.inf)
    plain.solve(b, 1e-10)
    assert chain.work < 0.7 * plain.work


def test_a_world_too_large_for_the_cache_meets_eq_7():
    game = hg.random_game(40_000, 2, period=1, branching=1, seed=0)
    world, pair = game.world, random_pair(game, 0)
    following = world.next_state.reshape(-1, 1, 2)
    q = hg.best_response(game, pair, "worker")[:, :, 0]
    values = (pair.manager_policy * q.max(axis=2)).sum(axis=1)
    np.testing.assert_allclose(q, game.worker_reward[:, :, 0] + 0.9 * values[following], rtol=1e-12)
    q = hg.best_response(game, pair, "manager")
    by_action = world.expected_reward[:, None] + 0.9 * q.max(axis=1)[following]
    np.testing.assert_allclose(q, (pair.worker_policy[:, :, 0] * by_action).sum(axis=2), rtol=1e-12)


def plain_return(game, manager, worker, steps):
    oracle, policy = Oracle(game), worker.reshape(-1, game.n_actions)
    moves = np.einsum("xa,xay->xy", policy, oracle.worker_moves(manager))
    paid = np.einsum("sgta,sa->sgt", worker, oracle.rewards).ravel()
    chances = np.zeros(worker.shape[:3])
    chances[:, :, 0] = game.world.start[:, None] * manager
    return sum(chances.ravel() @ np.linalg.matrix_power(moves, k) @ paid for k in range(steps))


@settings(max_examples=100)
@given(designed_games(), st.integers(0, 99), st.sampled_from([1, 2, 3, 4, 11, 30]))
def test_epoch_starts_give_the_return(game, seed, steps):
    model, given = Model(game), policies(game, seed)
    manager, worker = map(state_last, given)
    lengths = epoch_lengths(model, manager, worker, 10**9, 10**4)
    play = spread.Spread(model.dynamics, manager, worker, model.start)
    reward = state_last(game.world.expected_reward)
    total = sum(play.play_step(each, reward) for each in epoch_starts(lengths, model.start, steps))
    assert total == pytest.approx(plain_return(game, *given, steps), abs=1e-10)


def test_play_pauses_after_so_many_outcomes():
    game = hg.random_game(100, 1, 1, period=1, branching=100)
    model = Model(game)
    play = spread.Spread(model.dynamics, np.ones((1, 100)), np.ones((1, 1, 1, 100)), model.start)
    play.play(10**5, np.zeros((1, 100)))
    assert play.step * game.world.n_outcomes < 2 * spread._CALL_WORK


def test_a_widely_spread_return_goes_by_epochs(monkeypatch):
    game = hg.four_rooms(first_room=True, goals="all", period=8, ends_on_arrival=True)
    pair = hg.Pair(**{f"{p}_q": np.zeros(game.shape(p)) for p in ("manager", "worker")})
    used = []
    monkeypatch.setattr(returns, "epoch_starts", lambda *a: used.append(1) or epoch_starts(*a))
    # The worker walks at random, whatever its goal.
    world, chances, expected = game.world, game.world.start, 0.0
    for _ in range(2000):
        expected += chances @ world.expected_reward.mean(axis=1)
        chances = np.bincount(world.next_state, np.repeat(chances, 3) / 3, game.n_states)
    assert hg.greedy_return(game, pair, 2000) == pytest.approx(expected, rel=1e-11)
    assert used
