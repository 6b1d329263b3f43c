from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import hrl_games as hg
from hrl_games.learners import defaults
from tests.experiments.samples import assert_same_run, quick

MAP = "S...\n.L..\n...G"


def schedules(game, player, learner=None):
    """The step size and epsilon that a learner takes in a seat."""
    learner, seat = learner or hg.QLearning(), hg.Seat(game, player)
    return learner.step_schedule(seat), learner.exploration_in(seat).epsilon


@pytest.mark.parametrize("learner", [hg.QLearning(), hg.AllGoalsQ()])
@pytest.mark.parametrize("design", ["paper", "options"])
@pytest.mark.parametrize("options", [{}, {"slip": 0.1}, {"step_reward": -0.01}])
def test_defaults_meet_assumption_4_and_become_greedy(learner, design, options):
    game = hg.default_game(hg.World.from_map(MAP, **options), design=design)
    slow, manager_epsilon = schedules(game, "manager")
    fast, worker_epsilon = schedules(game, "worker", learner)
    assert 0.5 < fast.power < slow.power <= 1
    assert 0 < manager_epsilon.power <= 1
    assert 0 < worker_epsilon.power <= 1


@pytest.mark.parametrize("design", ["paper", "options", "relative"])
def test_four_rooms_has_the_settings_of_the_study(design):
    game = hg.four_rooms(design=design)
    assert schedules(game, "manager") == ((0.2, 100, 0.9), (0.2, 100, 1))
    assert schedules(game, "worker") == ((0.8, 1000, 0.6), (0.1, 50_000, 1))


@pytest.mark.parametrize(
    ("discount", "scale"), [(0.5, 20), (0.99, 20), (0.999, 200), (1 - 1e-9, 1000)]
)
def test_a_patient_worker_takes_large_steps_for_longer(discount, scale):
    assert schedules(hg.random_game(worker_discount=discount), "worker")[0].scale == scale


def test_a_risky_action_is_learned_to_beat_a_safe_one():
    # State 1 is worth -1 / 0.05 = -20. From state 0 the safe action earns 10 - 0.95 * 20 = -9, and
    # the risky one v = 5 + 0.95 * (v - 20) / 2, which is -60 / 7.
    moves = [[[0.5, 0.5], [0, 1]], [[0, 1], [0.5, 0.5]]]
    world = hg.World.from_arrays(moves, [[5, 10], [-1, -100]], [1, 0])
    rule = hg.EnterGoal([1, 0], world_weight=20)
    game = hg.FeudalGame(world, rule, period=2, manager_discount=0.95, worker_discount=0.95)
    for seed in range(3):
        report = hg.check(game, hg.train(game, seed=seed, until="nash.start").pair)
        assert report.holds("nash.start")
        assert report.value.manager == pytest.approx(-60 / 7)


def test_a_lake_with_a_step_cost_is_learned():
    world = hg.load_world("FrozenLake-v1", success_rate=0.8, reward_schedule=(1, -0.2, -0.01))
    game, best = hg.default_game(world), hg.flat_optimum(world, 0.99)
    pairs = (hg.train(game, seed=seed, until="nash.start").pair for seed in range(5))
    assert sum(hg.check(game, pair).value.manager > 0.95 * best for pair in pairs) >= 4


def test_a_manager_returns_to_goals_that_were_costly_while_the_worker_learned():
    rows = ["S.....", "......", ".LLLL.", "......", "......", ".....G"]
    world = hg.World.from_map("\n".join(rows), step_reward=-0.02, lava_reward=-10)
    game = hg.default_game(world, design="relative")
    assert schedules(game, "manager") == schedules(hg.random_game(), "manager")
    for seed in range(3):  # the shortest way has 10 steps
        pair = hg.train(game, seed=seed).pair
        assert hg.greedy_return(game, pair, max_steps=300) == pytest.approx(1 - 10 * 0.02)


def test_a_stored_run_keeps_its_settings_when_the_defaults_change(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(defaults, "EXPLORING_MANAGER", defaults.MANAGER)
        expected = hg.run_experiment(quick())
        hg.run_experiment(quick({"training.episodes": 20}), tmp_path, pictures=False)
    assert_same_run(hg.resume_run(tmp_path, {"training.episodes": 60}, pictures=False), expected)


@pytest.mark.parametrize("first_release", [False, True])
def test_a_sweep_blends_no_run_from_two_defaults(first_release, tmp_path, monkeypatch):
    def stop(done, total):
        raise KeyboardInterrupt

    settings, expected = quick({"sweep.seeds": 1}), hg.run_experiment(quick())
    with monkeypatch.context() as patch, ThreadPoolExecutor(1) as pool:
        patch.setattr(defaults, "EXPLORING_MANAGER", defaults.MANAGER)
        with pytest.raises(KeyboardInterrupt):
            hg.run_sweep(settings, tmp_path, executor=pool, progress=stop, checkpoint_every=0)
    (path,) = tmp_path.glob("runs/*.checkpoint.npz")
    if first_release:
        np.savez(path, **{key: array for key, array in np.load(path).items() if key != "learning"})
    (found,) = hg.run_sweep(settings, tmp_path, workers=1).rows
    assert found["manager_value"] == expected.report.value.manager
    np.testing.assert_array_equal(hg.open_sweep(tmp_path).curves(0, 0)[0], expected.returns)
