"""Each rule of the tolerances, on a game where leaving it out gives a wrong verdict."""

import numpy as np
import pytest

import hrl_games as hg
from hrl_games.analysis.checks.report import CHECKS
from hrl_games.analysis.solvers.commitment import best_commitment
from hrl_games.analysis.solvers.pure import pure_equilibria
from hrl_games.game.gallery import GALLERY, gallery_game
from hrl_games.storage.arrays import game_arrays, game_from_arrays
from tests.games import one_state, playing, with_tables
from tests.oracle import random_pair


def verdicts(report):
    scopes = report.stackelberg
    return [*map(report.holds, CHECKS), scopes.start.verdict, scopes.everywhere.verdict]


@pytest.mark.parametrize("name", GALLERY)
@pytest.mark.parametrize("scales", [(1e9, 1), (1e-9, 1), (1, 1e9), (1, 1e-9), (1e-9, 1e9)])
def test_scaling_rewards_changes_no_verdict(name, scales):
    game = gallery_game(name)
    arrays = game_arrays(game)
    for key in arrays.keys() & {"reward", "manager_reward_by_outcome"}:
        arrays[key] = scales[0] * arrays[key]
    for key in arrays.keys() & {"worker_reward", "goal_reward"}:
        arrays[key] = scales[1] * arrays[key]
    scaled = game_from_arrays(arrays)
    for pair in [*pure_equilibria(game), best_commitment(game).pair, random_pair(game, 0)]:
        pair = hg.Pair(manager_policy=pair.manager_policy, worker_policy=pair.worker_policy)
        expected = verdicts(hg.check(game, with_tables(game, pair)))
        assert verdicts(hg.check(scaled, with_tables(scaled, pair))) == expected


def test_the_scale_comes_from_the_model_and_not_from_the_table():
    game = one_state([0, 0, 0], [[1, 0.5, 0]])
    pair = hg.Pair(manager_q=[[0]], worker_q=[[[[0, 1, -1e12]]]])
    result = hg.check(game, pair).nash.start
    assert not result.holds
    assert (result.worker_gain, result.worker_threshold) == pytest.approx((5, 10 * (1e-6 + 1e-11)))


def test_unreachable_entries_count_for_nothing():
    transitions = [[[1, 0], [1, 0]], [[0, 1], [0, 1]]]
    world = hg.World.from_arrays(transitions, [[1, 1], [1e15, 0]], [1, 0])
    game = hg.FeudalGame(world, [[[1, 0.999]], [[1e15, 0]]], period=1, worker_discount=0.9)
    assert hg.best_response(game, playing(game, 0), "worker")[0, 0, 0] == pytest.approx([10, 9.999])
    assert not hg.check(game, playing(game, 1)).holds("nash.start")

    pair = with_tables(game, playing(game, [[[0]], [[1]]]))
    pair.worker_q[1] = pair.manager_q[1] = -7
    assert all(map(hg.check(game, pair).holds, CHECKS))


def test_a_state_is_reachable_only_at_some_clocks():
    world = hg.World.from_arrays([[[0, 1]] * 2, [[1, 0]] * 2], np.zeros((2, 2)), [1, 0])
    game = hg.FeudalGame(world, [[[1, 0]]] * 2, period=2)
    assert hg.check(game, playing(game, [[[0, 1]], [[1, 0]]])).holds("nash.everywhere")
    assert not hg.check(game, playing(game, [[[0, 0]], [[0, 1]]])).holds("nash.everywhere")


def test_a_gain_equal_to_the_tolerance_passes():
    # The worker earns 1 where it could earn 2, and every figure is exact in binary.
    game = one_state([0, 0], [[1, 0.5]], worker_discount=0.5)
    assert hg.check(game, playing(game, 1), tolerance=0.5).holds("nash.start")
    assert not hg.check(game, playing(game, 1), tolerance=0.4999).holds("nash.start")


def test_the_bellman_threshold_shrinks_with_the_workers_discount():
    # The table is exact for the worse action. Its residual, 1e-4, is a tenth of the tolerance
    # times the scale of 1,000, yet it hides a gain of 0.1.
    game = one_state([0, 0], [[1, 1 - 1e-4]], worker_discount=0.999)
    value = (1 - 1e-4) / 0.001
    report = hg.check(game, hg.Pair(manager_q=[[0]], worker_q=[[[[value - 1e-9, value]]]]))
    assert report.bellman.worker_residual == pytest.approx(1e-4, rel=1e-3)
    assert report.nash.start.worker_gain == pytest.approx(0.1)
    assert not report.holds("bellman")


@pytest.mark.parametrize(("error", "holds"), [(0.9e-6, True), (1.1e-6, False)])
def test_the_managers_threshold_shrinks_with_the_discount_of_an_epoch(error, holds):
    game = one_state([1], [[0]], period=10, manager_discount=0.99)
    pair = hg.Pair(manager_q=[[100 * (1 + error)]], worker_q=np.zeros((1, 1, 10, 1)))
    assert hg.check(game, pair).holds("bellman") == holds


def test_thresholds_stop_at_round_off():
    game = gallery_game("two_equilibria")
    pair = pure_equilibria(game)[0]
    pair.worker_q *= 1 + 1e-14
    report = hg.check(game, pair, tolerance=0)
    assert report.bellman.worker_residual > 0
    assert all(map(report.holds, CHECKS))


