"""Far rewards, pits and jackpots: each point is judged on its own scale."""

import numpy as np
import pytest

import hrl_games as hg
from hrl_games.analysis.checks.report import CHECKS
from tests.exact import avoiding, wild_game, with_penalty
from tests.games import answered, one_state, playing, with_tables
from tests.oracle import random_pair, small_game


def from_start(game, pair):
    report = hg.check(game, pair)
    return report.nash.start.holds, report.stackelberg.start.verdict


def close(expected):
    return pytest.approx(expected, rel=1e-9, abs=0)


def corridor(length, **options):
    """Action 0 goes left and 1 right. The left end pays the manager, the right the worker."""
    cells = np.arange(length)
    after = np.clip(cells[:, None] + [-1, 1], 0, length - 1).ravel()
    world = hg.World(
        state=np.repeat(cells, 2),
        action=np.tile([0, 1], length),
        probability=np.ones(2 * length),
        next_state=after,
        reward=after == 0,
        terminated=0 * after,
        start=cells == 0,
        n_actions=2,
    )
    return hg.FeudalGame(world, hg.OnGoal([length - 1]), period=1, **options)


@pytest.mark.parametrize("floor", [70, 250])
def test_an_untrained_worker_is_not_nash_however_far_its_goal_is(floor):
    world = hg.World.from_map("S" + "." * floor + "G")
    game = hg.FeudalGame(world, hg.EnterGoal([(floor + 1, 0), (floor, 0)]))
    assert from_start(game, hg.train(game, 0).pair) == (False, "refuted")
    assert hg.train(game, 0, until="nash.start", max_episodes=0).ending == "budget"


@pytest.mark.parametrize("length", [110, 400, 2500])
def test_the_one_equilibrium_of_a_corridor_is_proved(length):
    game = corridor(length)
    report = hg.check(game, with_tables(game, playing(game, 1)))
    assert all(map(report.holds, CHECKS))
    assert report.value.worker == close(0.8 ** (length - 2) / 0.2)
    best = hg.best_commitment(game)
    assert (best.lower, best.upper, best.mixed_upper, best.closed) == (0, 0, 0, True)
    for pair in (hg.solve(game), *hg.pure_equilibria(game)):
        assert pair.worker_policy[..., 1].all()


def test_far_lava_hides_no_gain_of_the_managers():
    world = hg.World.from_map("L.........S....G", slip=0.1, lava_reward=-1e8)
    options = {"rule": "toward", "period": 2, "manager_discount": 0.95}
    game = hg.default_game(world, goals=[(15, 0), (10, 0)], **options)
    pair = answered(game, np.eye(2)[[1] * game.n_states])
    assert from_start(game, pair) == (False, "refuted")


def test_a_rare_jackpot_hides_no_gain_of_the_managers():
    # Goal g makes the worker take action g, which pays the manager g. The jackpot adds about 1e-3.
    transitions = np.array([[[1 - 1e-15, 1e-15]] * 2, [[1, 0]] * 2])
    world = hg.World.from_arrays(transitions, [[0, 1], [1e11, 1e11]], [1, 0])
    game = hg.FeudalGame(world, [np.eye(2)] * 2, period=1, manager_discount=0.9)
    assert from_start(game, playing(game, [[0], [1]], goal=0)) == (False, "refuted")
    assert from_start(game, playing(game, [[0], [1]], goal=1)) == (True, "proved")


def one_gamble(rewards):
    """One state. Action 0 pays `rewards[0]`, and action 1 either of the others."""
    columns = {"state": [0, 0, 0], "next_state": [0, 0, 0], "terminated": [0, 0, 0]}
    return hg.World(
        **columns,
        action=[0, 1, 1],
        probability=[1, 0.5, 0.5],
        reward=rewards,
        start=[1],
        n_actions=2,
    )


