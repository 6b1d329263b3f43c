"""The search and its bounds, on games deep enough for branch and bound to prune."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hrl_games as hg
from hrl_games.analysis.checks.commitments import bounds, search, tree
from hrl_games.analysis.checks.commitments.differences import Differences
from hrl_games.analysis.checks.commitments.intervals import Intervals
from hrl_games.analysis.solvers.commitment import best_commitment
from hrl_games.analysis.values.model import Model
from hrl_games.game.gallery import random_game
from tests.designs import MIXES, designed, designed_games, with_options
from tests.oracle import Oracle


def brute_force(game):
    oracle = Oracle(game)
    return max(game.world.start @ oracle.commitment_values(m) for m in oracle.commitments())


@settings(max_examples=250)
@given(designed_games(discounts=(0.3, 0.9, 0.9999)), st.integers(0, 99))
def test_no_best_response_is_ever_ruled_out(game, seed):
    model, oracle, rng = Model(game), Oracle(game), np.random.default_rng(seed)
    allowed = model.allowed.copy()
    differences = Differences(model, Intervals(model, allowed))
    known = differences.root
    for state in rng.permutation(game.n_states):
        allowed[rng.permutation(np.flatnonzero(allowed[:, state]))[rng.integers(1, 3) :], state] = 0
        known, _ = differences.narrow(allowed[..., None], known)
        weights = allowed.T * rng.random(allowed.T.shape) ** 8
        q = oracle.best_q("worker", weights / weights.sum(axis=1, keepdims=True))
        needed = (q == q.max(axis=3, keepdims=True)) & oracle.reachable[..., None]
        assert np.moveaxis(Intervals(model, allowed).actions, -1, 0)[needed].all()
        if game.worker_horizon == "game":
            assert np.moveaxis(differences.actions(known)[..., 0], -1, 0)[needed].all()


@pytest.mark.parametrize("seed", range(12))
def test_the_tree_alone_finds_the_best_commitment(seed, monkeypatch):
    monkeypatch.setattr(search, "_LOCAL_SHARE", 0)
    monkeypatch.setattr(bounds, "DIFFERENCES_STATES", 40 * (seed % 3 > 0))
    monkeypatch.setattr(tree, "_BEST_FIRST_BYTES", 2**27 * (seed % 4 > 0))
    discount = 0.9999 if seed > 9 else 0.9
    game = random_game(
        *((5, 3, 3) if seed % 2 else (8, 2, 2)),
        seed=seed,
        branching=1 + seed // 4,
        termination=0.1 * (seed % 5 == 0),
        manager_discount=discount,
        worker_discount=discount,
    )
    optimum, best = brute_force(game), best_commitment(game)
    assert best.closed
    assert (best.lower, best.upper) == pytest.approx((optimum, optimum), rel=1e-10)


@pytest.mark.parametrize("seed", range(32))
def test_the_tree_finds_it_with_every_mix_of_options(seed, monkeypatch):
    monkeypatch.setattr(search, "_LOCAL_SHARE", 0)
    monkeypatch.setattr(bounds, "DIFFERENCES_STATES", 40 * (seed % 3 > 0))
    game = designed(
        random_game(5, 3, seed=seed, period=3, branching=1 + seed % 2), MIXES[seed], seed
    )
    optimum, best = brute_force(game), best_commitment(game)
    assert best.closed
    assert (best.lower, best.upper) == pytest.approx((optimum, optimum), rel=1e-10)


def test_a_worker_that_sees_one_epoch_is_settled_with_no_budget():
    """Its reply is the same to every commitment, so the manager faces a plain MDP."""
    game = with_options(random_game(40, 4, period=3), worker_horizon="epoch")
    oracle = Oracle(game)
    worker = oracle.optimal_actions(np.zeros(game.shape("manager"))) * 1.0
    optimum = game.world.start @ oracle.best_q("manager", worker=worker).max(axis=1)
    best = best_commitment(game, budget=0)
    assert best.closed
    assert (best.value, best.mixed_upper) == pytest.approx((optimum, optimum), rel=1e-10)
    report = hg.check(game, best.pair, budget=0)
    assert report.stackelberg.start.verdict == report.stackelberg.everywhere.verdict == "proved"
    assert report.hierarchy_cost > 0.1


def test_bounds_are_valid_at_every_budget_and_repeat():
    game = random_game(6, 3, seed=2)
    optimum, gaps = brute_force(game), []
    for budget in (0, 1e6, 1e7, 3e7, 1e9):
        best = best_commitment(game, budget=budget)
        assert best.lower <= best.value <= optimum + 1e-12 <= best.upper + 2e-12
        assert best.upper <= best.mixed_upper <= hg.flat_optimum(game.world, 0.9) + 1e-9
        assert best.value == pytest.approx(hg.check(game, best.pair, budget=0).value.manager)
        assert best == best_commitment(game, budget=budget)
        gaps.append(best.upper - best.lower)
    assert gaps[0] > 0.01
    assert gaps[-1] < 1e-9


def test_ties_are_broken_for_the_manager_and_also_reported_against_it():
    world = hg.World.from_arrays([[[1], [1], [1]]], [[1, 2, 5]], [1])
    best = best_commitment(hg.FeudalGame(world, [[[1, 1, 0]]], manager_discount=0.5))
    assert (best.value, best.adverse_value) == pytest.approx((4, 2))
    assert str(best) == (
        "The best pure commitment earns 4 from the start. That rests on the worker's ties: if it "
        "breaks them against the manager, the same commitment earns 2."
    )
    assert best.to_dict()["goals"] == [0]


def test_four_rooms_closes_at_the_flat_optimum():
    best = best_commitment(hg.four_rooms())
    assert best.closed
    assert best.value == pytest.approx(0.95**8 / (1 - 0.95**5))
    assert str(best) == "The best pure commitment earns 2.93265 from the start."


def test_a_worker_that_can_never_be_paid_does_whatever_suits_the_manager():
    game = hg.four_rooms(rule="on", period=3, first_room=True)
    best = best_commitment(game)
    assert best.closed
    assert (best.value, best.adverse_value) == pytest.approx((0.95**8 / (1 - 0.95**5), 0))
    assert str(best).endswith("the same commitment earns 0.")
    worker_q = hg.best_response(game, best.pair, "worker")
    assert not worker_q[np.arange(game.n_states), best.goals, 0].any()
