import numpy as np
import pytest
from hypothesis import given, settings

import hrl_games as hg
from hrl_games.analysis.solvers import equilibrium, pure
from hrl_games.analysis.solvers.equilibrium import SolveError, Solver, solve
from hrl_games.analysis.solvers.pure import pure_equilibria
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


def value(game, pair):
    return hg.Checker(game).examine(pair).value.manager


@pytest.mark.parametrize("levels", [None, 2])
@pytest.mark.parametrize("mix", [(), *MIXES[1:6], MIXES[-1]], ids="+".join)
def test_no_pure_equilibrium_lies_outside_the_range(mix, levels):
    for seed in range(3):
        game = designed(
            random_game(4 if levels else 6, 3, seed=seed, levels=levels), mix, seed, bool(levels)
        )
        best, worst = Solver(game, choosing=0).extremes()  # so enumeration has to do it
        assert_equilibrium(game, worst.pair)
        assert worst.value == pytest.approx(value(game, worst.pair))
        for pair in pure_equilibria(game):
            assert worst.value - 1e-5 <= value(game, pair) <= best.value + 1e-5


def test_the_worst_of_two_equilibria_can_be_asked_for():
    game = gallery_game("two_equilibria")
    listed = value(game, pure_equilibria(game)[-1])
    assert value(game, solve(game, prefer="worst")) == pytest.approx(listed)


def test_the_search_goes_on_past_a_poor_equilibrium():
    game = random_game(20, seed=1)
    best, worst = (solve(game, prefer=prefer) for prefer in ("best", "worst"))
    assert_equilibrium(game, best)
    assert_equilibrium(game, worst)
    assert value(game, best) >= 7 > 3 >= value(game, worst)


@pytest.mark.parametrize(("prefer", "expected"), [("best", 0.95**8 / (1 - 0.95**5)), ("worst", 0)])
def test_the_search_stops_where_no_pair_can_do_better(prefer, expected):
    game = hg.four_rooms()
    pair = solve(game, prefer=prefer, budget=1e15, progress=lambda *_: pytest.fail("it went on"))
    assert value(game, pair) == pytest.approx(expected)


def test_a_large_game_gets_the_same_mixed_equilibrium_each_time():
    game = random_game(200, 4, seed=1)
    pair, again = solve(game), solve(game)
    assert hg.check(game, pair, budget=0).holds("bellman")
    assert pair.manager_policy.max(axis=1).min() < 1
    assert np.array_equal(pair.manager_policy, again.manager_policy)


def test_progress_is_reported_and_can_interrupt():
    seen = []

    def progress(work, budget):
        seen.append((work, budget))
        if len(seen) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        solve(random_game(1000, 4), budget=1e10, progress=progress)
    assert 0 < seen[0][0] < seen[1][0] < seen[1][1] == 10**10


def test_past_the_limit_on_states_only_pure_equilibria_are_sought(monkeypatch):
    monkeypatch.setattr(equilibrium, "MAX_STATES", 1)
    with pytest.raises(SolveError, match="sought only up to 1 states"):
        solve(gallery_game("no_pure_equilibrium"), budget=1e7)


@pytest.mark.parametrize("bad", [{"prefer": "good"}, {"progress": True}, {"budget": -1}])
def test_bad_arguments_are_named(bad):
    with pytest.raises(hg.InputError, match=next(iter(bad))):
        solve(gallery_game("two_equilibria"), **bad)


def test_pure_equilibria_refuses_what_is_past_its_limits(monkeypatch):
    with pytest.raises(hg.TooLargeError, match=r"4\*\*1040 manager policies"):
        pure_equilibria(hg.four_rooms())
    world = hg.World.from_arrays(np.full((2, 1, 2), 0.5), np.zeros((2, 1)), [1, 0])
    indifferent = hg.FeudalGame(world, np.zeros((2, 2, 1)))
    assert len(pure_equilibria(indifferent)) == 4
    monkeypatch.setattr(pure, "MAX_EQUILIBRIA", 3)
    with pytest.raises(hg.TooLargeError, match="over 3 pure equilibria"):
        pure_equilibria(indifferent)


@pytest.mark.parametrize("budget", [3e8, 1e9])
def test_a_smaller_budget_still_reaches_the_flat_optimum_of_four_rooms(budget):
    game = hg.four_rooms()
    value = hg.Checker(game).examine(hg.solve(game, budget=budget)).value.manager
    assert value == pytest.approx(hg.flat_optimum(game.world, game.manager_discount))