@pytest.mark.parametrize("stake", [1e12, 1e15, 1e24])
def test_rewards_that_cancel_under_another_action_make_no_tie(stake):
    class Gamble(hg.OnGoal):
        def pay(self, world, goal):
            return np.array([1, stake, -stake])

    # The manager would like the gamble, which is worth 1 less to the worker at every step.
    game = hg.FeudalGame(
        one_gamble([1, 2, 2]), Gamble([0]), manager_discount=0.5, worker_discount=0.5
    )
    report = hg.check(game, playing(game, 0))
    assert report.nash.start.worker_threshold == close(2.00002e-6)
    assert report.stackelberg.start.verdict != "refuted"
    assert report.stackelberg.start.lower == close(2)


def test_a_sure_reward_is_not_hidden_by_the_round_off_of_a_gamble():
    game = hg.FeudalGame(one_gamble([1, 1e12, -1e12]), [np.eye(2)[::-1]], manager_discount=0.5)
    assert hg.best_commitment(game).value == close(2)
    text = hg.check(game, playing(game, [[1], [0]])).stackelberg.start.reason
    assert text.endswith("to within the tolerance and round-off")


def test_bounds_cover_large_rewards_that_cancel():
    # The lap earns 5e8 + 0.25 and then -1e9, which at a discount of a half is 0.25.
    world = hg.World.from_arrays([[[0, 1]], [[1, 0]]], [[5e8 + 0.25], [-1e9]], [1, 0])
    best = hg.best_commitment(hg.FeudalGame(world, np.zeros((2, 1, 1)), manager_discount=0.5))
    assert 0.32 < best.lower <= 1 / 3 <= best.upper < 0.34


@pytest.mark.parametrize("make", [small_game, wild_game])
@pytest.mark.parametrize("pit", [False, True])
def test_an_avoidable_penalty_changes_no_verdict_from_the_start(make, pit):
    seen = set()
    for seed in range(60):
        game = make(seed)
        largest = max(np.abs(game.world.reward).max(), np.abs(game.pay).max(), 1e-12)
        penalised = with_penalty(game, largest * 10.0 ** (4 + seed % 12), pit)
        other = answered(game, random_pair(game, seed, mixed=False).manager_policy)
        for pair in (hg.best_commitment(game).pair, other):
            reports = hg.check(game, pair), hg.check(penalised, avoiding(game, pair))
            before, after = (
                (r.nash.start.holds, r.stackelberg.start.verdict, r.stackelberg.start.pure_verdict)
                for r in reports
            )
            assert before == after, seed
            seen.add(before[1])
    assert seen >= {"proved", "refuted"}


@pytest.mark.parametrize("action", [0, 1])
def test_no_check_is_established_where_values_underflow(action):
    game = corridor(400, worker_discount=0.1)  # the worker's goal is worth 1e-398 from the start
    pair = with_tables(game, playing(game, np.where(np.arange(400) < 50, action, 1)[:, None, None]))
    report = hg.check(game, pair)
    assert not any(map(report.holds, CHECKS))
    assert not any(map(hg.Checker(game).examine(pair).holds, CHECKS))
    assert (report.nash.start.decided, report.bellman.decided) == (False, False)
    assert [verdict for _, verdict, _ in report.rows()].count("undecided") == 5
    assert "float64 cannot tell" in report.stackelberg.start.reason
    # The worker's true reply walks away, so the true best commitment earns 0.
    best = hg.best_commitment(game)
    assert (best.lower, best.value, best.closed, best.underflows) == (0, 0, False, True)
    with pytest.raises(hg.SolveError, match="float64 cannot tell"):
        hg.solve(game)
    with pytest.raises(hg.InputError, match="float64 cannot tell"):
        hg.pure_equilibria(game)


def test_a_managers_value_that_underflows_is_not_proved():
    left = corridor(400).world
    columns = {name: getattr(left, name) for name in ("probability", "next_state", "reward")}
    state, action = np.divmod(left.row, 2)
    world = hg.World(
        state=state,
        action=action,
        terminated=left.terminated,
        start=left.start[::-1],
        n_actions=2,
        **columns,
    )
    game = hg.FeudalGame(world, [np.eye(2)] * 400, period=1, manager_discount=0.1)
    report = hg.check(game, playing(game, [[0], [1]], goal=1))
    assert (report.nash.start.decided, report.stackelberg.start.verdict) == (False, "undecided")
    assert report.stackelberg.start.upper > 0
    assert "costs nothing" not in " ".join(str(report).split())


