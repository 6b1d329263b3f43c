"""Best responses, operators and returns against the plain dense solver."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hrl_games as hg
from hrl_games.analysis.checks.check import Checker
from hrl_games.analysis.values.operators import BellmanOperators
from tests.designs import MIXES, designed, designed_games
from tests.oracle import Oracle, optimise, random_pair

cases = given(designed_games(), st.integers(0, 99), st.booleans())


def close(expected):
    return pytest.approx(expected, rel=0, abs=1e-9)


@cases
def test_best_responses_values_and_gains(game, seed, mixed):
    compare_values(game, seed, mixed)


@pytest.mark.parametrize("mix", MIXES, ids="+".join)
@settings(max_examples=10)
@given(data=st.data())
def test_every_mix_of_options(mix, data):
    compare_values(data.draw(designed_games(mix)), data.draw(st.integers(0, 99)), True)
    compare_values(designed(hg.random_game(5, 3, period=4), mix), 0, False)


def compare_values(game, seed, mixed):
    pair, oracle, checker = random_pair(game, seed, mixed), Oracle(game), Checker(game)
    policies, result = (pair.manager_policy, pair.worker_policy), checker.examine(pair)
    for player in ("manager", "worker"):
        found, q = hg.best_response(game, pair, player), oracle.best_q(player, *policies)
        assert found[q > -np.inf] == close(q[q > -np.inf])
        assert found.max(axis=-1) == close(q.max(axis=-1))
        values, gains = oracle.values(player, *policies), oracle.gains(player, *policies)
        assert getattr(result.value, player) == close(oracle.from_start(values, *policies))
        assert result.gains(player) == close(gains)
        assert result.gain(player) == close(oracle.from_start(gains, *policies))
        assert result.gain(player, "everywhere") == close(gains.max())
    assert np.array_equal(checker.reachable("worker"), oracle.reachable)
    assert np.array_equal(checker.reachable("manager"), oracle.live)
    assert np.array_equal(result.on_path("worker"), oracle.path(*policies))
    flat = optimise(oracle.moves, oracle.rewards, game.manager_discount).max(axis=1)
    assert hg.flat_optimum(game.world, game.manager_discount) == close(game.world.start @ flat)
    assert checker.flat_optimum == close(game.world.start @ oracle.team_values())
    if game.terms.manager_reward is None:
        assert checker.flat_optimum == close(game.world.start @ flat)


@cases
def test_operators_and_residuals(game, seed, mixed):
    pair, oracle, rng = random_pair(game, seed, mixed), Oracle(game), np.random.default_rng(seed)
    manager_q, worker_q = (rng.normal(size=game.shape(player)) for player in ("manager", "worker"))
    moves, rewards, discount = oracle.manager_mdp(pair.worker_policy)
    best = manager_q.max(axis=1, where=game.allowed, initial=-np.inf)
    manager = np.where(game.allowed, rewards + discount * moves @ best, manager_q)
    moves, pay, discount = oracle.worker_mdp(pair.manager_policy)
    worker = (pay + discount * moves @ worker_q.max(axis=3).ravel()).reshape(worker_q.shape)

    operators = BellmanOperators(game)
    assert operators.manager(manager_q, pair.worker_policy) == close(manager)
    assert operators.worker(worker_q, pair.manager_policy) == close(worker)
    pair = hg.Pair(manager_q=manager_q, worker_q=worker_q, **pair.arrays())
    result = Checker(game).examine(pair).bellman
    assert result.manager_residual == close(np.abs(manager - manager_q)[oracle.live].max())
    assert result.worker_residual == close(np.abs(worker - worker_q)[oracle.reachable].max())


@given(designed_games(), st.integers(0, 99), st.integers(1, 12))
def test_returns(game, seed, steps):
    pair, oracle = random_pair(game, seed), Oracle(game)
    policy = pair.worker_policy.reshape(oracle.pay.shape)
    moves, played, best = (
        oracle.worker_moves(pair.manager_policy),
        0 * policy[:, 0],
        0 * oracle.live,
    )
    rewards = np.repeat(oracle.rewards, game.n_goals * game.period, axis=0)
    for _ in range(steps):
        played = (policy * (rewards + moves @ played)).sum(axis=1)
        best = (oracle.rewards + oracle.moves @ best).max(axis=1)
    expected = game.world.start @ (
        pair.manager_policy * played.reshape(oracle.shape[:3])[..., 0]
    ).sum(1)
    assert hg.greedy_return(game, pair, steps) == close(expected)
    assert hg.optimal_return(game.world, steps) == close(game.world.start @ best)


def test_long_episodes_are_summed_in_chunks():
    # Green is first entered on step 9, and a lap takes five steps.
    game = hg.four_rooms()
    pair = hg.Pair(manager_policy=np.eye(4)[[3] * game.n_states])
    pair.worker_q = hg.best_response(game, pair, "worker")
    for steps in (300, 3001):
        assert hg.optimal_return(game.world, steps) == (steps - 9) // 5 + 1
        assert hg.greedy_return(game, pair, steps) == close((steps - 9) // 5 + 1)
    assert hg.flat_optimum(game.world) == close(0.95**8 / (1 - 0.95**5))


def test_bad_arguments_are_named():
    game = hg.four_rooms(first_room=True)
    pair = random_pair(game, 0)
    for call, message in [
        (lambda: hg.best_response(game, pair, "boss"), "'boss'"),
        (lambda: hg.best_response(game.world, pair, "worker"), "FeudalGame, got World"),
        (lambda: hg.best_response(game, {}, "worker"), "Pair, got dict"),
        (lambda: hg.flat_optimum(game), "World, got FeudalGame"),
        (lambda: hg.flat_optimum(game.world, 1), "discount"),
        (lambda: hg.greedy_return(game, pair, 0), "max_steps"),
        (lambda: hg.check(game, pair, tolerance=-1), "tolerance"),
        (lambda: hg.check(game, pair, budget=0.5), "budget"),
        (lambda: Checker(game).examine(pair).holds("nash"), "nash.start.*'nash'"),
        (lambda: BellmanOperators(game).worker([0], pair.manager_policy), "worker_q has shape"),
    ]:
        with pytest.raises(hg.InputError, match=message):
            call()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_values_that_overflow_are_refused():
    with pytest.raises(hg.InputError, match="overflow"):
        hg.flat_optimum(hg.World.from_arrays([[[1]]], [[1e308]], [1]))