def test_rewards_that_cancel_leave_no_gain():
    # Both goals earn 0, one of them as 0.1 * 0.9 + 0.9 * -0.1 with round-off.
    game = one_state([0.3, -0.1, 0], np.zeros((2, 3)))
    pair = hg.Pair(manager_policy=[[1, 0]], worker_policy=[[[[0.25, 0.75, 0]], [[0, 0, 1]]]])
    result = hg.check(game, pair).nash.start
    assert result.manager_gain > 0
    assert result.holds


def test_a_game_with_no_rewards_passes_everything():
    game = one_state([0, 0], np.zeros((2, 2)))
    assert all(map(hg.check(game, with_tables(game, playing(game, 1))).holds, CHECKS))


@pytest.mark.parametrize(("gap", "best"), [(0, 10), (1e-14, 10), (1e-8, 0)])
def test_the_workers_actions_tie_only_within_round_off(gap, best):
    game = one_state([0, 1], [[1, 1 - gap]])
    result = hg.check(game, playing(game, 0)).stackelberg.start
    assert (result.lower, result.upper) == pytest.approx((best, best))
    assert result.verdict == ("refuted" if best else "proved")


def test_a_large_penalty_on_one_action_makes_no_others_tie():
    game = one_state([0, 1, 0], [[1, 0.999, -1e12]])
    assert hg.check(game, playing(game, 0)).stackelberg.start.verdict == "proved"


@pytest.mark.parametrize(
    ("gap", "verdict"), [(1e-14, "proved"), (1e-8, "undecided"), (1e-4, "refuted")]
)
def test_a_lapse_within_the_tolerance_is_undecided(gap, verdict):
    game = one_state([0, 1], [[1, 1 - gap]])
    scopes = hg.check(game, playing(game, 1)).stackelberg
    assert scopes.start.verdict == scopes.everywhere.verdict == verdict


def test_the_worker_is_judged_at_each_decision_point():
    # A lapse at clock 19 costs the worker 0.1**19 from the start, and pays the manager well.
    game = one_state([0, 1], [[1, 0]], period=20, manager_discount=0.99, worker_discount=0.1)
    report = hg.check(game, playing(game, np.arange(20) // 19))
    assert report.holds("nash.start")
    assert report.value.manager > 4
    assert report.stackelberg.start.verdict == "refuted"
    assert report.stackelberg.start.witness.where.clock == 19


@pytest.mark.parametrize("action", [0, 1])
def test_a_gap_that_round_off_could_explain_is_undecided_at_an_extreme_discount(action):
    # The gap is 1e-10 of the value, but taken at every step it costs 1e-4 of it.
    game = one_state([0, 1], [[1, 1 - 1e-4]], worker_discount=1 - 1e-6)
    result = hg.check(game, playing(game, action)).stackelberg.start
    assert result.verdict == ("refuted" if action else "undecided")
    assert (result.lower, result.upper) == pytest.approx((0, 10))


def test_explicit_policies_must_be_greedy():
    game = one_state([0, 0], [[1, 0.5]])
    result = hg.check(game, with_tables(game, playing(game, 1))).bellman
    assert result.worker_residual <= result.worker_threshold
    assert (result.holds, result.greedy, result.witness.fault) == (False, False, "not greedy")


@pytest.mark.parametrize("pay", [[1, 0.5, -1e9], [0, -0.5, -1e9]])
def test_a_large_penalty_hides_no_gain_of_the_workers(pay):
    game = one_state([0, 0, 0], [pay])
    report = hg.check(game, with_tables(game, playing(game, 1)))
    assert report.nash.start.worker_gain == pytest.approx(5)
    assert verdicts(report) == [False] * 5 + ["refuted"] * 2
    assert all(map(hg.check(game, with_tables(game, playing(game, 0))).holds, CHECKS))


def test_a_large_penalty_hides_no_gain_of_the_managers():
    # Goal g makes the worker take action g.
    game = one_state([0.5, 1, -1e9], np.eye(3))
    report = hg.check(game, with_tables(game, playing(game, [[0], [1], [2]])))
    assert report.nash.start.manager_gain == pytest.approx(5)
    assert verdicts(report) == [False] * 5 + ["refuted"] * 2


def test_a_large_penalty_makes_no_goals_tie():
    game = one_state([0.999, 1, -1e9], np.eye(3))
    assert [pair.manager_policy.argmax() for pair in pure_equilibria(game)] == [1]
    assert hg.solve(game).manager_policy.argmax() == 1


def test_the_report_calls_a_small_gain_neither_none_nor_a_tie():
    game = one_state([1, 0], [[1, 1 - 1e-7]])
    report = hg.check(game, playing(game, 1))
    assert "the worker can gain 1e-06" in report.rows()[1][2]
    assert report.stackelberg.start.verdict == "refuted"
    assert "shortfall" in report.stackelberg.start.reason


def test_a_penalty_under_a_goal_that_is_never_given_hides_no_gain():
    game = one_state([0.9995, 1, -1e9], np.eye(3))
    result = hg.check(game, playing(game, [[0], [1], [2]])).nash.start
    assert result.manager_gain == pytest.approx(0.005)
    assert not result.holds
