import numpy as np
import pytest
from hypothesis import given, settings

import hrl_games as hg
from hrl_games.analysis.solvers import pure
from hrl_games.analysis.solvers.equilibrium import SolveError, solve
from hrl_games.analysis.solvers.logit import Logit
from hrl_games.analysis.solvers.pure import pure_equilibria
from hrl_games.analysis.values.model import Model
from hrl_games.analysis.values.play import Play
from hrl_games.game.gallery import gallery_game, random_game
from tests.designs import MIXES, designed, designed_games
from tests.oracle import Oracle


def assert_equilibrium(game, pair):
    oracle, policies = Oracle(game), (pair.manager_policy, pair.worker_policy)
    for player in ("manager", "worker"):
        q = oracle.best_q(player, *policies)
        given = q > -np.inf
        assert pair.q(game, player)[given] == pytest.approx(q[given], rel=1e-9, abs=1e-9)
        assert oracle.gains(player, *policies).max() <= 1e-6 * np.abs(q[given]).max() + 1e-12
    assert hg.check(game, pair, budget=0).holds("bellman")


@settings(max_examples=80)
@given(designed_games())
def test_generated_games_are_solved(game):
    assert_equilibrium(game, solve(game))


def test_a_game_with_no_pure_equilibrium_gets_a_mixed_one():
    game = gallery_game("no_pure_equilibrium")
    pair = solve(game)
    assert_equilibrium(game, pair)
    assert min(pair.manager_policy.max(axis=-1).min(), pair.worker_policy.max(axis=-1).min()) < 1


@pytest.mark.parametrize("discount", [0.9, 0.9999])
def test_random_games_with_no_pure_equilibrium(discount):
    settings = {"manager_discount": discount, "worker_discount": discount}
    candidates = (random_game(5, 2, 3, seed=seed, **settings) for seed in range(60))
    hard = [game for game in candidates if not pure_equilibria(game)]
    assert len(hard) >= 3
    for game in hard[:5]:
        assert_equilibrium(game, solve(game))


def test_the_best_of_two_equilibria_is_returned():
    game = gallery_game("two_equilibria")
    assert hg.check(game, solve(game)).value.manager == pytest.approx(22.6530612245)


def test_four_rooms_is_solved_at_the_flat_optimum():
    game = hg.four_rooms()
    report = hg.check(game, solve(game), budget=0)
    assert report.holds("bellman")
    assert report.value.manager == pytest.approx(0.95**8 / (1 - 0.95**5))


def test_failure_gives_the_best_gap():
    game = gallery_game("no_pure_equilibrium")
    with pytest.raises(SolveError, match="leaves a player a gain of") as caught:
        solve(game, budget=0)
    result = hg.check(game, caught.value.pair).nash.everywhere
    assert 0 < caught.value.gap == pytest.approx(max(result.manager_gain, result.worker_gain))


@pytest.mark.parametrize("mix", MIXES, ids="+".join)
def test_every_mix_of_options_is_solved(mix):
    game = designed(random_game(12, 3, seed=len(mix), period=3), mix, MIXES.index(mix))
    assert_equilibrium(game, solve(game))


@pytest.mark.parametrize(
    ("n_states", "branching", "mix"),
    [*((6, 2, mix) for mix in (*MIXES[:6], *MIXES[-6:])), (50, 20, ()), (50, 20, MIXES[5])],
)
def test_the_logit_derivatives_match_finite_differences(n_states, branching, mix):
    game = random_game(n_states, 3, period=3, branching=branching, termination=0.1)
    model = Model(designed(game, mix))
    rng = np.random.default_rng(0)
    logit = Logit(
        Play(model, model.allowed / model.allowed.sum(axis=0), np.full((3, 3, 2, n_states), 1 / 2))
    )
    assert (logit.dense is None) == (branching == 2)
    point = np.append(rng.random(2 * len(logit.live)), 0.3)
    found = np.empty((len(point) - 1, len(point)))
    logit.evaluate(point).derivatives(found)
    expected = [
        (logit.evaluate(point + step).residual - logit.evaluate(point - step).residual) / 2e-6
        for step in 1e-6 * np.eye(len(point))
    ]
    np.testing.assert_allclose(found.T, expected, atol=1e-8)


def test_pure_equilibria_refuses_what_is_past_its_limits(monkeypatch):
    with pytest.raises(hg.TooLargeError, match=r"4\*\*1040 manager policies"):
        pure_equilibria(hg.four_rooms())
    world = hg.World.from_arrays(np.full((2, 1, 2), 0.5), np.zeros((2, 1)), [1, 0])
    indifferent = hg.FeudalGame(world, np.zeros((2, 2, 1)))
    assert len(pure_equilibria(indifferent)) == 4
    monkeypatch.setattr(pure, "MAX_EQUILIBRIA", 3)
    with pytest.raises(hg.TooLargeError, match="over 3 pure equilibria"):
        pure_equilibria(indifferent)
