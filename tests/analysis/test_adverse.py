"""The commitment that is best when the worker breaks its ties against the manager."""

import numpy as np
import pytest
from hypothesis import given, settings

import hrl_games as hg
from hrl_games.analysis.checks.commitments import bounds, search
from tests.designs import MIXES, designed, designed_games, with_options
from tests.oracle import Oracle


def tied_game(seed, n_states=4, n_goals=3):
    """Few of the worker's steps are paid, and all alike, so that it often does not care."""
    game = hg.random_game(n_states, n_goals, seed=seed, branching=1 + seed % 2, levels=5)
    rewards = 1.0 * (np.random.default_rng(seed).random((n_states, n_goals, 2)) < 0.15)
    return hg.FeudalGame(game.world, rewards, period=2, worker_discount=0.5)


def brute_force(game, sign=-1):
    oracle = Oracle(game)
    return max(game.world.start @ oracle.commitment_values(m, sign) for m in oracle.commitments())


def assert_earns_its_value(game, best):
    """The pair earns `value`, with a best response that is the worst for the manager."""
    oracle, start = Oracle(game), game.world.start
    manager, worker = (best.pair.policy(game, player) for player in ("manager", "worker"))
    assert tuple(manager.argmax(axis=1)) == best.goals
    assert oracle.gains("worker", manager, worker).max() <= 1e-9
    for values in oracle.values("manager", manager, worker), oracle.commitment_values(manager, -1):
        assert start @ values == pytest.approx(best.value, abs=1e-9)
    assert best.adverse_value == best.value
    assert not best.rests_on_ties


@pytest.mark.parametrize("seed", range(32))
def test_it_matches_brute_force_with_every_mix_of_options(seed, monkeypatch):
    monkeypatch.setattr(search, "_LOCAL_SHARE", 0.07 * (seed % 4 == 0))
    monkeypatch.setattr(bounds, "DIFFERENCES_STATES", 40 * (seed % 3 > 0))
    game = designed(tied_game(seed), MIXES[seed], seed, coarse=True)
    optimum, best = brute_force(game), hg.best_commitment(game, ties="adverse")
    assert best.closed
    assert (best.lower, best.upper) == pytest.approx((optimum, optimum), abs=1e-8)
    assert_earns_its_value(game, best)


@settings(max_examples=60)
@given(designed_games(discounts=(0.3, 0.9)).filter(lambda game: game.n_states < 5))
def test_the_bounds_hold_at_any_budget(game):
    optimum = brute_force(game)
    for budget in 0, 2e6, 1e10:
        best = hg.best_commitment(game, ties="adverse", budget=budget)
        assert best.lower - 1e-12 <= optimum <= best.upper + 1e-12
        assert best.lower <= best.value <= best.upper <= best.mixed_upper
    assert best.closed
    assert_earns_its_value(game, best)


def test_it_is_often_another_commitment_than_the_favourable_one():
    games = [tied_game(seed) for seed in range(12)]
    safe = np.array([hg.best_commitment(game, ties="adverse").value for game in games])
    exposed = np.array([hg.best_commitment(game).adverse_value for game in games])
    assert (safe >= exposed - 1e-9).all()
    assert (safe > exposed + 1e-3).sum() >= 3


@pytest.mark.parametrize("seed", range(4))
def test_a_worker_that_sees_one_epoch_needs_no_search(seed):
    game = with_options(tied_game(seed, 40, 4), worker_horizon="epoch")
    oracle, best = Oracle(game), hg.best_commitment(game, ties="adverse", budget=3e7)
    # Shapley's value iteration, in the zero-sum game on the worker's optimal actions.
    optimal, values = oracle.optimal_actions(np.eye(4)[[0] * 40]), np.zeros(40)
    for _ in range(300):
        later = np.repeat(values[:, None], 4, axis=1)
        for clock in 1, 0:
            onward = np.einsum("saz,zg->sga", oracle.moves, later)
            q = oracle.manager_rewards + game.manager_discount * onward
            later = np.where(optimal[:, :, clock], q, np.inf).min(axis=2)
        values = later.max(axis=1)
    assert best.closed
    assert (best.lower, best.upper) == pytest.approx([game.world.start @ values] * 2, rel=1e-9)


def test_four_rooms_gets_a_commitment_that_does_not_rest_on_ties():
    game = hg.four_rooms(rule="on", period=3)
    best = hg.best_commitment(game, ties="adverse", budget=1e9)
    assert 2.601 <= best.lower <= best.upper <= hg.flat_optimum(game.world) + 1e-9
    report = hg.check(game, best.pair, budget=0)
    assert report.value.manager == pytest.approx(best.value)
    assert "against the manager" in str(best)
    assert best.to_dict()["ties"] == "adverse"


def test_an_unknown_rule_for_ties_is_refused():
    with pytest.raises(hg.InputError, match=r"ties must be .*favourable.*adverse"):
        hg.best_commitment(tied_game(0), ties="worst")