def test_an_underflow_that_play_never_meets_leaves_the_start_decided():
    # State 0 can stay for 1 a step, or enter the corridor, whose far end is too far to matter.
    plain = corridor(400, worker_discount=0.1)
    pay = plain.worker_reward.copy()
    pay[0, 0, 0, 0] = 1
    pay[1:, 0, 0, 0] = -1
    game = hg.FeudalGame(plain.world, pay, period=1, worker_discount=0.1)
    pair = playing(game, (np.arange(400) > 0)[:, None, None].astype(int))
    report = hg.check(game, pair)
    assert from_start(game, pair) == (True, "proved")
    assert report.stackelberg.start.lower == close(20)
    assert not report.nash.everywhere.decided


def test_an_unlikely_lapse_that_pays_the_manager_is_not_proved():
    game = one_state([1, 1e24], [[1, 0]])
    pair = hg.Pair(manager_policy=[[1]], worker_policy=[[[[1, 1e-20]]]])
    assert from_start(game, pair) == (True, "undecided")


@pytest.mark.parametrize("elsewhere", [0.5, -1e12, 1e12])
@pytest.mark.parametrize(("learned", "holds"), [(1e-9, True), (1e-4, False)])
def test_an_entry_that_is_truly_zero_has_a_floor_that_nothing_raises(elsewhere, learned, holds):
    # From state 0 the worker stays for 1, or goes to state 1, which never pays, or to state 2.
    transitions = np.eye(3)[[[0, 1, 2], [1, 1, 1], [1, 1, 1]]]
    world = hg.World.from_arrays(transitions, np.zeros((3, 3)), [1, 0, 0])
    game = hg.FeudalGame(world, [[[1, 0, 0]], [[0, 0, 0]], [[elsewhere] * 3]], period=1)
    pair = hg.solve(game)
    pair.worker_q[1] = learned
    assert hg.check(game, pair).holds("bellman") == holds


@pytest.mark.parametrize("penalty", [0, 1, 1e9])
def test_a_lone_penalty_does_not_raise_the_floor(penalty):
    game = one_state([0, 0], [[0, -penalty]])
    pair = with_tables(game, playing(game, 0))
    pair.worker_q += 1e-3
    assert not hg.check(game, pair).holds("bellman")


def test_exact_tables_of_rewards_that_underflow_do_not_fail():
    game = one_state([0, 0], [[1e-307, 0]])
    result = hg.check(game, with_tables(game, playing(game, 0))).bellman
    assert (result.holds, result.decided) == (False, False)


def test_a_far_entry_is_judged_by_its_own_size():
    game = corridor(110)
    pair = with_tables(game, playing(game, 1))
    pair.worker_q[0, 0, 0, 0] /= 2
    result = hg.check(game, pair).bellman
    assert (result.holds, result.witness.where.state, result.witness.choice) == (False, 0, 0)
    assert result.worker_residual == close(0.8**109 / 0.2 / 2)


def test_bellman_never_holds_beside_a_failing_nash():
    # Going right from state 0 pays 1 after 100 steps; staying is worth 3% less. Each step of the
    # table loses 0.04%, which is within the tolerance, but all together they hide the difference.
    plain = corridor(101, worker_discount=0.95)
    exact = hg.best_response(plain, playing(plain, 1), "worker")
    pay = plain.worker_reward.copy()
    pay[0, 0, 0, 0] = 0.97 * 0.05 * exact[0].max()
    game = hg.FeudalGame(plain.world, pay, period=1, worker_discount=0.95)
    table = exact * 0.9996 ** np.arange(100, -1, -1)[:, None, None, None]
    table[0, 0, 0, 0] = 0.97 * exact[0].max()
    table[1, 0, 0, 0] = 0.95 * table[0, 0, 0, 0]
    pair = hg.Pair(manager_policy=np.ones((101, 1)), worker_q=table)
    pair.manager_q = hg.best_response(game, pair, "manager")
    report = hg.check(game, pair, tolerance=0.01)
    assert report.nash.everywhere.relative_gap == close(0.03)
    assert (report.bellman.holds, report.bellman.witness.fault) == (False, "not optimal")
